"""The labelled tables under ``FASTCLUST_DATA/vectors``, and GAIC's accuracy and time on them."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import fastclust
from fastclust import gaic

from . import real_data

Method = Callable[[NDArray[Any], int | None], NDArray[Any]]


class Table(NamedTuple):
    """Rows, and one or more reference labellings, in which 0 is noise."""

    X: NDArray[Any]
    references: NDArray[Any]

    def ari(self, method: Method, k_given: bool) -> float:
        """Return the best adjusted Rand index over the references, without their noise."""
        counts = [int(truth.max()) if k_given else None for truth in self.references]
        found = {count: method(self.X, count) for count in set(counts)}
        return max(
            fastclust.score(truth[truth > 0], found[count][truth > 0]).ari
            for truth, count in zip(self.references, counts, strict=True)
        )


@cache
def tables(suite: str) -> list[Table]:
    """Return the tables of a suite by name, with shuffled rows. Even places are the tuning half."""
    found = []
    for path in sorted(real_data.folder(f"vectors/{suite}").glob("*.npz")):
        with np.load(path) as stored:
            X, labels = stored["X"], stored["labels"].astype(int)
        order = np.random.default_rng(0).permutation(len(X))
        found.append(Table(X[order].astype(np.promote_types(X.dtype, "f4")), labels[:, order]))
    return found


def ours(X: NDArray[Any], count: int | None, seed: int = 0) -> NDArray[Any]:
    """Use the defaults, on one thread."""
    return gaic.cluster(X, count, random_state=seed, n_jobs=1).labels


class VectorSuites:
    params = [["shapes", "real"], [False, True]]
    param_names = ["suite", "k_given"]
    timeout = 300

    def setup(self, suite: str, k_given: bool) -> None:
        self.tables = tables(suite)

    def track_ari(self, suite: str, k_given: bool) -> float:
        return float(np.mean([table.ari(ours, k_given) for table in self.tables]))

    def time_suite(self, suite: str, k_given: bool) -> None:
        for X, references in self.tables:
            ours(X, int(references[0].max()) if k_given else None)
