"""A row imports only from the rows below it."""

import ast
import json
import subprocess
import sys
from pathlib import Path

import pytest

from docs import generate

ROOT = Path(__file__).parent.parent
ROWS = [
    "__init__",
    "base",
    "text",
    "config hub accounting predictor cleanup",
    "backends context setup suggestions",
    "models",
    "prompting",
    "completion",
    "actions",
    "engine",
    "server",
    "cli",
    "__main__",
]
ROW_OF = {name: number for number, row in enumerate(ROWS) for name in row.split()}
OWNERS = {"pygls": "server/", "lsprotocol": "server/", "httpx": "backends/http", "llama_cpp": "backends/llama_cpp/"}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)


def test_imports_go_one_way():
    for path in (ROOT / "lsp_ai").rglob("*.py"):
        relative = path.relative_to(ROOT / "lsp_ai")
        own = relative.parts[0].removesuffix(".py")
        for package, name, *_ in ([*parts, ""] for parts in imports(path)):
            if package == "lsp_ai" and name not in (own, "__version__", ""):
                assert ROW_OF[name] < ROW_OF[own], f"{relative} imports {name}"
            assert relative.as_posix().startswith(OWNERS.get(package, "")), f"{relative} imports {package}"


@pytest.mark.parametrize("module", ["pydantic", "numpy", "httpx", "llama_cpp", "huggingface_hub"])
def test_initialize_waits_for_no_heavy_import(module):
    script = f"import sys, lsp_ai.cli.serve; sys.exit({module!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_schema_and_the_settings_page_are_current():
    assert json.loads(subprocess.check_output(["lsp-ai", "schema"]))["title"] == "Settings"
    for path, text in generate.files().items():
        assert path.read_text() == text, "run `python -m docs.generate`"
