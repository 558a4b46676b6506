"""Draw docs/performance.svg from the results of a run: python -m benchmarks.plot RESULTS.json OUT.svg"""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt

TOOLS = ("lsp-ai", "llama.vim tuned", "llama.vim as shipped")
PANELS = (
    ("Fresh answer, p50 (ms)", "latency", "fresh_p50_ms"),
    ("Fresh answer, p95 (ms)", "latency", "fresh_p95_ms"),
    ("CPU for the same typing (s)", "keys", "cpu_s"),
)


def main(source: str, target: str) -> None:
    results = json.loads(Path(source).read_text())
    plt.rcParams["svg.fonttype"] = "none"
    figure, axes = plt.subplots(1, len(PANELS), figsize=(10, 2.2), sharey=True, layout="constrained")
    for axis, (title, figure_name, key) in zip(axes, PANELS, strict=True):
        tools = [tool for tool in TOOLS if tool in results[figure_name]]
        values = [results[figure_name][tool][key] for tool in tools]
        axis.bar_label(axis.barh(tools, values, color=["#1f6feb", "#8b949e", "#8b949e"]), padding=3)
        axis.set(title=title, xticks=[], xlim=(0, 1.2 * max(values)))
        axis.spines[["top", "right", "bottom"]].set_visible(False)
    axes[0].invert_yaxis()
    figure.savefig(target, metadata={"Date": None})


if __name__ == "__main__":
    main(*sys.argv[1:])
