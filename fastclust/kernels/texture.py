"""Haralick's texture features: of an image, of its regions, or around each pixel."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust._checks import choice, integer, real_array, require_memory
from fastclust._engine.cooccurrence import count_pairs
from fastclust._engine.regions import find_regions, measure_regions, split_slices
from fastclust._engine.texture_checks import (
    MAX_LEVELS,
    bounding_box,
    checked_levels,
    checked_mask,
    checked_offsets,
    same_shape,
)
from fastclust._ext import haralick as matrices
from fastclust._ext import texture_map as windows
from fastclust.errors import UsageError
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
"""Haralick's features, and the rest of scikit-image's."""

IBSI_FEATURES = (
    "cm_joint_max",
    "cm_joint_avg",
    "cm_joint_var",
    "cm_joint_entr",
    "cm_diff_avg",
    "cm_diff_var",
    "cm_diff_entr",
    "cm_sum_avg",
    "cm_sum_var",
    "cm_sum_entr",
    "cm_energy",
    "cm_contrast",
    "cm_dissimilarity",
    "cm_inv_diff",
    "cm_inv_diff_norm",
    "cm_inv_diff_mom",
    "cm_inv_diff_mom_norm",
    "cm_inv_var",
    "cm_corr",
    "cm_auto_corr",
    "cm_clust_tend",
    "cm_clust_shade",
    "cm_clust_prom",
    "cm_info_corr1",
    "cm_info_corr2",
)
"""The 25 co-occurrence features of the IBSI standard, under its tags and in its order."""

AGGREGATES = ("average", "merge", "slice-average", "slice-merge")
MAX_WINDOW = 1001  # The sums of a larger window could overflow.
BAND_ROWS = 64  # The most rows of a map that a thread takes at a time,
BAND_STEPS = 1 << 26  # and the most pairs that may enter its windows, so that Ctrl-C is heard.
_ALL_FEATURES = (*TEXTURE_FEATURES, *IBSI_FEATURES)
_HARALICK_CODES = bytes(range(len(HARALICK_FEATURES)))


def haralick(
    image: ArrayLike,
    offsets: ArrayLike,
    levels: int,
    *,
    mask: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    features: str | Iterable[str] = HARALICK_FEATURES,
    aggregate: str | None = None,
    n_jobs: int | None = -1,
) -> NDArray[np.float64]:
    """Measure texture from the symmetric co-occurrence matrix of each offset.

    Gray levels count from 0 and logarithms are natural. ``sum_variance`` is the variance of
    ``i + j``, and ``difference_variance`` that of ``|i - j|``. A flat image has ``correlation`` 1
    and both information measures 0. Where an offset pairs no pixels, every feature is NaN.

    The `IBSI_FEATURES` follow that standard: level 0 counts as 1, entropies are in bits, and the
    two normalized features divide by the highest level, so counted, within the mask or region.

    Parameters
    ----------
    image, offsets, levels, mask, n_jobs
        As for `glcm`.
    labels : array_like of int, optional
        A label image, in which 0 is background. Each region is measured as if it were the mask.
    features : str or sequence of str, default `HARALICK_FEATURES`
        Names from `TEXTURE_FEATURES`, which has every property of scikit-image's ``graycoprops``,
        or from `IBSI_FEATURES`.
    aggregate : {"average", "merge", "slice-average", "slice-merge"}, optional
        Give one row for all offsets: the mean of their features, or the features of the sum of
        their matrices. The last two give each plane of a volume its own matrices, and average over
        the planes too. Matrices without a pair are left out.

    Returns
    -------
    ndarray of shape (n_offsets, n_features), or (n_features,) with `aggregate`
        With `labels`, one of these for each label above 0 that occurs, in ascending order.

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
    >>> haralick([[0, 3, 0]], [(0, 1), (1, 0)], 4, features="contrast").ravel()
    array([ 9., nan])
    >>> haralick([[0, 3, 0]], [(0, 1), (1, 0)], 4, features="cm_joint_avg", aggregate="average")
    array([2.5])
    """
    values = real_array(image, "image", 2, 3)
    steps = checked_offsets(offsets, values.ndim)
    levels = integer(levels, "levels", 1, MAX_LEVELS)
    inside = checked_mask(mask, values.shape)
    codes = _feature_codes(features, _ALL_FEATURES)
    if aggregate is not None:
        choice(aggregate, "aggregate", AGGREGATES)
    if labels is not None:
        names = _checked_labels(labels, values.shape)
        return _of_regions(values, steps, levels, inside, names, codes, aggregate, n_jobs)
    if aggregate in ("slice-average", "slice-merge"):
        names = np.ones(values.shape, bool) if inside is None else inside
        rows = _of_regions(values, steps, levels, None, names, codes, aggregate, n_jobs)
        return rows.ravel() if len(rows) else np.full(len(codes), np.nan)

    counts, gray = count_pairs(values, steps, levels, inside, n_jobs)
    if aggregate == "merge":
        counts = counts.sum(axis=0, dtype=np.uint64, keepdims=True)
    present = int(gray.max(initial=0)) + 1 if _wants_ibsi(codes) else 0
    out = np.empty((len(counts), len(codes)))
    matrices.of_matrices(counts, codes, present, np.zeros(4 * levels, np.int64), out)
    return out if aggregate is None else _average(out[np.newaxis], np.zeros(1, np.intp), 1).ravel()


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

    Each pixel gets ``haralick(square, ..., aggregate="average")``: the mean over the offsets that
    pair any pixels there, or NaN if none does. At the edge of the image the square is cut off, not
    padded.

    Parameters
    ----------
    image, offsets, levels, n_jobs
        As for `glcm`, in two dimensions.
    window : int
        The side of the square: odd, longer than every step of the offsets, and at most 1,001.
    features : str or sequence of str, default `HARALICK_FEATURES`
        Names from `TEXTURE_FEATURES`. The entropies, information measures, ``ASM`` and ``energy``
        take time in proportion to `window`; the others hardly depend on it.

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
    codes = _feature_codes(features, TEXTURE_FEATURES)
    rows, columns = values.shape
    require_memory(8 * values.size * len(codes), f"a map of {rows} × {columns} × {len(codes)}")
    gray = np.ascontiguousarray(checked_levels(values, levels))

    height, width = min(window, 2 * rows), min(window, 2 * columns)
    gains = windows.tabulate_gains(2 * height * width)
    out = np.zeros((rows, columns, len(codes)))

    def fill(band: tuple[int, int]) -> None:
        sums = out[slice(*band)]
        terms = np.zeros(sums.shape[:2], np.uint32)
        for down, right in steps:
            windows.add_offset(
                gray, levels, down, right, window // 2, gains, codes, band[0], sums, terms
            )
        windows.average(sums, terms)

    if out.size:
        band_rows = min(max(BAND_STEPS // (len(steps) * columns * height), 1), BAND_ROWS)
        map_threads(fill, spans(rows, band_rows), n_jobs)
    return out


def _feature_codes(features: str | Iterable[str], allowed: tuple[str, ...]) -> bytes:
    if features is HARALICK_FEATURES:
        return _HARALICK_CODES
    single = isinstance(features, str) or not isinstance(features, Iterable)
    names = [choice(name, "a feature", allowed) for name in ([features] if single else features)]
    if not names:
        raise UsageError("features must name at least one feature; got none")
    return bytes(map(allowed.index, names))


def _wants_ibsi(codes: bytes) -> bool:
    return max(codes) >= len(TEXTURE_FEATURES)


def _checked_labels(labels: ArrayLike, shape: tuple[int, ...]) -> NDArray[Any]:
    names = same_shape(labels, "labels", shape)
    if names.dtype.kind == "f":
        raise UsageError(f"labels must be integers; got dtype {names.dtype}")
    if names.dtype.kind == "i":
        integer(int(names.min(initial=0)), "a label", 0)
    return names


def _of_regions(
    image: NDArray[Any],
    steps: NDArray[np.int64],
    levels: int,
    mask: NDArray[np.bool_] | None,
    labels: NDArray[Any],
    codes: bytes,
    aggregate: str | None,
    n_jobs: int | None,
) -> NDArray[np.float64]:
    by_slice = aggregate in ("slice-average", "slice-merge")
    if by_slice and (crossing := steps[steps[:, :-2].any(axis=1)].tolist()):
        raise UsageError(f"{aggregate} needs offsets within a plane; got {tuple(crossing[0])}")
    inside = labels.astype(bool)
    box = bounding_box(inside)
    if mask is not None:
        inside &= mask
    gray = checked_levels(image, levels, inside, box)
    regions = find_regions(labels[box], inside[box], gray if _wants_ibsi(codes) else None)
    offsets = steps[np.newaxis] if aggregate in ("merge", "slice-merge") else steps[:, np.newaxis]
    parts, owners = (
        split_slices(regions) if by_slice else (regions, np.arange(len(regions.present)))
    )
    out = measure_regions(gray, parts, offsets, levels, codes, n_jobs)
    return out if aggregate is None else _average(out, owners, len(regions.present))


def _average(
    tables: NDArray[np.float64], owners: NDArray[np.intp], count: int
) -> NDArray[np.float64]:
    """Average the rows that are not NaN, over all the tables of each of `count` owners."""
    defined = ~np.isnan(tables[..., :1])
    sums = np.zeros((count, tables.shape[2]))
    np.add.at(sums, owners, np.where(defined, tables, 0).sum(axis=1))
    terms = np.bincount(owners, defined.sum(axis=(1, 2)), count)
    return sums / np.where(terms, terms, np.nan)[:, np.newaxis]
