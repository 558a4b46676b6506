"""Next edits in code that was just pasted or typed."""

import pytest

SAMPLE = "def f():\n    total = 1\n    print(total, 'a total')\n    return total\n"
RENAMED = "def f():\n    amount = 1\n    print(amount, 'a total')\n    return amount\n"


def rename_at(editing, start, old, new):
    editing.client.edit(editing.uri, start, "", len(old))
    for editing.cursor, key in enumerate(new, start):
        editing.client.edit(editing.uri, editing.cursor, key)


def test_a_rename_in_a_paste_stays_in_it(editing):
    editing.open(SAMPLE)
    editing.paste(SAMPLE, len(SAMPLE))
    rename_at(editing, editing.text.rindex("total = "), "total", "amount")
    assert editing.take_all() == SAMPLE + RENAMED


def test_renaming_a_copy_leaves_the_original_and_its_callers(editing):
    original = "def walk(n):\n    return walk(n - 1)\n"
    editing.open(original + "walk(3)\n")
    editing.paste(original, len(original))
    rename_at(editing, editing.text.rindex("walk(n)"), "walk", "run")
    assert editing.take_all() == original + original.replace("walk", "run") + "walk(3)\n"


def test_renaming_a_copied_variable_leaves_the_uses_below_the_copy(editing):
    lines = "    x = read(1)\n    check(x)\n"
    editing.open(f"def f():\n{lines}    return x\n")
    editing.paste(lines, editing.text.index("    return"))
    rename_at(editing, editing.text.rindex("x = "), "x", "y")
    assert editing.take_all() == f"def f():\n{lines}{lines.replace('x', 'y')}    return x\n"


@pytest.mark.parametrize("find", [str.index, str.rindex], ids=["upper", "lower"])
@pytest.mark.parametrize(
    ("name", "head", "line", "tail", "old", "new"),
    [
        ("a.svelte", "<script>\n", "\texport let state\n", "</script>\n<p>{state}</p>\n", "state", "room"),
        ("a.css", "", ".done { color: blue; }\n", "", "done", "waiting"),
        ("a.py", "def f(cart):\n", "    cart.add('apple', 1)\n", "", "apple", "pear"),
    ],
)
def test_changing_one_of_a_duplicated_line_leaves_the_other(editing, find, name, head, line, tail, old, new):
    editing.open(head + line + tail, name)
    editing.paste(line, len(head))
    rename_at(editing, find(editing.text, line) + line.index(old), old, new)
    text = editing.text
    assert editing.take_all() == text


@pytest.mark.parametrize(("name", "sign", "end"), [("a.py", "# ", ""), ("a.svelte", "<!-- ", " -->")])
def test_code_that_is_commented_out_is_left_as_it_was(editing, name, sign, end):
    lines = [f"show(kind='number', value={n}, most=12)" for n in range(3)]
    editing.open(text := f"{lines[0]}\n{sign}{lines[1]}{end}\n{lines[2]}\n", name)
    rename_at(editing, text.index("number"), "number", "range")
    assert editing.take_all() == text.replace("number", "range").replace(
        f"{sign}show(kind='range", f"{sign}show(kind='number"
    )


def test_a_string_that_is_changed_in_a_paste_is_changed_in_the_rest_of_it_first(editing):
    test = 'def test_one():\n    cart.add("apple")\n    assert cart.has("apple")\n'
    editing.open(test)
    editing.paste(test, len(test))
    rename_at(editing, editing.text.rindex('add("apple') + 5, "apple", "pear")
    assert editing.take_all() == test + test.replace("apple", "pear")


@pytest.mark.parametrize("is_saved", [False, True])
def test_a_rename_in_a_function_that_was_just_typed(editing, is_saved):
    editing.open("\n")
    rename_at(editing, 0, "", SAMPLE.rstrip())
    if is_saved:
        editing.save()
    rename_at(editing, editing.text.index("total"), "total", "amount")
    assert editing.take_all() == RENAMED


def test_whoever_writes_the_old_name_again_has_a_use_for_it(editing):
    editing.open("def page(text):\n    pass\n    write(text)\n")
    editing.retype("(text", "(lines")
    editing.retype("pass", "for text in lines:\n        pass")
    assert editing.ask() == []


@pytest.mark.parametrize(
    ("signature", "result"),
    [
        ("def g(member):", "member"),
        ("def g(self, other_user, limit):", "other_user"),
        ("def g(self, one, limit):", "user"),
        ("def g(user, other_user):", "user"),
    ],
    ids=["the only variable", "the one that is most alike", "none is alike", "it is known there"],
)
def test_a_variable_that_came_with_a_paste_gets_its_counterpart(editing, signature, result):
    lines = "    check(user.name)\n    return user\n"
    editing.open(f"def f(user):\n{lines}{signature}\n")
    editing.paste(lines, len(editing.text))
    assert editing.take_all().endswith(signature + "\n" + lines.replace("user", result))


@pytest.mark.parametrize(
    ("typed", "result"),
    [
        ("retrun size", "return size"),
        ("return szie + 1", "return size + 1"),
        ("return lenght + 1", "return length + 1"),
        ("return depth + 1", "return self.depth + 1"),
        ("return sizes + 1", None),
        ("return 'szie'", None),
        ("szie = 1", None),
        ("return szie", None),
    ],
    ids=["a keyword", "a parameter", "a local", "a member", "a plural", "a string", "a new name", "still being typed"],
)
def test_a_slip_is_mended(editing, typed, result):
    code = "class A:\n    depth = 1\n    def f(self, size):\n        length = 1\n        {}\n"
    editing.open(code.format(""))
    editing.retype("length = 1\n        ", f"length = 1\n        {typed}")
    assert editing.take_all() == code.format(result or typed)


def test_a_second_function_of_one_name_is_a_copy_that_gets_its_own(editing):
    editing.open("fn item() {}\nfn item() {}\nfn f() { item(); }\n", "a.rs")
    editing.retype("fn item", "fn item_mut")
    assert editing.ask() == []
