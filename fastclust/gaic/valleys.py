"""Tell whether two sets of rows are one cloud or two, by the valley of density between them."""

import math
from typing import NamedTuple

import numpy as np

from fastclust.gaic.points import Points

OUTLIER_RADII = 8.0  # A row this many median radii from its set's center is left out.
STATIONS = np.linspace(0, 1, 9)[:, np.newaxis]  # Where density is read, from center to center.
SMOOTHING = 0.13  # The width of the density's kernel, as a share of that distance.

# The score is the logarithm of the valley's depth, with three corrections.
# Few rows show a valley by chance: this much, over the root of their number, is taken off.
CHANCE = 2.3
# Few rows cannot show a deep valley either, but they can lie many deviations apart.
DISTANCE_WEIGHT = 0.6
USUAL_DISTANCE = 4.0
DISTANCE_RANGE = (3.0, 30.0)
# A projection hides how close two sets come in other directions, but the graph shows it.
LEAK_WEIGHT = 0.35
USUAL_LEAK = 0.14

LEAST_DISTANCE = 2.0  # Two normal clouds that are fewer deviations apart have a single peak.
INSEPARABLE = -4.0


class Cloud(NamedTuple):
    """A sample of a set of rows, without its outliers."""

    center: Points
    offsets: Points
    squared_radii: Points
    weight: float
    """How many rows of the set each row of the sample stands for."""


def cloud(sample: Points, size: int) -> Cloud:
    """Summarise a set of `size` rows by a `sample` of them."""
    weight = size / len(sample)
    while True:
        center = sample.sum(axis=0) / len(sample)
        offsets = sample - center
        squared = np.einsum("ij,ij->i", offsets, offsets)
        ranked = np.sort(squared)
        limit = OUTLIER_RADII**2 * ranked[len(ranked) // 2]
        if not ranked[-1] > limit:
            return Cloud(center, offsets, squared, weight)
        sample = sample[squared <= limit]


def separation(first: Cloud, second: Cloud, leak: float) -> float:
    """Score the evidence that two clouds are distinct; above 0, they are.

    Both are projected on the line through their centers. The depth of the valley is the density
    at the thinner center over the lowest between them. `leak` is the share of the smaller one's
    weight in the graph that goes to the other.
    """
    axis = first.center - second.center
    squared_length = float(np.einsum("i,i->", axis, axis))
    if not squared_length:
        return INSEPARABLE
    sides = _heights(first, axis, squared_length), _heights(second, -axis, squared_length)
    means = [float(side.sum()) / len(side) for side in sides]
    if sum(means) <= 0:
        return INSEPARABLE
    near, far = ((mean - side) / sum(means) for side, mean in zip(sides, means, strict=True))

    variance = sum(np.einsum("i,i->", side, side) / max(len(side) - 1, 1) for side in (near, far))
    distance = math.sqrt(2 / (variance + 1e-12))
    if distance < LEAST_DISTANCE:
        return INSEPARABLE + distance
    distance = min(max(distance, DISTANCE_RANGE[0]), DISTANCE_RANGE[1])
    density = (_density(near) * first.weight + _density(far)[::-1] * second.weight).tolist()
    one_row = min(first.weight, second.weight)
    depth = (min(density[0], density[-1]) + one_row) / (min(density[1:-1]) + one_row)
    return (
        math.log(depth)
        - CHANCE * math.sqrt((1 / len(near) + 1 / len(far)) / 2)
        + DISTANCE_WEIGHT * math.log(distance / USUAL_DISTANCE)
        - LEAK_WEIGHT * math.log(max(leak / USUAL_LEAK, 1))
    )


def _heights(own: Cloud, axis: Points, squared_length: float) -> Points:
    """Return how far each row lies on its own side of the plane midway between two centers.

    Each row is left out of its own center. With many columns and few rows, it would otherwise
    pull the axis towards itself, and any split would seem to have a valley.
    """
    share = 1 / max(len(own.offsets) - 1, 1)
    along = np.einsum("ij,j->i", own.offsets, axis)
    heights = along - share * (1 + share / 2) * own.squared_radii + squared_length / 2
    lengths = squared_length - 2 * share * along + share**2 * own.squared_radii
    return heights / np.sqrt(np.maximum(lengths, 1e-9 * squared_length))


def _density(places: Points) -> Points:
    return np.exp((places - STATIONS) ** 2 * (-0.5 / SMOOTHING**2)).sum(axis=1)
