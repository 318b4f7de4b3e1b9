"""Slow, obvious versions of the loops over pixels and glyphs."""

from itertools import combinations

import numpy as np
from scipy import ndimage
from scipy.sparse.csgraph import connected_components


def blobs(ink):
    """Number the blobs from 0 in the order of their first pixels; paper is -1."""
    return ndimage.label(ink, np.ones((3, 3)))[0] - 1


def measures(mask):
    """Box, area, centroid and standard deviations of a blob whose pixels are unit squares."""
    y, x = np.nonzero(mask)
    box = [x.min(), y.min(), x.max() + 1, y.max() + 1]
    spreads = np.sqrt([x.var() + 1 / 12, y.var() + 1 / 12])
    return [*box, len(x), x.mean() + 0.5, y.mean() + 0.5, *spreads]


def lines(boxes, rise, reach):
    x, y = ((boxes[:, :2] + boxes[:, 2:]) / 2).T
    linked = np.zeros((len(boxes), len(boxes)), bool)
    for box in range(len(boxes)):
        gaps = boxes[:, 0] - boxes[box, 2]
        allowed = (x > x[box]) & (abs(y - y[box]) <= rise) & (gaps < reach)
        if allowed.any():
            linked[box, np.where(allowed, gaps, np.inf).argmin()] = True
    return connected_components(linked, directed=False)[1]


def square(mask, frame, side=16):
    """The share of each cell of `frame` that the pixels of `mask` cover."""

    def overlaps(start, stop, pixels):
        edges = np.linspace(start, stop, side + 1)[:, None]
        lengths = np.minimum(edges[1:], pixels + 1) - np.maximum(edges[:-1], pixels)
        return lengths.clip(0) * side / (stop - start)

    left, top, right, bottom = frame
    rows, columns = map(np.arange, mask.shape)
    return overlaps(top, bottom, rows) @ mask @ overlaps(left, right, columns).T


def edge_histogram(square, zones):
    dy, dx = (ndimage.sobel(square.astype(float), axis, mode="constant") for axis in (0, 1))
    planes = np.zeros((8, *square.shape))
    for cell in np.ndindex(square.shape):
        first = int(np.arctan2(dy[cell], dx[cell]) // (np.pi / 4))
        angles = np.array([first, first + 1]) * np.pi / 4
        parts = np.linalg.solve([np.cos(angles), np.sin(angles)], [dx[cell], dy[cell]])
        planes[first % 8][cell], planes[(first + 1) % 8][cell] = parts
    return zones @ planes @ zones.T


def join_stacked(boxes, gap, tallest):
    """Return a label for each box that is the least index in its stack."""

    def holds_middle(a, b):
        return a[0] < (b[0] + b[2]) / 2 < a[2]

    labels = np.arange(len(boxes))
    for (i, a), (j, b) in combinations(enumerate(boxes), 2):
        near = max(a[1], b[1]) - min(a[3], b[3]) < gap
        short = max(a[3], b[3]) - min(a[1], b[1]) < tallest
        if near and short and (holds_middle(a, b) or holds_middle(b, a)):
            labels[np.isin(labels, labels[[i, j]])] = labels[[i, j]].min()
    return labels
