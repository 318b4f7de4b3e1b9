"""Co-occurrence and Haralick's features, pair by pair and formula by formula."""

from fractions import Fraction

import numpy as np


def quantize(image, levels, low, high):
    """Exact arithmetic, so that no value is rounded across the edge of a bin."""
    low, high = Fraction(low), Fraction(high)
    bins = [(Fraction(value) - low) * levels // (high - low) for value in image.ravel().tolist()]
    return np.clip(bins, 0, levels - 1).reshape(image.shape)


def glcm(image, offsets, levels, mask=None):
    inside = np.ones(image.shape, bool) if mask is None else mask
    counts = np.zeros((len(offsets), levels, levels), int)
    for matrix, offset in zip(counts, offsets, strict=True):
        here = np.argwhere(inside)
        there = here + offset
        exists = ((there >= 0) & (there < image.shape)).all(axis=1)
        here, there = tuple(here[exists].T), tuple(there[exists].T)
        np.add.at(matrix, (image[here][inside[there]], image[there][inside[there]]), 1)
    return counts


def entropy(p):
    return -(p[p > 0] * np.log(p[p > 0])).sum()


def features_of(counts):
    """The formulas of Haralick, Shanmugam and Dinstein (1973), then scikit-image's others."""
    p = (counts + counts.T) / max(2 * counts.sum(), 1)
    i, j = np.indices(p.shape)
    px, py = p.sum(axis=1), p.sum(axis=0)
    mean, sum_average, dissimilarity = (i * p).sum(), ((i + j) * p).sum(), (abs(i - j) * p).sum()
    variance = ((i - mean) ** 2 * p).sum()
    hxy, hxy2 = entropy(p), entropy(np.outer(px, py))
    hxy1 = -(p[p > 0] * np.log(np.outer(px, py)[p > 0])).sum()
    return {
        "ASM": (p**2).sum(),
        "contrast": ((i - j) ** 2 * p).sum(),
        "correlation": ((i - mean) * (j - mean) * p).sum() / variance if variance else 1,
        "variance": variance,
        "homogeneity": (p / (1 + (i - j) ** 2)).sum(),
        "sum_average": sum_average,
        "sum_variance": ((i + j - sum_average) ** 2 * p).sum(),
        "sum_entropy": entropy(np.bincount((i + j).ravel(), p.ravel())),
        "entropy": hxy,
        "difference_variance": ((abs(i - j) - dissimilarity) ** 2 * p).sum(),
        "difference_entropy": entropy(np.bincount(abs(i - j).ravel(), p.ravel())),
        "information_correlation_1": (hxy - hxy1) / entropy(px) if variance else 0,
        "information_correlation_2": np.sqrt(max(1 - np.exp(-2 * (hxy2 - hxy)), 0)),
        "dissimilarity": dissimilarity,
        "energy": np.sqrt((p**2).sum()),
        "mean": mean,
        "std": np.sqrt(variance),
    }


def haralick(image, offsets, levels, names, mask=None):
    tables = map(features_of, glcm(image, offsets, levels, mask))
    return np.array([[table[name] for name in names] for table in tables])


def texture_map(image, offsets, levels, window, names):
    reach = window // 2
    out = np.empty((*image.shape, len(names)))
    for row, column in np.ndindex(image.shape):
        top, left = max(row - reach, 0), max(column - reach, 0)
        square = image[top : row + reach + 1, left : column + reach + 1]
        out[row, column] = haralick(square, offsets, levels, names).mean(axis=0)
    return out


def pattern_shares(gray, margin):
    """Shares of the uniform ternary patterns, and of the completed ones, pixel by pixel."""
    ring = [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)]
    inner = [(r, c) for r in range(1, gray.shape[0] - 1) for c in range(1, gray.shape[1] - 1)]
    rises = np.array(
        [[int(gray[r + y, c + x]) - int(gray[r, c]) for y, x in ring] for r, c in inner]
    )

    def arc(bits):
        return sum(bits) if sum(bits[k] != bits[k - 1] for k in range(8)) <= 2 else 9

    every = [[code >> k & 1 for k in range(8)] for code in range(256)]
    uniform = [bits for bits in every if arc(bits) < 9]
    ternary, completed = np.zeros(118), np.zeros((10, 10))
    for rise in rises:
        for side, bits in enumerate([(rise > margin).tolist(), (rise < -margin).tolist()]):
            ternary[58 * side + uniform.index(bits) if bits in uniform else 116 + side] += 1
        completed[arc((rise > 0).tolist()), arc((abs(rise) > abs(rises).mean()).tolist())] += 1
    return ternary / len(inner), completed.ravel() / len(inner)
