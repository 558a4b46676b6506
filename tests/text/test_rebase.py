"""Rebasing agrees with applying the edits."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.rebase import rebase
from lsp_ai.text.strings import to_lf
from tests.support.client import offset_of, position

ENCODINGS = pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
WIDE = ["a", "é", "😀", "中", "\u2028", "\n"]
TEXT = st.lists(st.sampled_from(WIDE), max_size=4).map("".join)
# No text of the document has these, so where the suggestion's text lands is never in doubt.
NEW_TEXT = st.lists(st.sampled_from(["x", "ß", "🎉", "\n"]), max_size=3).map(lambda rest: "".join(["X", *rest]))
PARTS = st.lists(st.tuples(TEXT.map(lambda text: f"<{text}>"), TEXT, NEW_TEXT), min_size=1, max_size=3)


class Editor:
    """Holds plain text, and speaks to a `Document` only in LSP's positions."""

    def __init__(self, text, encoding, newline):
        self.encoding, self.newline = encoding, newline
        self.text = text
        self.document = Document.of("file:///a.py", self._saved(text))

    def _saved(self, text):
        return text.replace("\n", self.newline)

    def _point(self, offset):
        return self.document.point_at(*position(self.text, offset, self.encoding).values(), self.encoding)

    def _offset(self, point):
        at = {"line": point.line, "character": self.document.column_at(point, self.encoding)}
        return offset_of(self.text, at, self.encoding)

    def suggestion(self, ranges):
        return tuple(Replacement(self._point(start), self.text[start:end], text) for start, end, text in ranges)

    def change(self, start, end, text, replacements):
        before = self.document
        self.document, change = before.edited(self._point(start), self._point(end), self._saved(text))
        self.text = self.text[:start] + text + self.text[end:]
        return replacements if change.changes_nothing else rebase(replacements, change, before)

    def accepted(self, replacements):
        ranges = [(self._offset(each.start), self._offset(each.old_end), each.inserted) for each in replacements]
        assert [self.text[start:end] for start, end, _ in ranges] == [each.removed for each in replacements]
        return spliced(self.text, ranges)


def spliced(text, ranges):
    for start, end, new in sorted(ranges, reverse=True):
        text = text[:start] + new + text[end:]
    return text


def laid_out(parts):
    text, ranges = "", []
    for gap, old, new in parts:
        ranges.append((len(text + gap), len(text + gap + old), new))
        text += gap + old
    return text + "<end>", ranges


@ENCODINGS
@settings(max_examples=400)
@given(
    PARTS,
    st.sampled_from(["\n", "\r\n"]),
    st.lists(
        st.tuples(st.integers(0, 99), st.integers(0, 3), st.sampled_from(["q", "ñ\n", "👍", "\n\nq"])), max_size=4
    ),
)
def test_a_change_elsewhere_moves_it_and_one_that_touches_it_ends_it(encoding, parts, newline, changes):
    text, ranges = laid_out(parts)
    editor = Editor(text, encoding, newline)
    replacements = editor.suggestion(ranges)
    for place, size, new in changes:
        start = place % (len(editor.text) + 1)
        end, new = min(len(editor.text), start + size), f"[{new}]"
        if editor.text[start:end].startswith("[") or editor.text[start:end].endswith("]"):
            continue  # the part that differs would be smaller than the range
        both = spliced(editor.text, [*ranges, (start, end, new)])
        replacements = editor.change(start, end, new, replacements)
        if any(start <= last and first <= end for first, last, _ in ranges):
            assert replacements is None
            return
        assert editor.accepted(replacements) == both
        shift = len(new) - (end - start)
        ranges = [(a + shift, b + shift, text) if a > end else (a, b, text) for a, b, text in ranges]


@ENCODINGS
@given(PARTS, st.sampled_from(["\n", "\r\n"]), st.lists(st.tuples(st.integers(0, 2), st.integers(0, 4)), max_size=6))
def test_typing_and_backspacing_through_it_lead_to_the_same_text(encoding, parts, newline, steps):
    text, ranges = laid_out(parts)
    editor = Editor(text, encoding, newline)
    replacements, goal = editor.suggestion(ranges), spliced(text, ranges)
    for number, size in steps:
        gap, held, new = parts[index := number % len(parts)]
        if held != new and (typed := new[:size]) != held:
            replacements = editor.change(*laid_out(parts)[1][index][:2], typed, replacements)
            parts = [*parts[:index], (gap, typed, new), *parts[index + 1 :]]
            assert editor.accepted(replacements) == goal


LINE_ENDS = st.lists(st.sampled_from(["a", "a", "(", ")", "\n", "\r", "\r\n"]), max_size=7).map("".join)


@settings(max_examples=1500)
@given(
    LINE_ENDS, LINE_ENDS, LINE_ENDS, st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=4, max_size=4)
)
def test_what_survives_any_change_still_names_the_text_in_its_range(text, suggested, typed, places):
    before = Document.of("file:///a.py", text)
    points = [before.point_at(*place, "utf-32") for place in places]
    start, end = sorted(points[:2])
    after, change = before.edited(*points[2:], typed)
    removed = before.between(start, end)
    for inserted in (to_lf(suggested), removed):
        for each in rebase([Replacement(start, removed, inserted)], change, before) or ():
            assert after.holds(each.old_end)
            assert (after.between(each.start, each.old_end), each.inserted) == (each.removed, inserted)


@pytest.mark.parametrize(
    ("marked", "inserted", "changed", "rebased"),
    [
        ("f(«»)", "abc", "f(a)", "f(«a»)"),
        ("f(«»)", "abc", "f(x)", None),
        ("f(«»)", "abc", "f)", None),
        ("f(«g(x»)", "g(x), y", "f(g(x))", "f(«g(x)»)"),
        ("f«»", "(a, b)", "f()", "f«(»)"),
        ("f«(»", "(a, b)", "f()", "f«(»)"),
        ("«user» = 1", "owner", "users = 1", None),
        ("«user» = 1", "user", "users = 1", "«user»s = 1"),
        ("«user» = 1", "user", "use = 1", None),
        ("a «» b", "", "a x b", "a «»x b"),
    ],
    ids=[
        "typed through",
        "typed against",
        "backspaced past its start",
        "reported one place on",
        "a pair at once",
        "a pair's closer",
        "a longer name",
        "beside a mark",
        "inside a mark",
        "at an empty mark",
    ],
)
def test_changes_as_an_editor_that_compares_texts_reports_them(marked, inserted, changed, rebased):
    head, removed, tail = re.split("[«»]", marked)
    before = Document.of("file:///a.py", head + removed + tail)
    found = rebase([Replacement(Point(0, len(head)), removed, inserted)], before.replaced(changed)[1], before)
    shown = found and f"{changed[: found[0].start.column]}«{found[0].removed}»{changed[found[0].old_end.column :]}"
    assert shown == rebased
