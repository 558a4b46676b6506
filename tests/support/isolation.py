"""Keep a test out of the user's own folders, on every system."""

from lsp_ai.base.files import user_folder
from lsp_ai.setup import helix, micro, nvim


def isolate(folder, monkeypatch):
    for kind in ("config", "cache", "state", "data"):
        monkeypatch.setenv(f"XDG_{kind.upper()}_HOME", str(folder / kind))
    # Windows ignores those. Editors read APPDATA there, and platformdirs asks the system unless it is overridden.
    for name in ("APPDATA", "LOCALAPPDATA", "WIN_PD_OVERRIDE_APPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(folder / "config"))
    monkeypatch.setenv("USERPROFILE", str(folder))
    for name in ("LSP_AI_LOG", "MICRO_CONFIG_HOME", "NVIM_APPNAME", "TMUX"):
        monkeypatch.delenv(name, raising=False)

    places = [*map(user_folder, ("config", "cache", "state")), helix._path(), micro._home(), nvim._home()]
    outside = [place for place in places if not place.is_relative_to(folder)]
    assert not outside, "no test may run where it could change the user's own files"
