"""How the documents command grows, on all cores."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from asv_benchmarks.processes import memory, run_fastclust
from asv_benchmarks.racing import Cells, duration
from asv_benchmarks.suite import real_data, tasks
from fastclust import score
from fastclust.io.results import read_clusters
from fastclust.threads import map_threads

TRIM = 40  # The most pixels cut from each edge of a scan.


def write_scans(folder: Path, total: int) -> dict[Path, str]:
    """Write the real scans of six scripts over and over, each copy trimmed in its own way."""
    truth = real_data.labelled("scans/script")

    def write_copies(start: int) -> dict[Path, str]:
        source, rng = list(truth)[start], np.random.default_rng(start)
        page, written = Image.open(source).convert("L"), {}
        for number in range(start, total, len(truth)):
            box = np.array([0, 0, *page.size]) + rng.integers(TRIM, size=4) * [1, 1, -1, -1]
            page.crop(tuple(box)).save(folder / f"{number}.jpg", quality=60)
            written[folder / f"{number}.jpg"] = truth[source]
        return written

    batches = map_threads(write_copies, range(len(truth)), -1)
    return {path: label for batch in batches for path, label in batch.items()}


def rows() -> Iterator[Cells]:
    """Yield texts and scans at two or three sizes each."""
    for kind, write, sizes, options in [
        ("texts", tasks.write_all_languages, (1000, 10_000, 100_000), []),
        ("scans", write_scans, (1000, 10_000), ["-k", 6]),
    ]:
        for size in sizes:
            with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as output:
                truth = write(Path(folder), size)
                os.sync()
                usage = run_fastclust("documents", folder, *options, "-q", "-o", output)
                found = read_clusters(output)
                disk = sum(path.stat().st_size for path in Path(output).iterdir())
            scores = score([truth[Path(row.name)] for row in found], [row.cluster for row in found])
            yield {
                "Input": " ".join(map(str, [f"{size:,} {kind}", *options])),
                "Time": duration(usage.seconds),
                "Time a file": duration(usage.seconds / size),
                "Peak memory": memory(usage.peak_bytes),
                "Disk a file": memory(disk / size),
                "NMI": f"{scores.nmi:.3f}",
            }
