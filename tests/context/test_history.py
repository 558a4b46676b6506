"""The user's recent edits."""

from hypothesis import given
from hypothesis import strategies as st

from lsp_ai.base import limits
from lsp_ai.context.history import History
from lsp_ai.text.documents import Document
from tests.support.workspace import PREDICTOR, write


def edits(client):
    history = client.loop.run_until_complete(_read(client.engine.workspace))
    return [(edit.uri.rpartition("/")[2], edit.line, edit.before, edit.after) for edit in history]


async def _read(workspace):
    for document in workspace.buffers.documents.values():
        await workspace.checked(document)
    return workspace.history.edits


def test_keys_on_a_line_are_one_edit_which_moves_with_the_text(simulate):
    client = simulate(PREDICTOR)
    uri = client.open("a.py", "top\r\nuser = 1\r\nend(user)\r\n")
    client.edit(uri, 5, "", 4)
    for offset, key in enumerate("owner", 5):
        client.edit(uri, offset, key)
    client.edit(uri, 20, "owner", 4)
    client.edit(uri, 3, "\r\nnew")
    assert edits(client) == [
        ("a.py", 2, "user = 1", "owner = 1"),
        ("a.py", 3, "end(user)", "end(owner)"),
        ("a.py", 0, "top", "top\nnew"),
    ]


def test_what_was_undone_or_closed_is_forgotten(simulate):
    client = simulate(PREDICTOR)
    kept, undone, closed = (client.open(name, "a\n") for name in ("kept.py", "undone.py", "closed.py"))
    for uri in (kept, closed, undone):
        client.edit(uri, 1, "b")
    client.edit(undone, 1, "", 1)
    client.notify("textDocument/didClose", {"textDocument": {"uri": closed}})
    assert edits(client) == [("kept.py", 0, "a", "ab")]


def test_a_private_file_has_no_history_and_loses_the_one_that_it_had(simulate, tmp_path):
    client = simulate(PREDICTOR)
    for name in (".env", "notes.py", "a.py"):
        client.edit(client.open(name, ""), 0, "x")
    assert [name for name, *_ in edits(client)] == ["notes.py", "a.py"]
    write(tmp_path, {".lspaiignore": "notes.py\n"})
    client.wait(3)
    assert [name for name, *_ in edits(client)] == ["a.py"]


def test_it_is_bounded(simulate):
    client = simulate(PREDICTOR)
    uri = client.open("a.py", "\n" * 50)
    for line in reversed(range(50)):
        client.edit(uri, line, "x")
    client.edit(client.open("b.py", ""), 0, "x" * (limits.HISTORY_EDIT_CHARS + 1))
    assert edits(client) == [("a.py", line, "", "x") for line in reversed(range(limits.HISTORY_EDITS))]


TEXT = st.lists(st.sampled_from(["a", "b", "😀", "\n"]), max_size=6).map("".join)
PLACE = st.tuples(st.integers(0, 4), st.integers(0, 3))


@given(TEXT, st.lists(st.tuples(PLACE, PLACE, TEXT), max_size=6))
def test_taking_back_the_newest_edit_gives_a_text_that_the_document_had(text, changes):
    history, document, texts = History(lambda _: False), Document.of("file:///a.py", text), [text]
    for start, end, inserted in changes:
        before = document
        document, change = before.edited(*(before.point_at(*each, "utf-32") for each in (start, end)), inserted)
        if not change.changes_nothing:
            count = len(history.edits)
            history.add(change, before, document)
            assert all(edit.line < len(document.lines) for edit in history.edits)
            if len(history.edits) >= max(1, count):
                edit, lines = history.edits[-1], document.text.split("\n")
                assert "\n".join(lines[edit.line : edit.last_line + 1]) == edit.after
                assert "\n".join([*lines[: edit.line], edit.before, *lines[edit.last_line + 1 :]]) in texts
            texts.append(document.text)
