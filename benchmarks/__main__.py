"""Prints one Markdown table. Give names to run only those: `python -m benchmarks import`."""

import compileall
import sys
import tempfile
from pathlib import Path

import greenroom
from benchmarks import (
    building,
    corpus,
    edge,
    first_answer,
    gateway,
    mcp_gate,
    nodes,
    policy,
    postgres,
    running,
    shadow,
    testing,
)

BENCHMARKS = {
    "start-up": first_answer.start_up,
    "import": first_answer.importing,
    "receive": edge.receiving,
    "postgres": postgres.ingesting,
    "large": first_answer.large_store,
    "decide": policy.deciding,
    "backtest": policy.backtesting,
    "lint": policy.linting,
    "shadow": shadow.reporting,
    "step": running.stepping,
    "wait": running.waiting,
    "nodes": nodes.scaling,
    "test": testing.replaying,
    "gateway": gateway.relaying,
    "mcp": mcp_gate.gating,
    "build": building.building,
    "corpus": corpus.scoring,
}

# Time what a user runs: an installed package has its bytecode.
compileall.compile_dir(Path(greenroom.__file__).parent, quiet=1)
print("| Work | Measured | Floor | Ratio | Target | Met |\n|---|---|---|---|---|---|")
for name in sys.argv[1:] or BENCHMARKS:
    with tempfile.TemporaryDirectory() as folder:
        for figure in BENCHMARKS[name](Path(folder)):
            cells = (
                *figure[:3],
                f"{figure.ratio:.1f}×",
                figure.target,
                "yes" if figure.is_met else "no",
            )
            print(f"| {' | '.join(cells)} |", flush=True)
