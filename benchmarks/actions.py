"""Do the built-in actions and rewrites ever spoil real code?

  python -m benchmarks.actions --model M.gguf rich axios/lib

Each kind is run in turn, at seeded places in Python and JavaScript files. Python itself and `node --check` say
whether the result parses, so the server is not its own judge. A weak model is the harder test.
"""

import argparse
import ast
import json
import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import processes
from benchmarks.lspclient import Client, offset_of, position

FIX = "Fix this diagnostic"
DOCUMENT = "Write the docstring"
OBEY = "Do what this comment says"
COMPLETE = "Complete here"
REWRITE = "rewrite"
_INSTRUCTIONS = ("Use clearer names", "Simplify this", "Add error handling", "Add a comment that explains this")
_LONGEST_FILE_LINES = 250
_PATIENCE_S = 600


class Case(NamedTuple):
    text: str
    start: int  # only the text from here to the end may change
    end: int
    said: str = ""  # the diagnostic or the instruction


def _matches(pattern: str, text: str) -> list[re.Match[str]]:
    return list(re.finditer(pattern, text, re.MULTILINE))


def _misspelt_calls(text: str, _: random.Random) -> Iterator[Case]:
    for line in _matches(r"^ +[\w.]+ = (?:[\w.]+\.)?(\w{5,})\(.*$", text):
        cut = line.start(1) + 2
        name = line[1][:2] + line[1][3:]
        yield Case(text[:cut] + text[cut + 1 :], line.start(), line.end() - 1, f"`{name}` is not defined")


def _definitions(text: str, _: random.Random) -> Iterator[Case]:
    for line in _matches(r'^ *def \w+\(.*:$(?!\n *""")|^function \w+\(.*$', text):
        yield Case(text, line.start(), line.start())


def _comments(text: str, _: random.Random) -> Iterator[Case]:
    for line in _matches(r"^ +(?:#|//) [A-Z]\w+ .*$", text):
        yield Case(text, line.end(), line.end())


def _cut_arguments(text: str, _: random.Random) -> Iterator[Case]:
    for line in _matches(r"^ +[\w.]+ = [\w.]+\((.+)\);?$", text):
        yield Case(text[: line.start(1)] + text[line.end(1) :], line.start(1), line.start(1))


def _blocks(text: str, rng: random.Random) -> Iterator[Case]:
    for block in _matches(r"^( *)(?:def|function|if|for) .*[:{]\n(?:\1 +.*\n){1,8}(?:\1\}\n)?(?!\n*\1 )", text):
        yield Case(text, block.start(), block.end() - 1, rng.choice(_INSTRUCTIONS))


_PLACES: dict[str, Callable[[str, random.Random], Iterator[Case]]] = {
    FIX: _misspelt_calls,
    DOCUMENT: _definitions,
    OBEY: _comments,
    COMPLETE: _cut_arguments,
    REWRITE: _blocks,
}


def _parses(path: Path, text: str) -> bool:
    if path.suffix == ".js":
        check = ["node", "--check", "--input-type=module"]
        return subprocess.run(check, input=text.encode(), capture_output=True).returncode == 0
    try:
        ast.parse(text)
    except SyntaxError:
        return False
    return True


def _applied(text: str, edits: list[dict[str, Any]]) -> str:
    for edit in reversed(edits):
        start = offset_of(text, edit["range"]["start"])
        end = offset_of(text, edit["range"]["end"])
        text = text[:start] + edit["newText"] + text[end:]
    return text


def _outcome(client: Client, uri: str, kind: str, case: Case) -> tuple[str, str]:
    """The new text, and the reason if the reply was refused."""
    span = {"start": position(case.text, case.start), "end": position(case.text, case.end)}
    place = {"textDocument": {"uri": uri}, "range": span}
    if kind == REWRITE:
        reply = client.request("lspAi/rewrite", place | {"instruction": case.said})[1].result(_PATIENCE_S)
        edits = [{"range": span, "newText": reply["result"]["text"]}] if "result" in reply else []
    else:
        diagnostics = [{"range": span, "message": case.said}] if kind == FIX else []
        menu = client.call("textDocument/codeAction", place | {"context": {"diagnostics": diagnostics}})
        (data,) = (action["data"] for action in menu if action["title"] == kind)
        reply = client.request("codeAction/resolve", {"title": kind, "data": data})[1].result(_PATIENCE_S)
        edits = reply["result"]["edit"]["changes"][uri] if "result" in reply else []
    return _applied(case.text, edits), reply["error"]["message"] if "error" in reply else ""


def _keeps_the_rest(kind: str, case: Case, result: str) -> bool:
    start = case.start
    end = case.end
    if kind == DOCUMENT and case.text[start:].lstrip().startswith("def "):  # it goes below the line
        start = end = case.text.index("\n", start)
    head = case.text[:start]
    tail = case.text[end:]
    return len(result) >= len(head + tail) and result.startswith(head) and result.endswith(tail)


def _cases(project: Path, kind: str, rng: random.Random) -> Iterator[tuple[Path, Case]]:
    found = []
    for path in sorted([*project.rglob("*.py"), *project.rglob("*.js")]):
        text = path.read_text(encoding="utf-8")
        if text.count("\n") <= _LONGEST_FILE_LINES:
            found += [(path, case) for case in _PLACES[kind](text, rng)]
    rng.shuffle(found)
    return ((path, case) for path, case in found if _parses(path, case.text))


def run(project: Path, options: Any, count: int, seed: int) -> Iterator[dict[str, Any]]:
    rng = random.Random(seed)
    cases = {kind: _cases(project, kind, rng) for kind in _PLACES}
    with processes.own_model_process():
        client = Client([str(Path(sys.executable).with_name("lsp-ai"))], project, options)
        try:
            for _, kind in zip(range(count), cycle(_PLACES)):
                path, case = next(cases[kind])
                uri = client.open(path, case.text)
                result, refusal = _outcome(client, uri, kind, case)
                client.close_document(uri)
                yield {
                    "kind": kind,
                    "file": str(path.relative_to(project)),
                    "old": case.text[case.start : case.end],
                    "new": result[case.start : len(result) - len(case.text) + case.end],
                    "refusal": refusal,
                    "parses": _parses(path, result),
                    "keeps_the_rest": _keeps_the_rest(kind, case, result),
                }
        finally:
            client.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("projects", type=Path, nargs="+")
    parser.add_argument("--model", type=Path, required=True, help="a GGUF file that can chat")
    parser.add_argument("--count", type=int, default=50, help="runs in each project")
    parser.add_argument("--context", type=int, default=640, help="in tokens; a small one cuts a runaway reply short")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    model = {"type": "llama_cpp", "file_path": str(args.model.absolute()), "n_ctx": args.context}
    options = {
        "models": {"m": model | {"timeout": _PATIENCE_S}},
        "completion": {"model": "m", "automatic": False},
        "chat_model": "m",
        "stats": False,
    }
    score = Counter[str]()
    for project in args.projects:
        for row in run(project.absolute(), options, args.count, args.seed):
            print(json.dumps(row), flush=True)
            score["runs"] += 1
            score[f"refused: {row['kind']}"] += bool(row["refusal"])
            score["stopped parsing"] += not row["parses"]
            score["lost code outside the selection"] += not row["keeps_the_rest"]
    print(json.dumps(score))


if __name__ == "__main__":
    main()
