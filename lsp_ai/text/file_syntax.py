"""Whether a word without quotes is a value in a file, or a name. Masking depends on it."""

import re
from pathlib import PurePath

from lsp_ai.base.secrets.labels import Syntax
from lsp_ai.text.languages import COMMENT_SIGNS, language_of

_SETTINGS_LANGUAGES = frozenset(
    [
        "yaml",
        "shell",
        "fish",
        "dockerfile",
        "make",
        "ini",
        "dosini",
        "conf",
        "config",
        "cfg",
        "properties",
        "jproperties",
        "dotenv",
        "env",
        "systemd",
        "nginx",
        "dockercompose",
        "bat",
        "dosbatch",
        "gitconfig",
        "git-config",
        "ansible",
        "helm",
        "http",
    ]
)
_SETTINGS_NAME = re.compile(
    r"\.(?:ya?ml|ini|cfg|cnf|conf|config|properties|env|service|sh|bash|zsh|fish|bat|cmd|mk|http|nmconnection)(?:\.|$)"
    r"|^(?:dockerfile|containerfile|makefile|procfile|crontab|justfile|caddyfile|config)\b"
    r"|^\.\w+(?:rc|profile|env|config)$|^\.profile$",
    re.IGNORECASE,
)
_OTHER_CODE = frozenset({"json", "html", "xml", "css", "ocaml", "terraform", "hcl"})


def syntax_of(name: str, language: str = "") -> Syntax:
    """`name` is the file's path or label, and `language` what the editor calls it, if it is open."""
    path = PurePath(name)
    language = language or language_of("", path)
    if language in _SETTINGS_LANGUAGES:
        return "settings"
    if language in COMMENT_SIGNS or language in _OTHER_CODE or path.suffix == ".tf":
        return "code"
    return "settings" if _SETTINGS_NAME.search(path.name) else "text"
