"""What do another server's members add? python -m benchmarks.members PROJECT --other 'ty server'

Lines are cut out of the project and retyped, with the predictor alone and no typos.
"""

import argparse
import re
import shlex
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.holes import Hole, cut
from benchmarks.lspclient import Client, accepted
from benchmarks.relay import RelayingClient
from lsp_ai.completion.worth import least_part

_OPTIONS = {"completion": {"predictor": "only"}, "stats": False}
_AFTER_A_DOT_S = 0.15  # as long as a key takes


def _retype(client: Client, hole: Hole, score: Counter[str]) -> None:
    uri = client.open(hole.path, hole.text)
    cursor = len(hole.before)
    for line in hole.lines:
        rest = line.lstrip()
        typed = "\n" * (cursor > len(hole.before)) + line.removesuffix(rest)
        score["characters"] += len(rest)
        while True:
            client.edit(uri, cursor, typed)
            cursor += len(typed)
            if not rest:
                break
            text = client.texts[uri]
            result = client.call("textDocument/inlineCompletion", client.at(uri, cursor, invoked=False))
            shown = accepted(text, cursor, result)[cursor:].removesuffix(text[cursor:])
            if re.search(r"\.\w*$", typed):
                time.sleep(_AFTER_A_DOT_S)
            typed = next((part for part in (shown, least_part(shown)) if part and rest.startswith(part)), rest[0])
            rest = rest[len(typed) :]
            score["keys"] += 1
    client.close_document(uri)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("project", type=Path)
    parser.add_argument("--other", type=shlex.split, required=True, help="the command of a language server")
    parser.add_argument("--holes", type=int, default=60)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        holes = cut(args.project, root / args.project.name, count=args.holes, lines=3, seed=0)
        for name, other in {"alone": None, "with members": args.other}.items():
            client = RelayingClient(["lsp-ai"], root, _OPTIONS, other) if other else Client(["lsp-ai"], root, _OPTIONS)
            score = Counter[str]()
            client.wait_for_index()
            for hole in holes:
                _retype(client, hole, score)
            client.stop()
            print(f"{name}: {1 - score['keys'] / score['characters']:.1%} of {score['characters']} keys saved")


if __name__ == "__main__":
    main()
