"""The README's steps and no others: an empty home, `lsp-ai setup`, and the default model."""

import os
import subprocess

import pytest

from tests.support.terminal import Helix, Micro, Neovim
from tests.support.waiting import until


@pytest.mark.parametrize(("name", "kind"), [("nvim", Neovim), ("helix", Helix), ("micro", Micro)])
def test_from_an_empty_home_to_an_accepted_suggestion(launch, default_model, tmp_path, name, kind):
    editor = launch(kind, install=False)
    subprocess.run(["lsp-ai", "setup", name, "--write"], check=True)
    editor.environment["PATH"] = os.defpath  # the README activates no virtual environment
    editor.await_sent = lambda _: None  # nor does anything stand between the editor and the server
    editor.open("main.py", "import os\nimport numpy a", "\n")

    def suggests():
        """The first keys may come before the model is ready."""
        editor.type("s")
        editor.ask()
        return editor.shows_within(" np", seconds=5) or editor.keys("BSpace")

    until(suggests, editor.screen, seconds=300)
    editor.accept()
    assert editor.saved().splitlines()[:2] == ["import os", "import numpy as np"]
