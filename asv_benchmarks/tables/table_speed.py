"""Reading a table of vectors on one thread, against NumPy's reader, which is told the layout."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from asv_benchmarks.racing import Cells, race
from asv_benchmarks.suite.reading import write_table
from fastclust.io.tables import read_vectors

SHAPES = ((1_000_000, 32), (20_000, 768), (1_000_000, 2))


def rows(shapes: tuple[tuple[int, int], ...] = SHAPES) -> Iterator[Cells]:
    """Yield the time for plain tables."""
    with tempfile.TemporaryDirectory() as folder:
        for count, columns in shapes:
            path = write_table(Path(folder) / "table.csv", count, columns)
            yield race(
                f"{count:,} rows of {columns}",
                partial(read_vectors, path, n_jobs=1),
                {"numpy.loadtxt": partial(np.loadtxt, path, delimiter=",")},
                agree=lambda table, vectors: np.array_equal(table.vectors, vectors),
            )
