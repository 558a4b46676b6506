"""One change by hand brings all that it needs, in any file, and nothing else."""

import re
from pathlib import Path

import pytest

from tests.support.editing import after


def cases(name):
    text = Path(__file__).with_name(name).read_text(encoding="utf-8")
    for case in re.split(r"^== ", text, flags=re.MULTILINE)[1:]:
        title, *files = re.split(r"^-- ", case, flags=re.MULTILINE)
        marked = {name: text.rstrip("\n") + "\n" for name, _, text in (each.partition("\n") for each in files)}
        yield pytest.param(marked, id=f"{Path(next(iter(marked))).suffix[1:]}: {title.strip()}")


def wanted(files):
    return {name: after(marked).replace("‸", "") for name, marked in files.items()}


@pytest.mark.parametrize("files", [*cases("renames.txt"), *cases("signatures.txt")])
def test_every_offer_is_taken(editing, files):
    editing.begin(files)
    editing.take_all()
    assert editing.texts(files) == wanted(files)


@pytest.mark.parametrize("files", [*cases("renames.txt"), *cases("signatures.txt")])
def test_all_are_applied_at_once(editing, files):
    editing.begin(files)
    editing.apply_all()
    assert editing.texts(files) == wanted(files)
    assert editing.ask() == []


@pytest.mark.parametrize("files", [*cases("renames.txt")])
def test_a_name_with_very_many_uses_gets_the_same_edits(editing, files, monkeypatch):
    monkeypatch.setattr("lsp_ai.symbols.files._MOST_QUERIES", 0)
    editing.begin(files)
    editing.apply_all()
    assert editing.texts(files) == wanted(files)
