import pytest

from tests.support import real


@pytest.fixture
def default_model(monkeypatch):
    """With no settings. The hub's cache has the stand-in's checkpoint, and no test downloads the larger model."""
    real.library()
    from lsp_ai.hub.convert import CHECKPOINT_FILES
    from lsp_ai.hub.default import STAND_IN
    from lsp_ai.hub.download import fetch

    for name in CHECKPOINT_FILES:
        fetch(STAND_IN, name, lambda *_: None)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
