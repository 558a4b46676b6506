"""How many generated secrets are masked, and how many lines of ordinary code are touched?

python -m benchmarks.masking [--seed N] [PROJECT ...]
"""

import argparse
import base64
import json
import random
import string
import time
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.secret_spellings import KEYS, PASSWORDS
from lsp_ai.base.masking import blot
from lsp_ai.privacy.secret_files import is_secret
from lsp_ai.text.file_syntax import syntax_of

_WORDS = [
    "amber",
    "basil",
    "cobalt",
    "dune",
    "ember",
    "fjord",
    "garnet",
    "harbor",
    "indigo",
    "juniper",
    "kestrel",
    "lagoon",
    "marble",
    "nectar",
    "orchid",
]
_ALPHANUMERIC = string.ascii_letters + string.digits
_LEAKED_CHARS = 5  # in a row

Maker = Callable[[random.Random], str]


def _chars(rng: random.Random, alphabet: str, fewest: int, most: int) -> str:
    return "".join(rng.choices(alphabet, k=rng.randint(fewest, most)))


PASSWORD_KINDS: dict[str, Maker] = {
    "generated": lambda rng: _chars(rng, _ALPHANUMERIC, 12, 24),
    "generated with signs": lambda rng: rng.choice(_ALPHANUMERIC) + _chars(rng, _ALPHANUMERIC + "!@%^*_+-", 11, 19),
    "word and digits": lambda rng: rng.choice(_WORDS).title() + _chars(rng, string.digits, 2, 4) + "!",
    "letters only": lambda rng: "".join(rng.sample(_WORDS, 2)),
    "passphrase": lambda rng: "-".join(rng.sample(_WORDS, 4)),
}
KEY_KINDS: dict[str, Maker] = {
    "hexadecimal": lambda rng: rng.randbytes(rng.choice((16, 20, 32))).hex(),
    "base64": lambda rng: base64.b64encode(rng.randbytes(rng.choice((20, 32)))).decode(),
    "uuid": lambda rng: str(uuid.UUID(bytes=rng.randbytes(16), version=4)),
    "alphanumeric": lambda rng: _chars(rng, _ALPHANUMERIC, 20, 40),
}


class Sample(NamedTuple):
    file: str
    text: str
    secret: str

    def leaks_into(self, text: str) -> bool:
        around = self.text.replace(self.secret, "\0")
        runs = (self.secret[start : start + _LEAKED_CHARS] for start in range(len(self.secret) - _LEAKED_CHARS + 1))
        return any(run in text and run not in around for run in runs)


def samples(seed: int) -> Iterator[Sample]:
    """Each spelling with each kind of secret."""
    rng = random.Random(seed)
    for spellings, kinds in ((PASSWORDS, PASSWORD_KINDS), (KEYS, KEY_KINDS)):
        for file, templates in spellings.items():
            for template in templates:
                for make in kinds.values():
                    secret = make(rng)
                    yield Sample(file, template.replace("§", secret), secret)


def missed(seed: int) -> list[Sample]:
    return [each for each in samples(seed) if each.leaks_into(blot(each.text, syntax_of(each.file)))]


def touched(project: Path) -> tuple[list[str], int]:
    """The lines that masking changes, and the number of all lines. Every text file that may be sent counts."""
    changed = []
    total = 0
    for path in sorted(project.rglob("*")):
        is_sent = path.is_file() and ".git" not in path.parts and not is_secret(path)
        data = path.read_bytes() if is_sent else b"\0"
        if b"\0" not in data:
            lines = data.decode(errors="replace").splitlines()
            blotted = blot("\n".join(lines), syntax_of(path.name)).split("\n")
            changed += [f"{path.name}: {line[:200]}" for line, new in zip(lines, blotted, strict=False) if line != new]
            total += len(lines)
    return changed, total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="list each miss, and each touched line")
    args = parser.parse_args()

    everything = list(samples(args.seed))
    misses = missed(args.seed)
    details = [f"{each.file}: {each.text!r}" for each in misses]
    report: dict[str, Any] = {
        "secrets": len(everything),
        "file_types": len({Path(each.file).suffix or each.file for each in everything}),
        "masked_percent": round(100 - 100 * len(misses) / len(everything), 1),
    }
    for project in args.projects:
        began = time.perf_counter()
        changed, total = touched(project)
        report[project.name] = {
            "lines": total,
            "touched": len(changed),
            "touched_percent": round(100 * len(changed) / total, 3),
            "microseconds_a_line": round(1e6 * (time.perf_counter() - began) / total, 1),
        }
        details += changed
    print("\n".join([*(details if args.verbose else ()), json.dumps(report, indent=1)]))


if __name__ == "__main__":
    main()
