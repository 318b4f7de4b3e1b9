"""Count pairs of gray levels, in blocks of lines that threads share out."""

import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastclust._checks import require_memory
from fastclust._engine.texture_checks import (
    SMALL_IMAGE,
    Levels,
    bounding_box,
    checked_levels,
    level_type,
)
from fastclust._ext import cooccurrence
from fastclust.threads import map_threads, spans, thread_count

SHORT_LINE = 8  # Lines of fewer pixels are mostly overhead.
MIN_BLOCK = 1 << 20  # Pairs that are worth waking a thread for.
MAX_BLOCK = 1 << 27  # Pairs counted between two chances for Ctrl-C.
PAIRS_PER_CELL = 8  # A thread needs this many pairs for each cell to earn tables of its own.


def count_pairs(
    image: NDArray[Any],
    steps: NDArray[np.int64],
    levels: int,
    mask: NDArray[np.bool_] | None,
    n_jobs: int | None,
) -> tuple[NDArray[np.unsignedinteger[Any]], Levels]:
    """Return each offset's matrix, and the gray levels that were counted, with 0 outside `mask`."""
    if mask is None:
        gray = checked_levels(image, levels)
        return _count(gray, steps, levels, n_jobs), gray
    box = bounding_box(mask)
    gray = checked_levels(image, levels, mask, box)
    # Pixels outside the mask get a level of their own, whose row and column are dropped.
    marked = np.multiply(~mask[box], levels, dtype=level_type(levels + 1), casting="unsafe")
    marked += gray
    counts = _count(marked, steps, levels + 1, n_jobs)[:, :levels, :levels]
    return counts.astype(_count_type(image), order="C"), gray


def _count_type(image: NDArray[Any]) -> Any:
    return np.uint32 if image.size < 2**31 else np.uint64


def _count(
    gray: NDArray[Any], steps: NDArray[np.int64], levels: int, n_jobs: int | None
) -> NDArray[np.unsignedinteger[Any]]:
    if gray.size > SMALL_IMAGE and (not gray.flags.c_contiguous or gray.shape[-1] < SHORT_LINE):
        # Lines run along the long axis that is densest in memory, so a transpose needs no copy.
        ranks = [
            (min(n, SHORT_LINE), -abs(gap)) for n, gap in zip(gray.shape, gray.strides, strict=True)
        ]
        axes = sorted(range(gray.ndim), key=ranks.__getitem__)
        gray, steps = gray.transpose(axes), steps.take(axes, axis=1)
    shape = (len(steps), levels, levels)
    cells, pairs = shape[0] * levels * levels, shape[0] * gray.size
    if cells > MIN_BLOCK:
        require_memory(8 * cells, f"counting {len(steps)} offsets at {levels} levels")
    if n_jobs != 1 and n_jobs != -1:  # Valid as they are, and a tiny image feels every check.
        thread_count(n_jobs)
    if not pairs:
        return np.zeros(shape, np.uint32)
    count, flat, lines = cooccurrence.count, gray.ravel(), gray.size // gray.shape[-1]
    if pairs < 2 * MIN_BLOCK:
        counts = np.zeros(shape, np.uint32)
        count(flat, gray.shape, steps, 0, lines, counts)
        return counts

    totals: list[NDArray[Any]] = []
    lock = threading.Lock()

    def add_block(span: tuple[int, int]) -> None:
        part = np.zeros(shape, np.uint32)
        count(flat, gray.shape, steps, *span, part)
        with lock:
            if totals:
                totals[0] += part
            else:
                totals.append(part.astype(_count_type(gray), copy=False))

    threads = min(thread_count(n_jobs), max(pairs // max(MIN_BLOCK, PAIRS_PER_CELL * cells), 1))
    blocks = threads * -(-pairs // (threads * MAX_BLOCK))
    map_threads(add_block, spans(lines, -(-lines // blocks)), threads)
    return totals[0]
