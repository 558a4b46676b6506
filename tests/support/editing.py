"""A user who edits by hand, and takes next edits."""

import re

from lsp_ai.text.strings import common_prefix_length
from tests.support.client import offset_of
from tests.support.workspace import write

NEXT_EDIT = "textDocument/copilotInlineEdit"


CHANGE = re.compile(r"«(.*?)\|(.*?)»", re.DOTALL)  # the text before, and after


def before(marked):
    return CHANGE.sub(lambda change: change[1], marked)


def after(marked):
    return CHANGE.sub(lambda change: change[2], marked)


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

    def begin(self, files):
        """Writes marked files, opens the first, and makes its first change by hand, or that which has a ‸."""
        write(self.client.root, {name: before(marked).replace("‸", "") for name, marked in files.items()})
        name, marked = next(iter(files.items()))
        head, _, tail = marked.rpartition("‸")
        first = CHANGE.search(tail)
        lead = before(head) + tail[: first.start()]
        self.open(before(head + tail), name)
        self.client.wait(1)
        self.retype(lead + first[1], lead + first[2])

    def texts(self, names):
        paths = {name: self.client.root / name for name in names}
        return {name: self.client.texts.get(path.as_uri()) or path.read_text() for name, path in paths.items()}

    def command(self, name):
        self.client.call("workspace/executeCommand", {"command": f"lsp-ai.{name}"})

    def apply_all(self):
        """Returns what the server then says."""
        assert self.ask()
        self.command("applyAllNextEdits")
        return self.client.messages()[-1].removeprefix("lsp-ai: ")

    def paste(self, text, offset):
        self.client.edit(self.uri, offset, text)
        self.cursor = offset + len(text)

    def save(self):
        (self.client.root / self.uri.rpartition("/")[2]).write_text(self.text)
        self.client.notify("textDocument/didSave", {"textDocument": {"uri": self.uri}})

    def retype(self, old, new):
        """The first `old`, a key at a time, from where the two differ."""
        same = common_prefix_length(old, new)
        self.cursor = self.text.index(old) + same
        self.client.edit(self.uri, self.cursor, "", len(old) - same)
        for key in new[same:]:
            self.client.edit(self.uri, self.cursor, key)
            self.cursor += 1

    def ask(self, explicit=False):
        params = self.client.at(self.uri, self.cursor, explicit)
        params["textDocument"]["version"] = self.client.versions[self.uri]
        return self.client.call(NEXT_EDIT, params)["edits"]

    def take(self, edits):
        for edit in reversed(edits):
            self.uri = edit["textDocument"]["uri"]
            if edit["textDocument"]["version"] is None:
                self.client.open_from_disk(self.uri)
            else:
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
