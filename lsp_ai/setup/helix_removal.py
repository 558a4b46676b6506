"""Take lsp-ai out of a `languages.toml`, and leave every other byte."""

import contextlib
import copy
import re
import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from lsp_ai.setup import toml_text
from lsp_ai.setup.user_file import only_adds

NAME = "lsp-ai"
Table = dict[str, Any]

_ITEM = r"""(?:["']lsp-ai["']|\{ *name *= *["']lsp-ai["'] *\})"""
_WAYS_OUT = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        rf"^[ \t]*{_ITEM},?[ \t]*\n",
        rf", *{_ITEM}",
        rf"{_ITEM}, *",
        _ITEM,
        r"""(?:^\n)?^[ \t]*\[\[language\.language-servers\]\]\n[ \t]*name *= *["']lsp-ai["']\n""",
        r"^[ \t]*language-servers *= *\[.*\]\n",
        r"^[ \t]*language-servers *= *\[.*\]\n\n",
    )
]
_COMMAND = re.compile(r"^[ \t]*command *=.*\n", re.MULTILINE)


def name_of(server: Any) -> Any:
    return server.get("name") if isinstance(server, dict) else server


def wanted(config: Table, original: Table | None, is_default: Callable[[str, list[Any]], bool]) -> Table:
    """What the file should mean. `original` is what it meant before we came, if that is known."""
    config = copy.deepcopy(config)
    before = {each.get("name"): each for each in (original or {}).get("language", ())}
    for language in list(config.get("language", ())):
        name = language.get("name")
        servers = language.get("language-servers", [])
        if NAME not in map(name_of, servers):
            continue
        language["language-servers"] = [each for each in servers if name_of(each) != NAME]
        if "language-servers" not in before.get(name, {}) and is_default(name, language["language-servers"]):
            del language["language-servers"]
        if list(language) == ["name"] and name not in before:
            config["language"].remove(language)
    servers = config.get("language-server", {})
    if list(servers.get(NAME, ())) == ["command"]:  # with settings of the user's in it, Helix needs the command too
        del servers[NAME]
    elif "command" not in (original or {}).get("language-server", {}).get(NAME, ["command"]):
        servers.get(NAME, {}).pop("command", None)
    return {key: config[key] for key in config if key in (original or {})} | _without_empty_tables(config)


def _without_empty_tables(config: Table) -> Table:
    return {key: value for key, value in config.items() if value or key not in ("language", "language-server")}


def _means(text: str, config: Table) -> bool:
    with contextlib.suppress(tomllib.TOMLDecodeError):
        return _without_empty_tables(tomllib.loads(text, parse_float=str)) == _without_empty_tables(config)
    return False


def _piece_without_us(piece: str, config: Table, original: str) -> str:
    """One table, with its own tables."""
    own = tomllib.loads(piece, parse_float=str)
    if not piece.lstrip().startswith("["):
        return piece
    if own.get("language-server", {}).keys() == {NAME}:
        kept = config.get("language-server", {}).get(NAME, {})
        gone = own["language-server"][NAME].keys() - kept.keys()
        if gone == own["language-server"][NAME].keys():
            return "".join(_comment_lines(piece))
        return _COMMAND.sub("", piece, count=1) if gone else piece
    languages = own.get("language")
    if not isinstance(languages, list) or len(languages) != 1:
        return piece
    kept = [each for each in config.get("language", ()) if each.get("name") == languages[0].get("name")]
    if not kept:
        return "".join(_comment_lines(piece))
    kept = [{key: each[key] for key in each if key in languages[0]} for each in kept]  # a table may stand further down
    tries = (way.sub("", piece, count=1) for way in _WAYS_OUT)
    right = [each for each in (piece, *tries) if any(_means(each, {"language": [one]}) for one in kept)]
    return max(right, key=lambda each: each.rstrip("\n") in original, default=piece)


def _comment_lines(piece: str) -> Iterator[str]:
    """We write none, so they are the user's."""
    return (f"{comment}\n" for comment in toml_text.comments(piece).elements())


def _by_pieces(text: str, config: Table, original: str) -> str:
    """The blank line that we put before a table goes with it."""
    result = ""
    for piece in toml_text.sections(text, "language"):
        rest = _piece_without_us(piece, config, original) if piece.strip() else piece
        if piece and not rest:
            result = result.removesuffix("\n") if result.endswith("\n\n") or result == "\n" else result
        result += rest
    return result


def _by_tomlkit(text: str, config: Table) -> str:
    """For inline tables and dotted keys."""
    document: Any = tomlkit.parse(text)
    kept = {each.get("name"): each for each in config.get("language", ())}
    languages = document.get("language", [])
    for index, language in reversed(list(enumerate(languages))):
        servers = language.get("language-servers", [])
        if language.get("name") not in kept:
            del languages[index]
        elif "language-servers" in kept[language.get("name")]:
            for at in reversed([at for at, each in enumerate(servers) if name_of(each) == NAME]):
                del servers[at]
        else:
            language.pop("language-servers", None)
    if "language" in document and "language" not in config:
        del document["language"]
    if NAME not in config.get("language-server", ()):
        document.get("language-server", {}).pop(NAME, None)
    elif "command" not in config["language-server"][NAME]:
        document["language-server"][NAME].pop("command", None)
    return tomlkit.dumps(document)


def without_us(text: str, config: Table, original: str) -> str | None:
    """The first way that means just what it should, and moves nothing. It leans to the `original` text."""
    for way in (partial(_by_pieces, original=original), _by_tomlkit):
        with contextlib.suppress(TOMLKitError, ValueError, TypeError, KeyError):
            result = way(text, config)
            keeps_comments = toml_text.comments(result) == toml_text.comments(text)
            if _means(result, config) and keeps_comments and only_adds(result, text):
                return result
    return None
