"""How the nerve endings of a neuron respond to a photo's local descriptors."""

import math
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust._checks import choice, real_array, require_finite
from fastclust._engine.hamming import nearest_bits
from fastclust._engine.search import nearest_rows
from fastclust.errors import UsageError
from fastclust.threads import thread_count

METRICS = ("euclidean", "hamming")


class Response(NamedTuple):
    """How many endings respond, and each ending's nearest descriptor with its distance."""

    count: int  # type: ignore[assignment]  # It hides tuple.count.
    nearest: NDArray[np.intp]
    distance: NDArray[np.float64]


def ending_response(
    endings: ArrayLike,
    descriptors: ArrayLike,
    alpha: float,
    *,
    metric: str,
    n_jobs: int | None = -1,
) -> Response:
    """Count the endings that lie within `alpha` of a descriptor: OSOM's equations 2 to 4.

    The search is exact, and ties go to the lower index.

    Parameters
    ----------
    endings : array of shape (endings, columns)
    descriptors : array of shape (descriptors, columns)
        With none, every ending has the nearest descriptor -1 at an infinite distance.
    alpha
        An ending responds if its distance is strictly less.
    metric : {"euclidean", "hamming"}
        Euclidean distances are not squared. Hamming distances count bits, which must be packed
        into uint8, as by ``numpy.packbits``.
    n_jobs
        The number of threads; -1 is every core.

    Returns
    -------
    Response
        The `count` of endings that respond and, for every ending, the index of its `nearest`
        descriptor and the `distance` to it.

    Examples
    --------
    >>> endings = np.array([[0b0000], [0b1111], [0b0011]], np.uint8)
    >>> descriptors = np.array([[0b1110], [0b0000]], np.uint8)
    >>> ending_response(endings, descriptors, 2, metric="hamming")
    Response(count=2, nearest=array([1, 0, 1]), distance=array([0., 1., 2.]))
    """
    choice(metric, "metric", METRICS)
    threads = thread_count(n_jobs)
    if not isinstance(alpha, float | int | Real) or math.isnan(alpha) or alpha < 0:
        raise UsageError(f"alpha must be a number, at least 0; got {alpha!r}")
    own, seen = _table(endings, "endings", metric), _table(descriptors, "descriptors", metric)
    if own.shape[1] != seen.shape[1]:
        raise UsageError(f"descriptors has {seen.shape[1]} columns, but endings has {own.shape[1]}")

    if not len(own) or not len(seen):
        require_finite(own, "endings")
        require_finite(seen, "descriptors")
        nearest, distance = np.full(len(own), -1, np.intp), np.full(len(own), np.inf)
    elif metric == "hamming":
        nearest, distance = nearest_bits(own, seen, threads)
    else:
        nearest, distance = nearest_rows(seen, own, 1, threads, ("descriptors", "endings"))
        nearest, distance = nearest.ravel(), distance.ravel()
    return Response(int(np.count_nonzero(distance < alpha)), nearest, distance)


def _table(values: ArrayLike, name: str, metric: str) -> NDArray[Any]:
    table = real_array(values, name, 2)
    if not table.shape[1]:
        raise UsageError(f"{name} must have at least one column; got shape {table.shape}")
    if metric == "hamming" and table.dtype != np.uint8:
        raise UsageError(
            f"{name} must be bits packed into uint8, as by numpy.packbits; got dtype {table.dtype}"
        )
    return table
