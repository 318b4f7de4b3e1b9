"""Slow, obvious versions of the kernels that work on distances between rows."""

import numpy as np


def distances(A, B, metric):
    A, B = np.asarray(A, float), np.asarray(B, float)
    if metric == "euclidean":
        return np.array([np.sqrt(((B - a) ** 2).sum(axis=1)) for a in A])
    if metric == "manhattan":
        return np.array([abs(B - a).sum(axis=1) for a in A])
    squares = (B * B).sum(axis=1)
    norms = np.array([np.sqrt((a * a).sum() * squares) for a in A])
    dots = np.array([(B * a).sum(axis=1) for a in A])
    return np.clip(1 - dots / np.where(norms > 0, norms, 1), 0, 2)


def knn(matrix, count, *, own=True):
    matrix = np.array(matrix, float)
    if own:
        np.fill_diagonal(matrix, np.inf)
    indices = np.argsort(matrix, axis=1, kind="stable")[:, :count]
    return indices, np.take_along_axis(matrix, indices, axis=1)


def neighbor_graph(matrix, count, bandwidth=None, order=None):
    indices, near = knn(matrix, count)
    scales = near[:, min(4, count - 1)]
    order = list(range(len(matrix)) if order is None else order)
    graph = np.zeros(matrix.shape)
    for i, row in enumerate(indices):
        for j in row:
            if bandwidth is None or abs(order.index(i) - order.index(j)) <= bandwidth:
                exponent = matrix[i, j] ** 2 / (scales[i] * scales[j])
                graph[i, j] = graph[j, i] = np.exp(-min(exponent, 30))
    return graph


def merges(matrix):
    """Yield the two closest clusters, by their first items, and their distance."""
    matrix = np.array(matrix, float)
    np.fill_diagonal(matrix, np.inf)
    for _ in range(len(matrix) - 1):
        a, b = divmod(matrix.argmin(), len(matrix))
        yield a, b, matrix[a, b]
        matrix[a] = matrix[:, a] = np.maximum(matrix[a], matrix[b])
        matrix[b] = matrix[:, b] = np.inf


def complete_linkage(matrix):
    nodes, sizes, tree = list(range(len(matrix))), [1] * len(matrix), []
    for a, b, distance in merges(matrix):
        sizes[a] += sizes[b]
        tree.append([*sorted([nodes[a], nodes[b]]), distance, sizes[a]])
        nodes[a] = len(matrix) + len(tree) - 1
    return np.array(tree)


def merge_clusters(matrix, labels, count):
    groups = np.unique(labels, return_inverse=True)[1]
    names = range(groups.max() + 1)
    by_row = np.array([matrix[groups == name].max(axis=0) for name in names])
    farthest = np.array([by_row[:, groups == name].max(axis=1) for name in names])
    for a, b, _ in list(merges(farthest))[: len(names) - count]:
        groups[groups == b] = a
    return np.unique(groups, return_inverse=True)[1]
