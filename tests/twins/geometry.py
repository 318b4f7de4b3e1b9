"""Slow, obvious versions of the geometric kernels, in complex numbers."""

import cmath
from collections import Counter

import numpy as np


def neighbor_support(first, second, pairs):
    def motion(a, b):
        (x, y, scale, angle), (u, v, new_scale, new_angle) = map(float, a), map(float, b)
        return complex(x, y), complex(u, v), cmath.rect(new_scale / scale, new_angle - angle)

    def agree(one, other):
        factor = (one[2] + other[2]) / 2
        before = other[0] - one[0]
        expected = factor * before
        return (
            6 < abs(before) < 150
            and 6 < abs(expected) < 150
            and abs(other[1] - one[1] - expected) < 0.25 * abs(expected)
            and abs(one[2] - other[2]) < 0.45 * abs(factor)
        )

    motions = [motion(first[a], second[b]) for a, b in pairs]
    return np.array([sum(agree(one, other) for other in motions) for one in motions], int)


def patch_sizes(motions):
    before, after, factor = motions[::2].astype(float) + 1j * motions[1::2]
    near = np.minimum(abs(before[:, None] - before), abs(after[:, None] - after)) < 14
    return (near & (abs(factor[:, None] - factor) < 0.45 * abs(factor[:, None]))).sum(axis=1)


def affine_errors(before, after, inliers):
    """Fit the known inliers by least squares. Errors are in pixels halfway between both photos."""
    design = np.column_stack([before, np.ones(len(before))])
    matrix = np.linalg.lstsq(design[inliers], after[inliers])[0]
    zoom = np.hypot(matrix[0, 0] + matrix[1, 1], matrix[0, 1] - matrix[1, 0]) / 2
    return np.linalg.norm(design @ matrix - after, axis=1) / np.sqrt(zoom)


def screened_pairs(codes, others):
    """Match codes that share the low 11 bits of a 16-bit key, where only the first is looked up."""
    keys, other_keys = codes.view(np.uint16) % 2048, others.view(np.uint16) % 2048
    best = {}
    for place, code in enumerate(others):
        for row in (keys == other_keys[place]).argmax(axis=0):
            distance = int(np.unpackbits(code ^ codes[row]).sum())
            if distance < 78:
                best[row] = min(best.get(row, (256, 0)), (distance, place))
    return [(row, best[row][1]) for row in sorted(best)][:192]


def promise(codes, keypoints, others, other_keypoints):
    matches = [screened_pairs(codes, other) for other in others]
    sharing = Counter(row for pairs in matches for row, _ in pairs)
    scores = []
    for pairs, other in zip(matches, others, strict=True):
        total = 0
        for (row, place), support in zip(
            pairs, neighbor_support(keypoints, other_keypoints, pairs), strict=True
        ):
            nearness = np.interp(np.unpackbits(codes[row] ^ other[place]).sum(), (40, 85), (1, 0))
            total += (min(support / 2, 2) or 0.1) * nearness / sharing[row] ** 0.5
        scores.append(total / (len(pairs) + 10) ** 0.5)
    return scores


def count_bits(codes, groups, count):
    bits = np.unpackbits(codes, axis=1)
    return np.array([bits[groups == group].sum(axis=0) for group in range(count)])
