"""`lsp-ai stats`."""

import argparse
import json
from typing import Any

from lsp_ai.accounting import stats


def _rows(figures: dict[str, Any]) -> dict[str, str]:
    rows = {name.replace("_", " "): f"{figures[name]:,}" for name in stats.COUNTERS}
    rows |= {f"latency {rank}": f"{ms:,.1f} ms" for rank, ms in figures["latency_ms"].items() if ms is not None}
    for kind, sources in figures["tokens"].items():
        rows |= {f"{kind} tokens ({source})": f"{tokens:,}" for source, tokens in sources.items()}
    return rows


def run(args: argparse.Namespace) -> int:
    models = stats.report(stats.default_path())
    if args.json:
        print(json.dumps({"version": stats.SCHEMA_VERSION, "models": models}, indent=2))
    elif not models:
        print("Nothing has been counted yet.")
    else:
        columns = {name: _rows(figures) for name, figures in models.items()}
        labels = list(dict.fromkeys(label for rows in columns.values() for label in rows))
        table = [["", *columns]]
        for label in labels:
            cells = [rows.get(label, "-") for rows in columns.values()]
            table.append([label, *cells])
        first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
        for label, *cells in table:
            print("  ".join([label.ljust(first), *map(str.rjust, cells, widths)]))
    return 0
