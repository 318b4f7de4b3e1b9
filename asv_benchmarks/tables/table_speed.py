"""Reading a table of vectors, against NumPy's reader, which is told the layout."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from asv_benchmarks.racing import Cells, race
from asv_benchmarks.suite.results import write_table
from fastclust.io.tables import read_vectors


def rows(count: int = 1_000_000) -> Iterator[Cells]:
    """Yield the time for a plain table."""
    with tempfile.TemporaryDirectory() as folder:
        path = write_table(Path(folder) / "table.csv", count)
        yield race(
            f"{count:,} rows of 32",
            lambda: read_vectors(path).vectors,
            {"numpy.loadtxt": lambda: np.loadtxt(path, delimiter=",")},
            agree=np.array_equal,
        )
