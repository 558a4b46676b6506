"""A user who edits by hand, and takes next edits."""

from lsp_ai.text.strings import common_prefix_length
from tests.support.client import offset_of

NEXT_EDIT = "textDocument/copilotInlineEdit"


class Editing:
    def __init__(self, client):
        self.client = client
        self.uri = None
        self.cursor = 0

    @property
    def text(self):
        return self.client.texts[self.uri]

    def open(self, text, name="a.py"):
        self.uri = self.client.open(name, text)
        self.cursor = 0
        return self.uri

    def retype(self, old, new):
        """The first `old`, a key at a time, from where the two differ."""
        same = common_prefix_length(old, new)
        self.cursor = self.text.index(old) + same
        self.client.edit(self.uri, self.cursor, "", len(old) - same)
        for key in new[same:]:
            self.client.edit(self.uri, self.cursor, key)
            self.cursor += 1

    def ask(self):
        params = self.client.at(self.uri, self.cursor, explicit=False)
        params["textDocument"]["version"] = self.client.versions[self.uri]
        return self.client.call(NEXT_EDIT, params)["edits"]

    def take(self, edits):
        for edit in reversed(edits):
            self.uri = edit["textDocument"]["uri"]
            assert edit["textDocument"]["version"] + edits[::-1].index(edit) == self.client.versions[self.uri]
            start, end = (offset_of(self.text, edit["range"][side], self.client.encoding) for side in ("start", "end"))
            self.client.edit(self.uri, start, edit["text"], end - start)
            self.cursor = start + len(edit["text"])

    def take_all(self):
        for _ in range(40):
            edits = self.ask()
            if not edits:
                return self.text
            self.take(edits)
        raise AssertionError(f"the offers never end: {self.text}")
