"""The competition alone, on generated neurons, in processor time. Each size has its own process."""

import json
import sys
import time
from collections.abc import Iterator, Sequence

import numpy as np

from asv_benchmarks.processes import memory, run_program
from asv_benchmarks.racing import Cells, duration
from asv_benchmarks.suite.scenes import KIND, generated_competition, generated_weights
from fastclust.osom.settings import Settings

SIZES = (10_000, 100_000, 1_000_000)
CHECKED = 64  # Photos whose winners are also found exactly.


def measure(size: int) -> tuple[float, float, float]:
    """Return the seconds a photo, those of the exact search, and the share of its winners found."""
    competition = generated_competition(size)
    (photos,) = generated_weights(Settings.batch_size, np.random.default_rng(2), size // KIND)

    def winners(rows: np.ndarray) -> tuple[float, list[list[int]]]:
        start = time.process_time()
        found = competition.winners(rows, Settings.n_candidates, center=True, n_jobs=1)
        return (time.process_time() - start) / len(rows), found

    winners(photos[:CHECKED])  # Makes the sketches.
    seconds, found = winners(photos)
    competition.use(None)
    exact_seconds, exact = winners(photos[:CHECKED])
    shared = sum(len(set(a) & set(b)) for a, b in zip(found, exact, strict=False))
    return seconds, exact_seconds, shared / sum(map(len, exact))


def rows(sizes: Sequence[int] = SIZES) -> Iterator[Cells]:
    """Measure each size."""
    for size in sizes:
        usage = run_program(sys.executable, "-m", __name__, size)
        seconds, exact_seconds, recall = json.loads(usage.output)
        yield {
            "Neurons": f"{size:,}",
            "Time a photo": duration(seconds),
            "Exact search": duration(exact_seconds),
            "Exact winners found": f"{recall:.1%}",
            "Peak memory": memory(usage.peak_bytes),
        }


if __name__ == "__main__":
    print(json.dumps(measure(int(sys.argv[1]))))
