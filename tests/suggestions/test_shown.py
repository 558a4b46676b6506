"""The suggestion on show, from key to key."""

from collections import Counter

import pytest

from lsp_ai.suggestions.shown import Shown
from lsp_ai.suggestions.suggestion import Suggestion
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point


class Typist:
    def __init__(self, *texts, asked_for=False):
        self.counts, self.shown = Counter(), Shown(self)
        self.document, self.point = Document.of("file:///a.py", "f()", version=1), Point(0, 2)
        self.first = self.show(*texts, asked_for=asked_for)

    def add(self, source, name, amount=1):
        self.counts[name] += amount

    def show(self, *texts, asked_for=False):
        candidates = [Suggestion.at_cursor(self.document, self.point, text, "m") for text in texts]
        return self.shown.show(Suggestion.first_of(candidates), self.point, asked_for)

    def types(self, *keys):
        """`⌫` is a backspace."""
        for key in keys:
            start = Point(0, self.point.column - (key == "⌫"))
            before, (after, change) = self.document, self.document.edited(start, self.point, key.strip("⌫"))
            self.document, self.point = Document.of(after.uri, after.text, version=before.version + 1), change.new_end
            self.shown.follow(change, before, self.document)
        return self.shown.text_at(self.point)


@pytest.mark.parametrize(
    ("keys", "left"), [("cr", "ates"), ("cr⌫", "rates"), ("cx", ""), ("cxy⌫⌫", "rates"), ("⌫", ""), ("bo", "xes")]
)
def test_what_is_left_after_some_keys(keys, left):
    assert Typist("crates", "boxes").types(*keys) == left


def test_it_keeps_its_id_and_takes_the_documents_version_while_it_is_the_same_to_the_user():
    typist = Typist("crates")
    typist.types("c")
    assert (typist.shown.suggestion.id, typist.shown.suggestion.version) == (typist.first.id, 2)
    assert typist.show("rates, depth").id == typist.first.id
    assert typist.types("⌫") == "crates, depth"
    assert typist.show("boxes").id != typist.first.id
    assert typist.counts == {"shown": 2}


def test_accepting_in_parts_counts_once_and_typing_not_at_all():
    typist = Typist("crates, depth")
    typist.types("c", "r")
    assert typist.counts == {"shown": 1}
    typist.types("ates", ", depth")
    assert typist.counts == {"shown": 1, "accepted": 1, "characters_saved": 9}


@pytest.mark.parametrize(
    ("later", "is_final", "asked_for", "replaces"),
    [
        ("boxes", True, False, True),
        ("boxes", True, True, False),
        ("boxes", False, False, False),
        ("crates", True, False, False),
        ("", True, False, False),
        ("crates, d)", False, False, True),
    ],
    ids=["another way", "asked for", "another way so far", "shorter", "nothing", "longer"],
)
def test_what_replaces_it(later, is_final, asked_for, replaces):
    assert Typist("crates, d", asked_for=asked_for).shown.should_replace("crates, d", later, is_final) == replaces
