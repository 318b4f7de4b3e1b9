"""Modularity by its definition, and its maximum by trying every partition."""

import numpy as np


def modularity(matrix, labels, resolution=1.0):
    matrix, labels = np.asarray(matrix, float), np.asarray(labels)
    total, strengths = matrix.sum(), matrix.sum(axis=1)
    if not total:
        return 0.0
    surplus = matrix - resolution * np.outer(strengths, strengths) / total
    return surplus[labels[:, None] == labels].sum() / total


def partitions(count):
    if count == 0:
        yield []
        return
    for labels in partitions(count - 1):
        for label in range(max(labels, default=-1) + 2):
            yield [*labels, label]


def best_modularity(matrix, resolution=1.0):
    return max(modularity(matrix, labels, resolution) for labels in partitions(len(matrix)))


def best_move(matrix, labels, resolution=1.0):
    """Return the most that moving one node can gain."""
    nodes = np.arange(len(labels))
    moved = (np.where(nodes == node, to, labels) for node in nodes for to in {*labels, -1})
    best = max(modularity(matrix, other, resolution) for other in moved)
    return best - modularity(matrix, labels, resolution)


def contract(matrix, pieces):
    members = np.eye(max(pieces) + 1)[pieces]
    return members.T @ matrix @ members
