"""Changes that look like the start of a series, and are not."""

import pytest

from tests.support.editing import after

# In the form of renames.txt. The user makes the one change.
ALONE = {
    "a keyword for another, in code that we cannot parse": {
        "a.kt": "«val|var» x = 1\nfun f() {\n    go()\n}\nfun g(a: Int) { val other = a }\n"
    },
    "a closer whose opener the user has not touched": {
        "a.html": "<«b|i»>one</«b|i»>\n<p>text</p>\n<p>more</p>\n<ul><li><b>two</b></li></ul>\n"
    },
    "a digit in a name": {"a.py": "def f(value1):\n    return ‸«|value12 + 1»\n"},
    "a parameter with a default, at the end": {"a.py": "def f(a«|, b=1»):\n    pass\nf(1)\n"},
}


@pytest.mark.parametrize("name", ALONE)
def test_nothing_else_changes(editing, name):
    files = ALONE[name]
    editing.begin(files)
    assert editing.take_all() == after(next(iter(files.values()))).replace("‸", "")


def test_a_variable_takes_no_entry_of_the_docstring_along(editing):
    marked = 'def f(**more):\n    """\n    :param size: of it\n    """\n    «size|area» = 1\n    return «size|area»\n'
    editing.begin({"a.py": marked})
    editing.apply_all()
    assert editing.text == after(marked)
