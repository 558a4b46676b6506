"""What sidekick.nvim and copilot-lsp sent, under our recipes, while a user renamed a variable and took two edits."""

import json
from pathlib import Path

import pytest

from tests.support.client import Client
from tests.support.editing import NEXT_EDIT
from tests.support.workspace import PREDICTOR


@pytest.mark.parametrize(("plugin", "column"), [("sidekick", 20), ("copilot-lsp", 17)])
def test_their_traffic(tmp_path, plugin, column):
    recording = (Path(__file__).parents[1] / "data" / f"{plugin}.jsonl").read_text(encoding="utf-8")
    opening, _, *messages = map(json.loads, recording.replace("file:///project", tmp_path.as_uri()).splitlines())
    client, offers = Client(tmp_path, PREDICTOR, initialize=opening["params"]), []
    try:
        for message in messages:
            method, params = message["method"], message["params"]
            result = client.call(method, params) if "id" in message else client.notify(method, params)
            for edit in result["edits"] if method == NEXT_EDIT else ():
                assert edit["textDocument"] == params["textDocument"]
                assert edit["command"]["command"] in client.capabilities["executeCommandProvider"]["commands"]
                offers.append((*edit["range"]["start"].values(), edit["text"]))
        assert (offers, client.messages()) == ([(1, column, "total_kg"), (2, 11, "total_kg")], [])
    finally:
        client.close()
