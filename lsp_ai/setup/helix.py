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
from lsp_ai.setup import helix_defaults, helix_removal, toml_text
from lsp_ai.setup.common import (
    Declined,
    Finding,
    command,
    config_home,
    first_backup,
    put_back,
    read_text,
    shipped,
    write,
)
from lsp_ai.setup.helix_removal import NAME, name_of
from lsp_ai.setup.receipts import Receipt
from lsp_ai.setup.user_file import UserFile, only_adds
from lsp_ai.text.strings import counted

EXECUTABLES = helix_defaults.EXECUTABLES
KEYS = "Restart Helix. Suggestions join its menu, and Ctrl-x asks for one. `Space a` has next edits and the rest."


def _path() -> Path:
    return config_home("APPDATA", xdg_on_windows=False) / "helix" / "languages.toml"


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
        elif NAME not in map(name_of, servers):  # the last server's items rank first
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


def _shipped_defaults() -> dict[str, list[Any]]:
    languages = tomllib.loads(read_text(shipped("helix") / "languages.toml"))["language"]
    return {each["name"]: each["language-servers"][:-1] for each in languages}


def _with_us(original: str, everything: bool) -> str:
    common = {name: helix_defaults.servers(name) or servers for name, servers in _shipped_defaults().items()}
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


def install(receipt: Receipt, everything: bool = False) -> list[str]:
    file = _read()
    done = write(_path(), file.extended_to(_with_us(file.text, everything)), receipt)
    check_that_it_reads_the_file()
    return done


def _is_default(language: str, servers: list[Any]) -> bool:
    """Whether we may have written the list, to keep Helix's own servers beside ours."""
    usual = helix_defaults.servers(language) or _shipped_defaults().get(language, [])
    return [name_of(each) for each in servers] in (usual, _shipped_defaults().get(language))


def remove(receipt: Receipt) -> list[str]:
    file = _read()
    config = _meaning(file.text)
    backup = first_backup(receipt)
    old = None if backup is None else UserFile(backup.decode(errors="replace"), "utf-8").text
    wanted = helix_removal.wanted(config, None if old is None else _meaning(old), _is_default)
    if wanted == config:
        return []
    had_none_of_ours = old is not None and f'"{NAME}"' not in old  # else an older release had set it up
    if backup is not None and old is not None and had_none_of_ours and _is_as_we_left_it(file.text, old):
        return put_back(_path(), backup, receipt)
    text = helix_removal.without_us(file.text, wanted, old or "")
    if text is None:
        raise InputError(f"{_path()} cannot be changed safely, and was left as it is; take lsp-ai out by hand")
    return put_back(_path(), file.reduced_to(text), receipt)


def _is_as_we_left_it(text: str, old: str) -> bool:
    """What `--all` writes takes seconds to find out, so that is tried only for a file with many languages."""
    has_many = text.count(NAME) > 2 * len(_shipped_defaults())
    return text == _with_us(old, everything=has_many)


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
        if NAME in map(name_of, each.get("language-servers", ()))
    ]
    if not names:
        raise InputError(f"no language in {_path()} lists lsp-ai; run `lsp-ai setup helix --write`")
    check_that_it_reads_the_file()
    summary = f"set up for {counted(len(names), 'language')}"
    return Finding(summary, str(server.get("command", "")), [server["config"]] if "config" in server else [], names)
