"""Rewrite settings.schema.json and the reference in settings.md from the pydantic models: python -m docs.generate"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lsp_ai import __version__
from lsp_ai.cli.schema import schema
from lsp_ai.config.models import BUILT_IN, HttpSettings, ModelSettings

HERE = Path(__file__).parent
_VERSIONS = {
    "nvim/lua/lsp-ai/client.lua": "\nlocal VERSION = ",
    "micro/main.lua": "^VERSION = ",
    "micro/repo.json": '"Version": ',
    "vscode/package.json": '\n  "version": ',
    "vscode/package-lock.json": r'"name": "lsp-ai",\s+"version": ',
}
MARK = "<!-- The rest is written by `python -m docs.generate`. -->\n"


def _rows(tables: dict[str, Any], name: str, prefix: str = "", skip: tuple[str, ...] = ()) -> Iterator[str]:
    for key, field in tables[name]["properties"].items():
        inner = next(
            (part["$ref"].rpartition("/")[2] for part in (field, *field.get("anyOf", ())) if "$ref" in part), None
        )
        if key in skip or "description" not in field:
            continue
        default = field.get("default")
        shown = (
            "required"
            if key in tables[name].get("required", ())
            else f"`{json.dumps(default)}`"
            if default not in (None, [], {})
            else ""
        )
        yield f"| `{prefix}{key}` | {shown} | {field['description']} |"
        if inner and name != "Settings" and inner not in ("Parameters", "PostProcess", "GeminiContent", "PostgresML"):
            yield from _rows(tables, inner, f"{prefix}{key}.", ("crawl",) if inner == "VectorStore" else ())


def _with_our_version() -> dict[Path, str]:
    """Each plugin's format wants the version written out."""
    files = {}
    for name, pattern in _VERSIONS.items():
        path = HERE.parent / "editors" / name
        files[path] = re.sub(rf'({pattern}")[^"]+', rf"\g<1>{__version__}", path.read_text(encoding="utf-8"))
    return files


def files() -> dict[Path, str]:
    whole = schema()
    tables = whole["$defs"] | {"Settings": whole}
    shared = tuple(ModelSettings.model_fields)
    http = tuple(HttpSettings.model_fields)
    tables |= {"Model": ModelSettings.model_json_schema(), "Http": HttpSettings.model_json_schema()}
    sections = {
        "Top level": _rows(tables, "Settings", skip=("chat",)),
        "`completion`": _rows(tables, "Completion"),
        "`next_edit`": _rows(tables, "NextEdit"),
        "`parameters`": _rows(tables, "Parameters"),
        "`post_process`": _rows(tables, "PostProcess"),
        "Every model": _rows(tables, "Model"),
        "Every model behind HTTP": _rows(tables, "Http", skip=shared),
        **{
            f'`type = "{kind}"`': _rows(
                tables,
                section.__name__,
                skip=tuple(key for key in http if key == "type" or key not in section.__annotations__),
            )
            for kind, section in BUILT_IN.items()
        },
        "`actions`": _rows(tables, "Action"),
        "`chats`": _rows(tables, "Chat"),
        "`memory`": _rows(tables, "Memory"),
    }
    head = "| Key | Default | Meaning |\n| --- | --- | --- |\n"
    reference = "".join(
        f"\n## {title}\n\n{head}" + "".join(f"{row}\n" for row in rows) for title, rows in sections.items()
    )
    page = HERE / "settings.md"
    return {
        HERE / "settings.schema.json": json.dumps(whole, indent=2) + "\n",
        page: page.read_text().partition(MARK)[0] + MARK + reference,
        **_with_our_version(),
    }


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text, encoding="utf-8")
