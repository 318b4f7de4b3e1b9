"""Haralick's texture features: of an image, of its regions, or around each pixel."""

from collections.abc import Iterable
from itertools import pairwise, product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust._checks import choice, integer, real_array, require_memory
from fastclust._engine.texture_checks import (
    MAX_LEVELS,
    checked_levels,
    checked_mask,
    checked_offsets,
    same_shape,
)
from fastclust._ext import haralick as matrices
from fastclust._ext import texture_map as windows
from fastclust.errors import UsageError
from fastclust.kernels.cooccurrence import glcm
from fastclust.threads import map_threads, spans

HARALICK_FEATURES = (
    "ASM",
    "contrast",
    "correlation",
    "variance",
    "homogeneity",
    "sum_average",
    "sum_variance",
    "sum_entropy",
    "entropy",
    "difference_variance",
    "difference_entropy",
    "information_correlation_1",
    "information_correlation_2",
)
"""The names of Haralick's 13 features, in his order."""

TEXTURE_FEATURES = (*HARALICK_FEATURES, "dissimilarity", "energy", "mean", "std")
"""Every name that ``features=`` takes: Haralick's, and the rest of scikit-image's."""

MAX_WINDOW = 1001  # The sums of a larger window could overflow.
BAND_ROWS = 64  # The most rows of a map that a thread takes at a time,
BAND_STEPS = 1 << 26  # and the most pairs that may enter its windows, so that Ctrl-C is heard.
REGION_STEPS = 1 << 20  # Pixels and histogram bins in one thread's batch of regions.
_HARALICK_CODES = bytes(range(len(HARALICK_FEATURES)))


def haralick(
    image: ArrayLike,
    offsets: ArrayLike,
    levels: int,
    *,
    mask: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    features: str | Iterable[str] = HARALICK_FEATURES,
    n_jobs: int | None = -1,
) -> NDArray[np.float64]:
    """Measure texture from the symmetric co-occurrence matrix of each offset.

    Gray levels count from 0 and logarithms are natural. ``sum_variance`` is the variance of
    ``i + j``, and ``difference_variance`` that of ``|i - j|``. A flat image has ``correlation`` 1
    and both information measures 0. Where an offset pairs no pixels, every feature is 0 except
    ``correlation``, which is 1.

    Parameters
    ----------
    image, offsets, levels, mask, n_jobs
        As for `glcm`.
    labels : array_like of int, optional
        A label image, in which 0 is background. Each region is measured as if it were the mask.
    features : str or sequence of str, default `HARALICK_FEATURES`
        Names from `TEXTURE_FEATURES`, which has every property of scikit-image's ``graycoprops``.

    Returns
    -------
    ndarray of shape (n_offsets, n_features)
        With `labels`, one such table for each label above 0 that occurs, in ascending order.

    Examples
    --------
    >>> stripes = [[0, 3, 0, 3], [0, 3, 0, 3]]
    >>> haralick(stripes, [(0, 1), (1, 0)], 4, features=["contrast", "correlation"])
    array([[ 9., -1.],
           [ 0.,  1.]])
    >>> dict(zip(HARALICK_FEATURES, haralick(stripes, [(0, 1)], 4)[0].tolist()))["ASM"]
    0.5
    >>> haralick(stripes, [(1, 0)], 4, labels=[[1, 7, 1, 0], [1, 7, 1, 0]], features="mean").ravel()
    array([0., 3.])
    """
    codes = _feature_codes(features)
    if labels is not None:
        return _of_regions(image, offsets, levels, mask, labels, codes, n_jobs)
    counts = glcm(image, offsets, levels, mask=mask, n_jobs=n_jobs)
    out = np.empty((len(counts), len(codes)))
    matrices.of_matrices(counts, codes, np.zeros(4 * counts.shape[1], np.int64), out)
    return out


def texture_map(
    image: ArrayLike,
    offsets: ArrayLike,
    levels: int,
    *,
    window: int,
    features: str | Iterable[str] = HARALICK_FEATURES,
    n_jobs: int | None = -1,
) -> NDArray[np.float64]:
    """Measure texture in the square around every pixel.

    Each pixel gets ``haralick(square, ...).mean(axis=0)``, the mean over the offsets. At the edge
    of the image the square is cut off, not padded.

    Parameters
    ----------
    image, offsets, levels, n_jobs
        As for `glcm`, in two dimensions.
    window : int
        The side of the square: odd, longer than every step of the offsets, and at most 1,001.
    features : str or sequence of str, default `HARALICK_FEATURES`
        As for `haralick`. The entropies, information measures, ``ASM`` and ``energy`` take time in
        proportion to `window`; the others hardly depend on it.

    Returns
    -------
    ndarray of shape (rows, columns, n_features)

    Examples
    --------
    >>> texture_map([[0, 0, 0, 2, 0]], [(0, 1)], 4, window=3, features="contrast")[..., 0]
    array([[0., 0., 2., 4., 4.]])
    """
    values = real_array(image, "image", 2)
    steps = checked_offsets(offsets, 2).tolist()
    levels = integer(levels, "levels", 1, MAX_LEVELS)
    window = integer(window, "window", 1, MAX_WINDOW)
    if window % 2 == 0:
        raise UsageError(f"window must be odd, so that it has a center; got {window}")
    for step in steps:
        if max(map(abs, step)) >= window:
            raise UsageError(f"the offset {tuple(step)} does not fit in a window of {window}")
    codes = _feature_codes(features)
    rows, columns = values.shape
    require_memory(8 * values.size * len(codes), f"a map of {rows} × {columns} × {len(codes)}")
    gray = np.ascontiguousarray(checked_levels(values, levels, None))

    height, width = min(window, 2 * rows), min(window, 2 * columns)
    gains = windows.tabulate_gains(2 * height * width)
    out = np.zeros((rows, columns, len(codes)))

    def fill(band: tuple[int, int]) -> None:
        for step in steps:
            windows.add_offset(
                gray, levels, step[0], step[1], window // 2, gains, codes, 1 / len(steps), band[0],
                out[slice(*band)],
            )  # fmt: skip

    if out.size:
        band_rows = min(max(BAND_STEPS // (len(steps) * columns * height), 1), BAND_ROWS)
        map_threads(fill, spans(rows, band_rows), n_jobs)
    return out


def _feature_codes(features: str | Iterable[str]) -> bytes:
    if features is HARALICK_FEATURES:
        return _HARALICK_CODES
    single = isinstance(features, str) or not isinstance(features, Iterable)
    names = [
        choice(name, "a feature", TEXTURE_FEATURES) for name in ([features] if single else features)
    ]
    if not names:
        raise UsageError("features must name at least one feature; got none")
    return bytes(map(TEXTURE_FEATURES.index, names))


def _of_regions(
    image: ArrayLike,
    offsets: ArrayLike,
    levels: int,
    mask: ArrayLike | None,
    labels: ArrayLike,
    codes: bytes,
    n_jobs: int | None,
) -> NDArray[np.float64]:
    values = real_array(image, "image", 2, 3)
    steps = checked_offsets(offsets, values.ndim)
    levels = integer(levels, "levels", 1, MAX_LEVELS)
    names = same_shape(labels, "labels", values.shape)
    if names.dtype.kind == "f":
        raise UsageError(f"labels must be integers; got dtype {names.dtype}")
    if not names.size:
        return np.empty((0, len(steps), len(codes)))
    integer(int(names.min()), "a label", 0)
    inside = names > 0
    if (allowed := checked_mask(mask, values.shape)) is not None:
        inside &= allowed
    gray = checked_levels(values, levels, inside).ravel()
    regions, runs, first_runs = _find_runs(names, inside)
    out = np.empty((len(first_runs) - 1, len(steps), len(codes)))

    def measure(batch: tuple[tuple[int, int], int]) -> None:
        (start, stop), k = batch
        matrices.of_regions(
            gray, regions, values.shape, steps[k], runs, first_runs[start : stop + 1], codes,
            np.zeros(4 * levels, np.int64), np.zeros(levels**2, np.int64),
            np.empty(levels**2 + 1, np.uint32), out[start:stop, k],
        )  # fmt: skip

    pixels_before = np.append(0, np.cumsum(runs[:, 2] - runs[:, 1]))[first_runs[:-1]]
    work_before = pixels_before + 4 * levels * np.arange(len(out))
    starts = np.unique(work_before // REGION_STEPS, return_index=True)[1]
    map_threads(measure, product(pairwise([*starts, len(out)]), range(len(steps))), n_jobs)
    return out


def _find_runs(
    labels: NDArray[Any], inside: NDArray[np.bool_]
) -> tuple[NDArray[np.uint32], NDArray[np.int64], NDArray[np.int64]]:
    """Cut a label image into runs: stretches of one line that lie inside one region.

    Returns each pixel's region, counted from 1; the runs as ``(line, start, stop)``, sorted by
    region; and where each region's runs begin, followed by their number.
    """
    width = labels.shape[-1]
    labels, inside = labels.ravel(), inside.ravel()
    begins = np.ones(labels.size, bool)
    begins[1:] = (labels[1:] != labels[:-1]) | (inside[1:] != inside[:-1])
    begins[::width] = True
    starts = np.flatnonzero(begins)
    lengths = np.diff(starts, append=labels.size)

    names, numbers = np.unique(np.append(labels[starts], labels.dtype.type(0)), return_inverse=True)
    numbers = (numbers[:-1] * inside[starts]).astype(np.uint32)
    order = np.argsort(numbers, kind="stable")[np.count_nonzero(numbers == 0) :]
    lines, columns = np.divmod(starts[order], width)
    runs = np.stack([lines, columns, columns + lengths[order]], axis=1)
    first_runs = np.searchsorted(numbers[order], np.arange(1, len(names) + 1))
    return np.repeat(numbers, lengths), runs, first_runs
