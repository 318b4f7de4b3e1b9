"""Texture features of many regions at once, in time that follows their pixels."""

from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust._checks import require_memory
from fastclust._engine.texture_checks import Levels
from fastclust._ext import haralick
from fastclust.threads import map_threads

REGION_STEPS = 1 << 20  # Pixels and histogram bins in one thread's batch of regions.


class Regions(NamedTuple):
    """A label image cut into runs: stretches of one line that lie inside one region."""

    numbers: NDArray[np.uint32]
    """Each pixel's region, counted from 1."""
    runs: NDArray[np.int64]
    """Rows of ``(line, start, stop)``, sorted by region and then by line."""
    first_runs: NDArray[np.int64]
    """Where each region's runs begin, followed by their number."""
    present: NDArray[np.int64]
    """Each region's number of levels up to its highest, or 0 if no wanted feature needs that."""


def find_regions(labels: NDArray[Any], inside: NDArray[np.bool_], gray: Levels | None) -> Regions:
    """Find the pixels `inside` for every label above 0, and their highest level if given `gray`."""
    shape, width = labels.shape, labels.shape[-1]
    labels, inside = labels.ravel(), inside.ravel()
    begins = np.ones(labels.size, bool)
    begins[1:] = (labels[1:] != labels[:-1]) | (inside[1:] != inside[:-1])
    begins[:: max(width, 1)] = True
    starts = np.flatnonzero(begins)
    lengths = np.diff(starts, append=labels.size)

    names, places = np.unique(np.append(labels[starts], labels.dtype.type(0)), return_inverse=True)
    numbers = (places[:-1] * inside[starts]).astype(np.uint32)
    order = np.argsort(numbers, kind="stable")[np.count_nonzero(numbers == 0) :]
    lines, columns = np.divmod(starts[order], width)
    present = np.zeros(len(names), np.int64)
    if gray is not None:
        highest = np.maximum.reduceat(gray.ravel(), starts).astype(np.int64)
        np.maximum.at(present, numbers, highest + 1)
    return Regions(
        np.repeat(numbers, lengths).reshape(shape),
        np.stack([lines, columns, columns + lengths[order]], axis=1),
        np.searchsorted(numbers[order], np.arange(1, len(names) + 1)),
        present[1:],
    )


def split_slices(regions: Regions) -> tuple[Regions, NDArray[np.intp]]:
    """Return each region's part of each plane as a region, and the region that it came from."""
    owners = np.repeat(np.arange(len(regions.present)), np.diff(regions.first_runs))
    planes = regions.runs[:, 0] // regions.numbers.shape[-2]
    firsts = np.flatnonzero(np.diff(owners, prepend=-1) | np.diff(planes, prepend=-1))
    first_runs, owners = np.append(firsts, len(owners)), owners[firsts]
    return regions._replace(first_runs=first_runs, present=regions.present[owners]), owners


def measure_regions(
    gray: Levels,
    regions: Regions,
    offsets: NDArray[np.int64],
    levels: int,
    codes: bytes,
    n_jobs: int | None,
) -> NDArray[np.float64]:
    """Return the features of each region and matrix. ``offsets[k]`` are those of matrix ``k``."""
    numbers, runs, first_runs, present = regions
    shape = (len(present), len(offsets), len(codes))
    require_memory(8 * shape[0] * shape[1] * shape[2], f"measuring {shape[0]:,} regions")
    out, flat = np.empty(shape), gray.ravel()

    def measure(batch: tuple[tuple[int, int], int]) -> None:
        (start, stop), k = batch
        haralick.of_regions(
            flat, numbers.ravel(), gray.shape, offsets[k], runs, first_runs[start : stop + 1],
            codes, present[start:stop], np.zeros(4 * levels, np.int64),
            np.zeros(levels**2, np.uint64), np.empty(levels**2 + 1, np.uint32), out[start:stop, k],
        )  # fmt: skip

    pixels_before = np.append(0, np.cumsum(runs[:, 2] - runs[:, 1]))[first_runs[:-1]]
    work_before = pixels_before * offsets.shape[1] + 4 * levels * np.arange(len(out))
    starts = np.unique(work_before // REGION_STEPS, return_index=True)[1]
    map_threads(measure, product(pairwise([*starts, len(out)]), range(len(offsets))), n_jobs)
    return out
