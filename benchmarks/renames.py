"""Once a name has been changed by hand, do next edits finish the rename, and change nothing else?

  python -m benchmarks.renames PYTHON_PROJECT

The names are local variables with three or more uses, and top-level functions that other files use. Only the file
with the declaration is open at first. Every offer is taken. Python's own parser says which places are the name's.
A change in a comment or a docstring counts neither way.
"""

import argparse
import ast
import json
import random
import re
import shlex
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import psutil

from benchmarks.lspclient import Client, offset_of, position

Place = tuple[Path, int]  # a file, and a line counted from 1

_NEXT_EDIT = "textDocument/copilotInlineEdit"
_MOST_USES = 12
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef, ast.comprehension)
_OTHER_BINDINGS = (ast.Global, ast.Nonlocal, ast.ExceptHandler, ast.alias)
_NAME_FIELDS = ("id", "attr", "arg", "name", "asname", "module", "value")


@dataclass
class Rename:
    name: str
    declared: Place
    uses: Counter[Place]  # with the declaration

    @property
    def new(self) -> str:
        return f"new_{self.name}_2"


def _of_locals(trees: dict[Path, ast.Module]) -> Iterator[Rename]:
    """Only in functions so plain that every use of the spelling is the variable's."""
    for path, tree in trees.items():
        for function in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
            inner = list(ast.walk(function))[1:]
            if any(isinstance(node, _SCOPES + _OTHER_BINDINGS) for node in inner):
                continue
            parameters = {node.arg for node in inner if isinstance(node, ast.arg)}
            uses = defaultdict(list)
            for node in inner:
                if isinstance(node, ast.Name) and node.id not in parameters and len(node.id) > 2:
                    uses[node.id].append(node)
            for name, nodes in uses.items():
                first = min(nodes, key=lambda node: (node.lineno, node.col_offset))
                if isinstance(first.ctx, ast.Store) and 3 <= len(nodes) <= _MOST_USES:
                    yield Rename(name, (path, first.lineno), Counter((path, node.lineno) for node in nodes))


def _of_functions(trees: dict[Path, ast.Module]) -> Iterator[Rename]:
    """Only names that mean one thing in the whole project: never a member, a variable or a string."""
    uses = defaultdict[str, Counter[Place]](Counter)
    declared = defaultdict(list)
    ambiguous = set()
    for path, tree in trees.items():
        for node in ast.walk(tree):
            match node:
                case ast.FunctionDef(name) if node in tree.body:
                    declared[name].append((path, node.lineno))
                    uses[name][path, node.lineno] += 1
                case ast.Name(name, ast.Load()) | ast.alias(name, None):
                    uses[name][path, node.lineno] += 1
                case ast.Name(name) | ast.alias(name) | ast.FunctionDef(name):
                    ambiguous.add(name)
                case ast.Attribute(_, name) | ast.arg(name) | ast.Constant(str(name)):
                    ambiguous.add(name)
    for name, places in declared.items():
        is_shared = len({path for path, _ in uses[name]}) > 1
        if len(places) == 1 and name not in ambiguous and is_shared and uses[name].total() <= _MOST_USES:
            yield Rename(name, places[0], uses[name])


def _names_in(text: str) -> Counter[tuple[int, str]]:
    """Every identifier, and every string but a docstring, by line."""
    tree = ast.parse(text)
    prose = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    names = Counter[tuple[int, str]]()
    for node in ast.walk(tree):
        if hasattr(node, "lineno") and not (isinstance(node, ast.Constant) and id(node) in prose):
            values = (getattr(node, field, None) for field in _NAME_FIELDS)
            names.update((node.lineno, value) for value in values if isinstance(value, str))
    return names


def _carried_out(client: Client, rename: Rename, texts: dict[Path, str]) -> dict[Path, str]:
    """The files that were opened, as the offers leave them."""
    path, line = rename.declared
    uri = client.open(path, texts[path])
    opened = {uri: path}
    line_start = sum(map(len, texts[path].splitlines(keepends=True)[: line - 1]))
    cursor = next(re.compile(rf"\b{rename.name}\b").finditer(texts[path], line_start)).start()
    client.edit(uri, cursor, "", len(rename.name))
    for key in rename.new:
        client.edit(uri, cursor, key)
        cursor += 1
    for _ in range(2 * _MOST_USES):
        params = {"textDocument": {"uri": uri}, "position": position(client.texts[uri], cursor)}
        edits = client.call(_NEXT_EDIT, params)["edits"]
        if not edits:
            break
        uri = edits[0]["textDocument"]["uri"]
        if uri not in opened:
            opened[uri] = Path(url2pathname(urlparse(uri).path))
            client.open(opened[uri], texts[opened[uri]])
        for edit in reversed(edits):
            start, end = (offset_of(client.texts[uri], edit["range"][side]) for side in ("start", "end"))
            client.edit(uri, start, edit["text"], end - start)
            cursor = start + len(edit["text"])
    results = {path: client.texts[uri] for uri, path in opened.items()}
    for uri in opened:
        client.close_document(uri)
    return results


def _outcome(rename: Rename, texts: dict[Path, str], results: dict[Path, str]) -> str:
    changed = Counter[Place]()
    for path, text in results.items():
        try:
            before = _names_in(texts[path])
            after = _names_in(text)
        except SyntaxError:
            return "damaged"
        if {name for _, name in after - before} - {rename.new} or {name for _, name in before - after} - {rename.name}:
            return "damaged"
        changed.update((path, line) for line, _ in (after - before).elements())
    if changed - rename.uses:
        return "damaged"
    return "exact" if changed == rename.uses else "unfinished"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("project", type=Path)
    parser.add_argument("--server", default="lsp-ai")
    parser.add_argument("--count", type=int, default=60, help="most renames of each kind")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        root = Path(shutil.copytree(args.project, Path(folder).resolve() / args.project.name))
        texts = {path: path.read_text(encoding="utf-8") for path in sorted(root.rglob("*.py"))}
        trees = {path: ast.parse(text) for path, text in texts.items()}
        for kind, renames in {"locals": list(_of_locals(trees)), "functions": list(_of_functions(trees))}.items():
            client = Client(shlex.split(args.server), root.parent, {"completion": {"predictor": "only"}})
            figures = Counter(exact=0, unfinished=0, damaged=0)
            try:
                uri = client.open(*next(iter(texts.items())))
                client.wait_for_index()
                client.close_document(uri)
                for rename in random.Random(args.seed).sample(renames, min(args.count, len(renames))):
                    client.wait_for_index()
                    outcome = _outcome(rename, texts, _carried_out(client, rename, texts))
                    figures[outcome] += 1
                    if outcome != "exact":
                        path, line = rename.declared
                        print(f"{outcome}: {rename.name} at {path.relative_to(root)}:{line}")
                memory_mb = round(psutil.Process(client.process.pid).memory_info().rss / 1e6)
            finally:
                client.stop()
            print(json.dumps({"kind": kind, **figures, "server_mb": memory_mb}))


if __name__ == "__main__":
    main()
