import contextlib
import tomllib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import AoT

from lsp_ai.base.errors import InputError
from lsp_ai.setup import helix_defaults, toml_text
from lsp_ai.setup.common import Declined, Finding, command, config_home, read_text, shipped
from lsp_ai.setup.user_file import UserFile, only_adds
from lsp_ai.text.strings import counted

EXECUTABLES = helix_defaults.EXECUTABLES
NAME = "lsp-ai"


def _path() -> Path:
    return config_home("APPDATA", xdg_on_windows=False) / "helix" / "languages.toml"


def _name_of(server: Any) -> Any:
    return server.get("name") if isinstance(server, dict) else server


def _meaning(text: str) -> dict[str, Any]:
    try:
        config = tomllib.loads(text, parse_float=str)  # as text, since NaN differs from itself
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{_path()} is not valid TOML ({error}); it was left as it is") from None
    languages = config.get("language", [])
    servers = config.get("language-server", {})
    valid = isinstance(languages, list) and all(
        isinstance(each, dict) and isinstance(each.get("language-servers", []), list) for each in languages
    )
    if not (valid and isinstance(servers, dict) and isinstance(servers.get(NAME, {}), dict)):
        raise InputError(f"{_path()} is not laid out as Helix expects; it was left as it is")
    return config


# Each step changes a plain table, or tomlkit's picture of the file, in the same way.
Step = Callable[[Any], None]


def _add_server(config: Any) -> None:
    config.setdefault("language-server", {}).setdefault(NAME, {}).setdefault("command", command())


def _join_languages(usual: dict[str, list[Any]], config: Any) -> None:
    entries = {each["name"]: each for each in config.get("language", ()) if isinstance(each.get("name"), str)}
    for name in usual.keys() & entries.keys():
        servers = entries[name].get("language-servers")
        if servers is None:
            entries[name]["language-servers"] = usual[name]
        elif NAME not in map(_name_of, servers):  # the last server's items rank first
            servers.append({"name": NAME} if isinstance(servers, AoT) else NAME)


def _add_languages(usual: dict[str, list[Any]], config: Any) -> None:
    languages = config.setdefault("language", [])
    for name, servers in usual.items():
        if not any(each.get("name") == name for each in languages):
            languages.append({"name": name, "language-servers": servers})


def _essence(config: dict[str, Any]) -> dict[str, Any]:
    """To Helix, a server's name and a table that holds only its name are the same."""
    for language in config.get("language", ()):
        for index, server in enumerate(servers := language.get("language-servers", ())):
            servers[index] = NAME if server == {"name": NAME} else server
    return config


def _edited(text: str, step: Step) -> str:
    document = tomlkit.parse(text if text.endswith("\n") else text + "\n")
    step(document)
    return tomlkit.dumps(document)


def _edited_in_place(text: str, step: Step) -> str:
    """Our server's table, or each language's, is changed alone."""
    pieces = toml_text.sections(text, "language")
    for index, piece in enumerate(pieces):
        own = tomllib.loads(piece)
        is_ours = NAME in own.get("language-server", ())
        is_language = isinstance(own.get("language"), list)
        if is_ours if step is _add_server else is_language:
            pieces[index] = _edited(piece, step)
    return "".join(pieces)


def _changed(text: str, step: Step, addition: dict[str, Any]) -> str:
    """The first way of writing the step that parses, means just what it should, and only adds to the file."""
    wanted = _meaning(text)
    step(wanted)
    ways: list[Callable[[], str]] = [
        lambda: text,
        lambda: toml_text.appended(text, tomlkit.dumps(addition)),
        lambda: _edited_in_place(text, step),
        lambda: _edited(text, step),
    ]
    for way in ways:
        with contextlib.suppress(InputError, TOMLKitError, ValueError, TypeError, KeyError):
            result = way()
            keeps_all = only_adds(text, result) and toml_text.comments(result) == toml_text.comments(text)
            if keeps_all and _essence(_meaning(result)) == _essence(wanted):
                return result
    raise Declined(f"{_path()} cannot be changed safely, and was left as it is; merge the above into it by hand")


def _with_us(original: str, everything: bool) -> str:
    common = {
        each["name"]: helix_defaults.servers(each["name"]) or each["language-servers"][:-1]
        for each in tomllib.loads(read_text(shipped("helix") / "languages.toml"))["language"]
    }
    theirs = [name for each in _meaning(original).get("language", ()) if isinstance(name := each.get("name"), str)]
    own: dict[str, list[Any]] = {name: [] for name in theirs}
    defaults = own | helix_defaults.all_languages() if everything else common
    usual = {name: [*servers, NAME] for name, servers in helix_defaults.with_limits(defaults).items()}
    new = [{"name": name, "language-servers": servers} for name, servers in usual.items() if name not in theirs]
    text = _changed(original, partial(_join_languages, usual), {})
    text = _changed(text, _add_server, {"language-server": {NAME: {"command": command()}}})
    return _changed(text, partial(_add_languages, usual), {"language": new})


def _read() -> UserFile:
    file = UserFile.read(_path())
    if file.encoding != "utf-8":
        raise InputError(f"{_path()} is UTF-16, which Helix cannot read; save it as UTF-8")
    return file


def text(everything: bool = False) -> str:
    flags = "--all --write" if everything else "--write"
    return f"# Add to {_path()}, or run `lsp-ai setup helix {flags}`.\n{_with_us('', everything)}"


def files(everything: bool = False) -> dict[Path, bytes]:
    file = _read()
    return {_path(): file.extended_to(_with_us(file.text, everything))}


def check_that_it_reads_the_file() -> None:
    if complaint := helix_defaults.complaint():
        raise InputError(f"Helix ignores all of {_path()} ({complaint}); lsp-ai starts once that is mended")


def check() -> Finding:
    config = _meaning(_read().text)
    server = config.get("language-server", {}).get(NAME)
    if not isinstance(server, dict):
        return Finding(None)
    names = [
        str(each.get("name"))
        for each in config.get("language", ())
        if NAME in map(_name_of, each.get("language-servers", ()))
    ]
    if not names:
        raise InputError(f"no language in {_path()} lists lsp-ai; run `lsp-ai setup helix --write`")
    check_that_it_reads_the_file()
    summary = f"set up for {counted(len(names), 'language')}"
    return Finding(summary, str(server.get("command", "")), [server["config"]] if "config" in server else [], names)
