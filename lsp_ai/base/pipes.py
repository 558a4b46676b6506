"""Keep a process's standard pipes for its protocol, out of reach of libraries and child processes."""

import os


def take_stdin() -> int:
    """On Windows, loading numpy touches descriptor 0, and hangs while a thread is reading it (numpy issue 24290)."""
    descriptor = os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return descriptor


def take_stdout() -> int:
    """From then on, a stray print or native write goes to stderr."""
    descriptor = os.dup(1)
    os.dup2(2, 1)
    return descriptor
