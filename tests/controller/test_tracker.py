"""The completion on show, from key to key."""

from dataclasses import replace

import pytest

from lsp_ai.controller.shown_completion import ShownCompletion
from lsp_ai.suggestions.suggestion import Suggestion
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point


class Typist:
    def __init__(self, *texts):
        self.outcomes = []
        self.judgements = []
        self.inserted_chars = 0
        self.shown = ShownCompletion(self)
        self.document = Document.of("file:///a.py", "f()", version=1)
        self.point = Point(0, 2)
        self.first = self.show(*texts)

    def record(self, suggestion, outcome):
        self.outcomes.append(outcome)

    def record_saving(self, suggestion, inserted_chars):
        self.inserted_chars += inserted_chars

    def record_judgement(self, probability, was_right):
        self.judgements.append((probability, was_right))

    def show(self, *texts):
        candidates = [Suggestion.at_cursor(self.document, self.point, text, "m") for text in texts]
        candidates = [replace(each, probability=0.4) for each in candidates]
        return self.shown.show(Suggestion.first_of(candidates), self.point, ")", asked_for=False)

    def types(self, *keys):
        """`⌫` is a backspace."""
        for key in keys:
            start = Point(0, self.point.column - key.count("⌫"))
            before = self.document
            after, change = before.edited(start, self.point, key.strip("⌫"))
            self.document = Document.of(after.uri, after.text, version=before.version + 1)
            self.point = change.new_end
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
    assert typist.outcomes == ["shown", "ignored", "shown"]


def test_accepting_in_parts_counts_once_and_typing_not_at_all():
    typist = Typist("crates, depth")
    typist.types("c", "r")
    assert typist.outcomes == ["shown"]
    typist.types("ates", ", depth")
    typist.show(", more")
    assert (typist.outcomes, typist.inserted_chars) == (["shown", "accepted", "shown"], 11)


@pytest.mark.parametrize(
    ("changes", "inserted"),
    [(["c", "r", "⌫⌫", "crates"], 4), (["crates", "⌫" * 6, "crates"], 6), (["crates", "⌫" * 6, "crates, depth"], 13)],
    ids=["Helix takes back what was typed along", "undo and redo", "undo and take more"],
)
def test_a_character_that_was_there_before_is_not_saved_again(changes, inserted):
    typist = Typist("crates, depth")
    typist.types(*changes)
    assert (typist.outcomes, typist.inserted_chars) == (["shown", "accepted"], inserted)


def test_one_that_is_dismissed_is_not_also_ignored():
    typist = Typist("crates")
    typist.shown.dismiss()
    typist.shown.dismiss()
    typist.types("x")
    typist.show("yz")
    assert typist.outcomes == ["shown", "dismissed", "shown"]


@pytest.mark.parametrize(
    ("keys", "was_right"),
    [(["crates"], True), ("crates", True), (["crates", ", depth"], True), ("cratx", False), ("x", False), ("⌫", False)],
)
def test_it_is_judged_once_by_whether_its_first_word_was_wanted(keys, was_right):
    typist = Typist("crates, depth")
    typist.types(*keys)
    typist.show("other")
    assert typist.judgements == [(0.4, was_right)]


def test_one_that_is_dismissed_was_wrong_and_one_that_we_replace_is_not_judged():
    typist = Typist("crates")
    typist.show("boxes")
    assert typist.judgements == []
    typist.shown.dismiss()
    assert typist.judgements == [(0.4, False)]
