"""Place vectors on a map where every group can be seen.

One or two columns are drawn as they are. With more, any one projection lays groups on each other,
so each group becomes an island. The map is cut in two again and again, like a k-d tree, each time
along the axis on which the groups' centers differ most; alike groups thus stay near each other.
In its own cell, a group is drawn on its own two principal axes, which shows if it has parts.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastclust.features.projection import fit_projection

STEPS = 8000  # Places are whole numbers up to this: room to zoom, against the size of the page.
OUTLIERS = 0.1  # The percentage of points on each side that may be drawn at a plain map's edge.
AXES = 24  # Longer vectors are first cut to this many principal axes, fitted to a sample.
SAMPLE = 2000
BATCH = 8192
ASPECT = 2  # The map's width over its height.
AREA_POWER = 0.6  # A cell's area grows as this power of its group's size, so small ones show.
SHORE = 0.86  # An island's share of its cell's width and height.
INLAND = 90  # This percentage of an island's points lies within three quarters of its radius.

Floats = NDArray[np.floating]


def lay_out(vectors: Floats, rows: NDArray[np.intp], groups: list[slice]) -> dict[str, Any]:
    """Return the places of ``vectors[rows]``, where each of `groups` is a stretch of `rows`."""
    has_islands = vectors.shape[1] > 2
    shares = _islands(_reduced(vectors, rows), groups) if has_islands else _plain(vectors[rows])
    x, y = np.rint(shares * STEPS).astype(int).T.tolist()
    return {"x": x, "y": y, "steps": STEPS, "islands": has_islands}


def _plain(points: Floats) -> Floats:
    places = np.zeros((len(points), 2))
    places[:, : points.shape[1]] = np.nan_to_num(points)
    low = np.percentile(places, OUTLIERS, axis=0, method="lower")
    high = np.percentile(places, 100 - OUTLIERS, axis=0, method="higher")
    shares = np.divide(places - low, high - low, out=np.full_like(places, 0.5), where=high > low)
    return shares.clip(0, 1)


def _reduced(vectors: Floats, rows: NDArray[np.intp]) -> Floats:
    """Return ``vectors[rows]``, centered, at about unit scale and on at most `AXES` axes."""
    sample = vectors[rows[:: -(-len(rows) // SAMPLE)]]
    # Centered and scaled in the input's own precision, so that float32 can hold what is left.
    center = sample.mean(axis=0, dtype=np.float64).astype(np.result_type(sample, np.float32))
    scale = np.abs(sample - center).max() or 1
    if vectors.shape[1] <= AXES:
        return (vectors[rows] - center) / scale
    scaled = ((sample - center) / scale).astype(np.float32)
    project = fit_projection(scaled, AXES, 0, np.random.default_rng(0))
    batches = np.split(rows, range(BATCH, len(rows), BATCH))
    return np.concatenate([project((vectors[batch] - center) / scale) for batch in batches])


def _islands(points: Floats, groups: list[slice]) -> Floats:
    centers = np.array([points[group].mean(axis=0) for group in groups])
    areas = np.array([group.stop - group.start for group in groups]) ** AREA_POWER
    places = np.empty((len(points), 2))
    whole = np.array([ASPECT, 1.0])
    for index, corner, sides in _cells(np.arange(len(groups)), centers, areas, np.zeros(2), whole):
        disk = _disk(points[groups[index]])
        along_longer_side = disk if sides[0] >= sides[1] else disk[:, ::-1]
        radii = SHORE / 2 * np.minimum(sides, 1.5 * sides.min())
        places[groups[index]] = corner + sides / 2 + radii * along_longer_side
    return places / whole


def _cells(
    groups: NDArray[np.intp], centers: Floats, areas: Floats, corner: Floats, sides: Floats
) -> Iterator[tuple[int, Floats, Floats]]:
    """Share a rectangle among `groups`, and yield each with the corner and sides of its cell."""
    if len(groups) == 1:
        yield groups[0], corner, sides
        return
    groups = groups[np.argsort(_flattened(centers[groups])[:, 0], kind="stable")]
    shares = np.cumsum(areas[groups]) / areas[groups].sum()
    cut = int(np.abs(shares[:-1] - 0.5).argmin())
    across = np.eye(2)[sides.argmax()] * sides
    before = shares[cut] * across
    yield from _cells(groups[: cut + 1], centers, areas, corner, sides - across + before)
    yield from _cells(groups[cut + 1 :], centers, areas, corner + before, sides - before)


def _disk(points: Floats) -> Floats:
    """Flatten a group into the unit disk. Outliers are drawn in smoothly, and stay outermost."""
    flat = _flattened(points)
    radii = np.hypot(*flat.T)[:, np.newaxis]
    unit = np.sort(radii, axis=0)[len(radii) * INLAND // 100] or radii.max() or 1
    return flat / np.where(radii > 0, radii, 1) * np.tanh(radii / unit)


def _flattened(points: Floats) -> Floats:
    """Return the coordinates on the two principal axes."""
    centered = points - points.mean(axis=0, dtype=np.float64)
    axes = np.linalg.eigh(centered.T @ centered)[1][:, :-3:-1]
    return centered @ np.pad(axes, ((0, 0), (0, 2 - axes.shape[1])))
