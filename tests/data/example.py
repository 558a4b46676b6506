def is_odd(number):
    return number % 2 == 1


def is_even(number):
    return
