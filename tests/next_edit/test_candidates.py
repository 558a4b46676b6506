"""What the rules find, whatever their weights then make of it."""

import random

import pytest

from lsp_ai.context.history import History
from lsp_ai.next_edit.rules.search import Search
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point


def results(text, old, new, cursor="", kind=None, language="python"):
    """The text after each candidate, once the first `old` has become `new`. The cursor is at the last `cursor`."""
    history, before = History(lambda _: False), Document.of("file:///a", text, language)
    start = Point(0, 0).after(text[: text.index(old)])
    document, change = before.edited(start, start.after(old), new)
    history.add(change, before, document)
    point = Point(0, 0).after(document.text[: document.text.rindex(cursor)]) if cursor else start
    found = Search().candidates(document, point, [], history.edits)
    wanted = (each.replacement for each in found if kind is None or kind in dict(each.reasons))
    return {document.edited(each.start, each.old_end, each.inserted)[0].text for each in wanted}


@pytest.mark.parametrize(
    ("use", "rest"),
    [
        ("    run(a, depth=depth, b=1)\n", "    run(a, b=1)\n"),
        ("    run(\n        a,\n        depth=depth,\n    )\n", "    run(\n        a,\n    )\n"),
        ("    names = ['a', 'depth']\n", "    names = ['a']\n"),
        ("    if depth:\n        dig()\n", ""),
        ("    run(a, depth)\n", None),
        ("    if depth:\n        dig()\n    else:\n        fly()\n", None),
        ("    for x in a:\n        depth.add(x)\n", None),
        ("    names = ['depth, or so', 'b']\n", None),
    ],
    ids=["keyword", "line", "list", "block", "positional", "with else", "a whole body", "part of a string"],
)
def test_a_leftover_goes_only_if_whole_code_remains(use, rest):
    found = results(f"def f(a, depth):\n    go()\n{use}    end()\n", ", depth", "", kind="leftover")
    assert found == (set() if rest is None else {f"def f(a):\n    go()\n{rest}    end()\n"})


@pytest.mark.parametrize(
    ("text", "old", "new", "result"),
    [
        ("def f(a):\n    pass\nf(1)\n", "(a", "(", "def f():\n    pass\nf()\n"),
        ("def f(a, b):\n    pass\nf(1)\n", "a, b", "b, a", None),
        ("def f(a, b):\n    pass\nf(1, 2, *more)\n", "a, b", "b, a", None),
        ("f(a, b)\n\n\nf(c, d)\n", "a, b", "a, e", None),
        ("if(a, b)\n\n\nif(c, d)\n", "a, b", "b, a", None),
        ("def f(a, b):\n    pass\nf(1,  # one\n  2)\n", "a, b", "b, a", None),
        ("f(a, a, b)\n\n\nf(c, d, e)\n", "a, a, b", "b, a, a", None),
    ],
    ids=["the last argument", "too few arguments", "a spread", "another value", "no function", "a comment", "twins"],
)
def test_a_call_follows_only_a_plain_change(text, old, new, result):
    assert results(text, old, new, kind="call") == ({result} if result else set())


def test_a_name_that_was_replaced_has_no_leftovers():
    assert not results("def f(depth):\n    go()\n    self.depth = depth\n", "depth", "height", kind="leftover")


@pytest.mark.parametrize(
    ("use", "new"),
    [("width=width,", "depth=depth,"), ("self._width = width", "self._depth = depth"), ('"width",', '"depth",')],
)
def test_a_new_member_is_used_as_its_neighbour_is(use, new):
    text = "def f(\n    width,\n{}):\n    a()\n    b()\n    c()\n    d()\n    {}\n    area(width)\n"
    found = results(text.format("", use), "width,\n", "width,\n    depth,\n", kind="sibling")
    assert found == {text.format("    depth,\n", f"{use}\n    {new}")}


@pytest.mark.parametrize(
    ("old", "new", "other", "wanted"),
    [
        ("brotli = None", "brotli = None  # noqa", "yield data", "yield data  # noqa"),
        ("  enabled: boolean | F", "  enabled?: boolean | F", "  total: string", "  total?: string"),
        ("class A extends B {", "export class A extends B {", "const c = 1", "export const c = 1"),
    ],
)
def test_an_insertion_finds_its_place_on_the_cursor_s_line(old, new, other, wanted):
    assert results(f"{old}\n\n\n{other}\n", old, new, other, "place") == {f"{new}\n\n\n{wanted}\n"}


def test_code_is_not_added_to_a_comment():
    assert not results("x = a.b\n\n# the end\n", "a.b", "a.b or 1", "# the", "place")


def test_a_change_across_lines_needs_the_same_line_ends():
    text = "log.append(\n    a)\n\nrows.append(\n    b)\n\ncells.append(c)\n"
    found = results(text, "log.append(\n    a)", "log.extend(a)", kind="literal")
    assert found == {"log.extend(a)\n\nrows.extend(b)\n\ncells.append(c)\n"}
    assert not results("if x:\n    stop()\n\ny = stop()\n", "stop()\n", "log(1)\n    halt(2)\n", kind="literal")


def test_added_lines_keep_their_distance_from_what_they_follow():
    text = "open_file(a)\n\n{}}}\n\nopen_file(b)\n\n{}}}\n"
    assert text.format("check()\n", "check()\n") in results(text.format("", ""), "\n}", "\ncheck()\n}")


def test_an_import_that_the_file_has_is_not_added_again():
    text = "import a1\n" + "\n" * 6 + "import a2\n"
    assert not results(text, "import a1\n", "import a1\nimport warnings\n", "import a2")


def test_a_line_that_has_one_part_of_a_change_still_gets_the_other():
    history, document = History(lambda _: False), Document.of("file:///a", "f('a', x, 'b')\n\ng('a', y, 'b')\n")
    for line, column, new in ((0, 3, "one"), (0, 13, "two"), (2, 3, "one")):
        before = document
        document, change = before.edited(Point(line, column), Point(line, column + 1), new)
        history.add(change, before, document)
    (found,) = (each for each in Search().candidates(document, Point(2, 0), [], history.edits))
    assert found.replacement.inserted == "two"
    assert not any(why["line was edited"] for _, why in found.reasons)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_every_candidate_fits_the_document_whatever_was_edited(newline):
    pieces = [
        "a",
        "größe",
        "def f(",
        "self.",
        ", ",
        ")",
        ":",
        " = ",
        "\n",
        "\n    ",
        '"',
        "import ",
        "😀",
        "# ",
        "{",
        "}",
    ]
    rng, count = random.Random(1), 0

    def some(most):
        return "".join(rng.choices(pieces, k=rng.randrange(most))).replace("\n", newline)

    def point(document):
        line = rng.randrange(len(document.lines))
        return Point(line, rng.randint(0, len(document.lines[line].rstrip("\r\n"))))

    for _ in range(60):
        history, search, document = History(lambda _: False), Search(), Document.of("file:///a", some(20) * 4, "python")
        for _ in range(8):
            before, start = document, point(document)
            document, change = before.edited(*sorted([start, rng.choice([start, point(before)])]), some(4))
            history.add(change, before, document)
            for cursor in (start, point(document), point(document)):
                for each in search.candidates(document, min(cursor, point(document)), [], history.edits):
                    replacement, count = each.replacement, count + 1
                    removed = document.edited(replacement.start, replacement.old_end, "")[1].removed
                    assert document.holds(replacement.old_end)
                    assert removed.replace(newline, "\n") == replacement.removed
    assert count > 500


def test_a_string_full_of_escapes_is_searched_to_the_end():
    """A pattern that could read each escape in two ways would never finish."""
    line = 'want = "' + "\\x1b[0m " * 45 + 'old"'
    assert f"{line}\n".replace("old", "new") * 2 in results(f"{line}\n" * 2, "old", "new")


def test_no_rule_takes_back_an_earlier_edit():
    history = History(lambda _: False)
    document = Document.of("file:///a.py", "f(width)\n\n\ng(height)\n\n\nh(height)\n")
    for line, old, new in [(0, "width", "height"), (3, "height", "width")]:
        before = document
        document, change = before.edited(Point(line, 2), Point(line, 2 + len(old)), new)
        history.add(change, before, document)
    found = Search().candidates(document, Point(3, 0), [], history.edits)
    assert {each.replacement.start.line for each in found} == {6}


def test_an_argument_that_loses_its_place_is_named_only_in_python():
    moved = "{}\nf(1)\n"
    assert not results(moved.format("function f(a=1, b=2) {}"), "a=1, b=2", "b=2, a=1", "", "call", "javascript")
    assert results(moved.format("def f(a=1, b=2): pass"), "a=1, b=2", "b=2, a=1", kind="call") == {
        "def f(b=2, a=1): pass\nf(a=1)\n"
    }


def test_a_module_that_is_imported_from_is_no_leftover():
    text = "from depth import gauge\ndef f(a, depth):\n    go()\n"
    assert not results(text, ", depth", "", kind="leftover")


def test_a_parallel_line_that_has_the_addition_already_is_left():
    text = "run(alpha, one)\nrun(gamma, three)\nrun(fast, beta, two)\n"
    assert results(text, "one)", "one, fast)", kind="parallel") == {
        text.replace("one", "one, fast").replace("three", "three, fast")
    }


def test_a_short_name_is_not_respelt_inside_others():
    assert not results("id = 1\nuser_id = 2\n", "id", "pk", kind="rename")
    assert results("size = 1\nuser_size = 2\n", "size", "area", kind="rename") == {"area = 1\nuser_area = 2\n"}


def test_a_search_of_a_long_file_moves_with_the_cursor():
    history, search = History(lambda _: False), Search()
    before = Document.of("file:///a", "run(size)\n" + "\n" * 12_000 + "run(size)\n", "python")
    document, change = before.edited(Point(0, 4), Point(0, 8), "area")
    history.add(change, before, document)
    assert not search.candidates(document, Point(0, 0), [], history.edits)
    assert search.candidates(document, Point(12_001, 0), [], history.edits)
