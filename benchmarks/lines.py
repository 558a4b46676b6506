"""How often is the suggested line exactly the missing one? No time limit; the request is an explicit one.

python -m benchmarks.lines PROJECT --options options.json   lines cut from a project, cursor at a random character
python -m benchmarks.lines TASKS.jsonl.gz --options ...     HumanEval single-line infilling, cursor after the indent
python -m benchmarks.lines ... --infill URL                 llama-server's /infill on 256 + 64 lines, greedy
"""

import argparse
import gzip
import json
import random
import shlex
import tempfile
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.holes import Hole, cut
from benchmarks.lspclient import Client


def typed_part(hole: Hole, rng: random.Random) -> int:
    """A column in the first half of the line's text."""
    size = len(hole.lines[0].lstrip())
    return len(hole.lines[0]) - size + rng.randrange(size // 2)


def rounds(source: str, folder: Path, count: int, seed: int) -> Iterator[tuple[Path, list[tuple[Hole, int]]]]:
    """Workspaces, each with its holes and how much of each missing line is already typed."""
    rng = random.Random(seed)
    if source.endswith(".jsonl.gz"):
        records = map(json.loads, gzip.decompress(Path(source).read_bytes()).splitlines())
        tasks = [task for task in records if task["canonical_solution"].strip()]
        # One task for each problem, so that none shows another's answer.
        by_problem = {task["task_id"].split("/")[2]: task for task in rng.sample(tasks, len(tasks))}
        holes = [
            Hole(
                folder / f"task{name}.py", task["prompt"], [task["canonical_solution"].rstrip()], "\n" + task["suffix"]
            )
            for name, task in list(by_problem.items())[:count]
        ]
        yield folder, [(hole, len(hole.lines[0]) - len(hole.lines[0].lstrip())) for hole in holes]
        return
    while count > 0:
        workspace = folder / str(count) / Path(source).resolve().name
        holes = cut(Path(source), workspace, count=count, lines=1, seed=rng.randrange(10**9))
        if not holes:
            raise SystemExit(f"no code to cut in {source}")
        count -= len(holes)
        yield workspace, [(hole, typed_part(hole, rng)) for hole in holes]


def infill(url: str, hole: Hole, typed: str) -> str:
    typed = typed if typed.strip() else ""  # it does better when it writes the indentation itself
    body = {
        "input_prefix": "\n".join(hole.before.split("\n")[-257:]),
        "input_suffix": "\n".join(hole.after.split("\n")[:65]) + "\n",
        "prompt": typed,
        "n_predict": 48,
        "temperature": 0,
        "stop": ["\n"],
    }
    request = urllib.request.Request(f"{url}/infill", json.dumps(body).encode(), {"Content-Type": "application/json"})
    with urllib.request.urlopen(request, timeout=300) as reply:
        return typed + str(json.load(reply)["content"])


def ask(client: Client, hole: Hole, typed: str) -> str:
    uri = client.open(hole.path, hole.before + typed + hole.after)
    document = client.complete(uri, len(hole.before + typed))
    client.close_document(uri)
    return document[len(hole.before) :].split("\n")[0]


def run(
    source: str, options: Any, *, url: str = "", server: str = "lsp-ai", count: int = 164, seed: int = 1
) -> dict[str, float]:
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for workspace, tasks in rounds(source, Path(folder), count, seed):
            client = None if url else Client(shlex.split(server), workspace, options)
            for hole, column in tasks:
                typed = hole.lines[0][:column]
                line = ask(client, hole, typed) if client else infill(url, hole, typed)
                results.append(line.rstrip() == hole.lines[0])
            if client:
                client.stop()
    return {"lines": len(results), "exact_percent": round(100 * sum(results) / len(results), 1)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source")
    parser.add_argument("--server", default="lsp-ai")
    parser.add_argument("--options", type=Path, help="JSON file of initializationOptions")
    parser.add_argument("--infill")
    parser.add_argument("--count", type=int, default=164)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    if not (args.options or args.infill):
        parser.error("give --options or --infill")

    options = json.loads(args.options.read_text()) if args.options else None
    print(json.dumps(run(args.source, options, url=args.infill, server=args.server, count=args.count, seed=args.seed)))


if __name__ == "__main__":
    main()
