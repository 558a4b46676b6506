import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsp_ai.base import limits
from lsp_ai.base.errors import InputError
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from lsp_ai.text.strings import to_lf
from tests.support.client import position

TEXT = st.lists(
    st.sampled_from(["a", "é", "😀", "\n", "\r\n", "\r", "\f", "\u2028", "\x85", "\t", "中"]), max_size=12
).map("".join)
EDITS = st.lists(st.tuples(st.integers(0, 99), st.integers(0, 5), TEXT), max_size=8)


def boundary(text, offset):
    """No position lies between CR and LF."""
    offset = min(offset, len(text))
    return offset - (text[offset - 1 : offset + 1] == "\r\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
@given(TEXT, EDITS)
def test_edits_keep_the_text_exact(encoding, text, edits):
    document = Document.of("file:///a.py", text)
    for place, deleted, inserted in edits:
        start = boundary(text, place % (len(text) + 1))
        end = boundary(text, start + deleted)
        ends = [position(text, offset, encoding) for offset in (start, end)]
        points = [document.point_at(each["line"], each["character"], encoding) for each in ends]
        assert [document.column_at(point, encoding) for point in points] == [each["character"] for each in ends]
        document, _ = document.edited(*points, inserted)
        text = text[:start] + inserted + text[end:]
        assert (document.text, document.size) == (text, len(text))
        assert document.lines == Document.of("file:///a.py", text).lines


@given(TEXT, TEXT)
def test_a_whole_new_text_is_reported_as_the_edit_between_them(old, new):
    before = Document.of("file:///a.py", to_lf(old))
    after, edit = before.replaced(to_lf(new))
    assert before.edited(edit.start, edit.old_end, edit.inserted)[0].text == after.text == to_lf(new)


@given(TEXT, st.integers(0, 30), st.integers(0, 30))
def test_windows_around_a_point(text, place, size):
    offset, document = boundary(text, place), Document.of("file:///a.py", text)
    point = Point(*position(text, offset, "utf-32").values())
    assert document.before(point, size) == (to_lf(text[:offset])[-size:] if size else "")
    assert document.after(point, size) == to_lf(text[offset:])[:size]


@pytest.mark.parametrize(
    ("text", "line", "column", "encoding", "point"),
    [
        ("ab\r\ncd", 0, 99, "utf-16", (0, 2)),
        ("ab\ncd", 7, 0, "utf-16", (1, 2)),
        ("😀😀\n", 0, 3, "utf-16", (0, 1)),
        ("😀😀\n", 0, 6, "utf-8", (0, 1)),
        ("e\u0301😀x", 0, 2, "micro", (0, 3)),
        ("\ud83dx", 0, 3, "utf-8", (0, 1)),
    ],
)
def test_odd_positions(text, line, column, encoding, point):
    assert Document.of("file:///a.py", text).point_at(line, column, encoding) == point


def test_a_reversed_range_duplicates_nothing():
    assert Document.of("file:///a.py", "abcd").edited(Point(0, 3), Point(0, 1), "-")[0].text == "a-d"


def test_the_line_limit():
    with pytest.raises(InputError, match="over the limit"):
        Document.of("file:///a.py", "\n" * (limits.DOCUMENT_LINES + 1))
