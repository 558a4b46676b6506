"""What lsp-mode and coc.nvim sent, under our recipes, while a user typed three keys and accepted a suggestion."""

import json
from pathlib import Path

import pytest

from tests.support.client import INLINE, Client
from tests.support.scripted import continues

CODE = 'def grow(xs):\n    mood = "😀"; size = len(xs)\n    return "${x} $0"'


@pytest.mark.parametrize(("editor", "column"), [("lsp-mode", 18), ("coc", 19)])
def test_their_traffic(tmp_path, scripted, user_settings, editor, column):
    recording = (Path(__file__).parents[1] / "data" / f"{editor}.jsonl").read_text(encoding="utf-8")
    opening, _, *messages = map(json.loads, recording.replace("file:///project", tmp_path.as_uri()).splitlines())
    scripted.reply = continues(CODE)
    user_settings(scripted.settings())
    client, offers = Client(tmp_path, None, initialize=opening["params"]), []
    try:
        for message in messages:
            method, params = message["method"], message.get("params")
            result = client.call(method, params) if "id" in message else client.notify(method, params)
            offers += result["items"][:1] if method == INLINE else []
        cursor = {"line": 1, "character": column}
        assert {"insertText": CODE.partition("si")[2], "range": {"start": cursor, "end": cursor}} in offers
        assert client.messages() == []
    finally:
        client.close()
