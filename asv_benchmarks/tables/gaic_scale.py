"""GAIC beside its peers on large tables, each in its own process, warmed up, on two threads.

Peak memory includes the table. A row that a peer calls noise counts as a group of its own.
"""

import json
from collections.abc import Iterator

from asv_benchmarks.processes import memory, run_python
from asv_benchmarks.racing import Cells, duration

PROGRAM = "import sys; from asv_benchmarks.gaic_peers import main; main(*sys.argv[1:])"
CASES = [
    ("blobs", 100_000, "32", ["GAIC"]),
    ("blobs", 1_000_000, "32", ["GAIC", "PyNNDescent, Leiden"]),
    ("embeddings", 200_000, "768, cosine", ["GAIC", "EVōC"]),
]


def rows(share: float = 1) -> Iterator[Cells]:
    """Measure each case, on a `share` of its rows."""
    for data, full_size, columns, methods in CASES:
        size, ours = round(full_size * share), 0.0
        for method in methods:
            usage = run_python(PROGRAM, method, data, size)
            seconds, cpu_seconds, groups, nmi = json.loads(usage.output.splitlines()[-1])
            ours = ours or seconds
            yield {
                "Generated data": f"{data}, {size:,} × {columns}",
                "Method": method,
                "Time": duration(seconds),
                "Over GAIC's": f"{seconds / ours:.1f}×",
                "CPU time": duration(cpu_seconds),
                "Peak memory": memory(usage.peak_bytes),
                "Groups": f"{groups:,}",
                "NMI": f"{nmi:.4f}",
            }
