"""The layers of the package, as docs/architecture.md lists them."""

import ast
import graphlib
import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

from docs import generate
from lsp_ai.text import parsing
from tests.support.client import Client

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "lsp_ai"
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}
SHARED = ["base", "text", "config", "accounting", "suggestions"]  # any other package may import these
OWNERS = {
    "pygls": "lsp_ai.server.",
    "lsprotocol": "lsp_ai.server.",
    "httpx": ("lsp_ai.backends.http", "lsp_ai.backends.llama_cpp.worker.launch"),
    "llama_cpp": "lsp_ai.backends.llama_cpp.worker.",
}


def imports(module):
    """Those inside functions and those for the type checker too."""
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            yield from (
                name if (name := f"{node.module}.{alias.name}") in MODULES else node.module for alias in node.names
            )


def may_import():
    """By package, from the table in docs/architecture.md."""
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    table = page.partition("| Under `lsp_ai/` |")[2].partition("\n\n")[0]
    allowed = {"__main__": {"cli"}}
    for row in table.splitlines()[2:]:
        _, packages, _, others, _ = row.split("|")
        for package in re.findall(r"`(\w+)", packages):
            shared = [] if package in SHARED else SHARED
            allowed[package] = {package, *shared, *re.findall(r"`(\w+)", others)}
    return allowed


def test_a_package_imports_only_what_the_layout_allows():
    allowed = may_import()
    pairs = [(module, other) for module in MODULES for other in imports(module) if other.startswith("lsp_ai.")]
    assert [
        (module, other) for module, other in pairs if other.split(".")[1] not in allowed[module.split(".")[1]]
    ] == []


def test_there_is_no_import_circle_and_no_loose_module():
    graphlib.TopologicalSorter({module: set(imports(module)) for module in MODULES}).prepare()
    assert {path.stem for path in PACKAGE.glob("*.py")} == {"__init__", "__main__", "engine"}


def test_each_library_stays_in_its_place_and_is_declared():
    used = {(module, other.split(".")[0]) for module in MODULES for other in imports(module)}
    assert [(module, name) for module, name in used if not module.startswith(OWNERS.get(name, ""))] == []
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    required = [*project["dependencies"], *project["optional-dependencies"]["local"]]
    declared = [re.match(r"[\w-]+", line)[0] for line in required]
    libraries = {name for _, name in used} - sys.stdlib_module_names - {"lsp_ai"}
    by_name = {"xllamacpp", *(package for package, _ in parsing._GRAMMARS.values())}
    assert libraries | by_name == {
        name.removesuffix("-python" * ("llama" in name)).replace("-", "_") for name in declared
    }


def test_no_pattern_repeats_a_group_possessively():
    """Before 3.11.5, Python matches that wrongly, and Debian 12 has 3.11.2. An atomic group does the same."""
    possessive = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[\d,]+\}+)\+")
    assert [name for name, path in MODULES.items() if possessive.search(path.read_text(encoding="utf-8"))] == []


def test_the_tests_mirror_the_package():
    ours, theirs = ({path.parent.name for path in (ROOT / name).glob("*/__init__.py")} for name in ("lsp_ai", "tests"))
    assert theirs - {"editors", "support"} == ours - {"suggestions"}  # it holds only values


def test_initialize_is_answered_before_any_heavy_import(tmp_path, user_settings):
    """Each of them ends the server the moment that it is imported."""
    user_settings({"completion": {"inlay_hints": True}})
    for name in ("pydantic", "numpy", "httpx", "llama_cpp", "xllamacpp", "huggingface_hub"):
        (tmp_path / f"{name}.py").write_text("import os; os._exit(7)")
    client = Client(tmp_path, initialize=False, command=[sys.executable, "-m", "lsp_ai"])
    reply = client.request("initialize", {"capabilities": {}})
    assert client.process.wait(60) == 7
    client.close()
    assert reply.result(0)["result"]["capabilities"]["inlayHintProvider"]


def test_the_schema_and_the_settings_page_are_current():
    assert json.loads(subprocess.check_output(["lsp-ai", "schema"]))["title"] == "Settings"
    for path, text in generate.files().items():
        assert path.read_text() == text, "run `python -m docs.generate`"
