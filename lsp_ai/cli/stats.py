"""`lsp-ai stats`."""

import argparse
import json
import math
from typing import Any

from lsp_ai.accounting import adaptation, stats


def _rows(figures: dict[str, Any]) -> dict[str, str]:
    rows = {name.replace("_", " "): f"{figures[name]:,}" for name in stats.COUNTERS}
    rows["share taken"] = "-" if figures["share_taken"] is None else f"{figures['share_taken']:.0%}"
    rows |= {f"latency {rank}": f"{ms:,.1f} ms" for rank, ms in figures["latency_ms"].items() if ms is not None}
    for kind, sources in figures["tokens"].items():
        rows |= {f"{kind} tokens ({source})": f"{tokens:,}" for source, tokens in sources.items()}
    return rows


def _print_table(models: dict[str, dict[str, Any]]) -> None:
    columns = {name: _rows(figures) for name, figures in models.items()}
    labels = list(dict.fromkeys(label for rows in columns.values() for label in rows))
    table = [["", *columns]]
    for label in labels:
        cells = [rows.get(label, "-") for rows in columns.values()]
        table.append([label, *cells])
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    for label, *cells in table:
        print("  ".join([label.ljust(first), *map(str.rjust, cells, widths)]))


def run(args: argparse.Namespace) -> int:
    if args.reset_adaptation:
        adaptation.reset(adaptation.default_path())
        print("The adaptation to your typing has been reset. The counts are kept.")
        return 0
    models = stats.report(stats.default_path())
    odds = round(math.exp(adaptation.stored(adaptation.default_path())), 2)
    if args.json:
        print(json.dumps({"version": stats.SCHEMA_VERSION, "models": models, "adapted_odds": odds}, indent=2))
        return 0
    if models:
        _print_table(models)
    else:
        print("Nothing has been counted yet.")
    if odds != 1:
        print(f"\nAdapted to your typing: the odds of each suggested word count {odds} times.")
    return 0
