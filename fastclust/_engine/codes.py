"""Rows rounded to 16-bit integers on a grid (see ``_ext/codes.pxd``)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust._engine.metrics import Rows, rows_per_item
from fastclust._ext import distances
from fastclust.threads import map_threads, spans

CENTER_SAMPLE = 13  # More rows would center the grid better, for a time that grows as their square.
MOVED_COLUMNS = 256  # Fewer at a time would take less memory, and more passes.
SMALLEST_RADIUS = 1e-150  # The squares of smaller extents underflow.


class Grid(NamedTuple):
    """Codes stand for the points within `radius` of `center`. The smaller, the finer."""

    center: NDArray[np.float64]
    radius: float


@dataclass(slots=True)
class Codes:
    """Codes, of which number i stands for row ``sources[i]`` of `rows`."""

    values: NDArray[np.int16]
    norms: NDArray[np.int32]
    sources: NDArray[np.intp]
    rows: Rows
    grid: Grid

    def __len__(self) -> int:
        return len(self.norms)

    def __getitem__(self, chosen: slice | NDArray[np.intp | np.bool_]) -> "Codes":
        parts = self.values[chosen], self.norms[chosen], self.sources[chosen]
        return Codes(*parts, self.rows, self.grid)

    def reorder(self, order: NDArray[np.intp]) -> None:
        """Put the codes in another order, a few columns at a time to spare a copy of them all."""
        for start, stop in spans(self.values.shape[1], MOVED_COLUMNS):
            self.values[:, start:stop] = self.values[order, start:stop]
        self.norms, self.sources = self.norms[order], self.sources[order]


def median_point(rows: Rows, members: NDArray[np.intp] | None = None) -> NDArray[np.float64]:
    """Return a center for a grid, which outliers do not move."""
    return distances.median_point(rows, CENTER_SAMPLE, members)


def extents(
    rows: Rows, members: NDArray[np.intp], center: NDArray[np.float64], threads: int
) -> NDArray[np.float64]:
    """Return the radius that a grid around `center` needs for each of `members`."""
    pieces = [members[a:b] for a, b in spans(len(members), rows_per_item(rows.width, 1 << 14))]
    found = map_threads(lambda piece: distances.extents(rows, piece, center), pieces, threads)
    return found[0] if len(found) == 1 else np.concatenate(found)


def covering(center: NDArray[np.float64], extent: float) -> Grid:
    """Return a grid that holds the points up to `extent`, however that was rounded."""
    return Grid(center, max(float(extent) * (1 + 1e-9), SMALLEST_RADIUS))


def encode_all(rows: Rows, threads: int) -> Codes:
    """Return the codes of all rows, on a grid that covers them."""
    every, center = np.arange(len(rows)), median_point(rows)
    return encode(
        rows, every, covering(center, extents(rows, every, center, threads).max()), threads
    )


def encode(rows: Rows, members: NDArray[np.intp], grid: Grid, threads: int) -> Codes:
    """Return the codes of those of `members` that lie on the grid."""
    values = np.empty((len(members), rows.width + rows.width % 2), np.int16)
    codes = Codes(values, np.empty(len(members), np.int32), members, rows, grid)
    pieces = spans(len(members), rows_per_item(rows.width, 1 << 14))
    outside = map_threads(lambda span: distances.encode(codes, *span), pieces, threads)
    if any(map(len, outside)):
        return codes[np.delete(np.arange(len(members)), np.concatenate(outside))]
    return codes
