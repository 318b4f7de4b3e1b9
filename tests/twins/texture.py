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
    p = (counts + counts.T) / (2 * counts.sum())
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


def ibsi_features_of(counts, highest):
    """The formulas of the IBSI reference manual, in which levels run from 1 to `highest`."""
    p = (counts + counts.T) / (2 * counts.sum())
    i, j = np.indices(p.shape) + 1
    gap, mean, bits = abs(i - j), (i * p).sum(), np.log(2)
    same = features_of(counts)
    information = (entropy(np.outer(p.sum(axis=1), p.sum(axis=0))) - entropy(p)) / bits
    return {
        "cm_joint_max": p.max(),
        "cm_joint_avg": mean,
        "cm_joint_var": same["variance"],
        "cm_joint_entr": same["entropy"] / bits,
        "cm_diff_avg": same["dissimilarity"],
        "cm_diff_var": same["difference_variance"],
        "cm_diff_entr": same["difference_entropy"] / bits,
        "cm_sum_avg": ((i + j) * p).sum(),
        "cm_sum_var": same["sum_variance"],
        "cm_sum_entr": same["sum_entropy"] / bits,
        "cm_energy": same["ASM"],
        "cm_contrast": same["contrast"],
        "cm_dissimilarity": same["dissimilarity"],
        "cm_inv_diff": (p / (1 + gap)).sum(),
        "cm_inv_diff_norm": (p / (1 + gap / highest)).sum(),
        "cm_inv_diff_mom": same["homogeneity"],
        "cm_inv_diff_mom_norm": (p / (1 + gap**2 / highest**2)).sum(),
        "cm_inv_var": (p[gap > 0] / gap[gap > 0] ** 2).sum(),
        "cm_corr": same["correlation"],
        "cm_auto_corr": (i * j * p).sum(),
        "cm_clust_tend": ((i + j - 2 * mean) ** 2 * p).sum(),
        "cm_clust_shade": ((i + j - 2 * mean) ** 3 * p).sum(),
        "cm_clust_prom": ((i + j - 2 * mean) ** 4 * p).sum(),
        "cm_info_corr1": same["information_correlation_1"],
        "cm_info_corr2": np.sqrt(max(1 - np.exp(-2 * information), 0)),
    }


def haralick(image, offsets, levels, names, mask=None, aggregate=None):
    mask = np.ones(image.shape, bool) if mask is None else mask
    parts = [mask]
    if aggregate and aggregate.startswith("slice") and image.ndim == 3:
        parts = [mask & (np.indices(image.shape)[0] == plane) for plane in range(len(image))]
    matrices = np.array([glcm(image, offsets, levels, part) for part in parts])
    if aggregate and aggregate.endswith("merge"):
        matrices = matrices.sum(axis=1)
    matrices = matrices.reshape(-1, levels, levels)
    rows = np.full((len(matrices), len(names)), np.nan)
    paired = matrices.any(axis=(1, 2))
    for k in np.flatnonzero(paired):
        table = features_of(matrices[k])
        if not table.keys() >= set(names):
            table |= ibsi_features_of(matrices[k], image[mask].max() + 1)
        rows[k] = [table[name] for name in names]
    if aggregate:
        return rows[paired].mean(axis=0) if paired.any() else rows[0]
    return rows


def texture_map(image, offsets, levels, window, names):
    reach = window // 2
    out = np.empty((*image.shape, len(names)))
    for row, column in np.ndindex(image.shape):
        top, left = max(row - reach, 0), max(column - reach, 0)
        square = image[top : row + reach + 1, left : column + reach + 1]
        out[row, column] = haralick(square, offsets, levels, names, aggregate="average")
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
