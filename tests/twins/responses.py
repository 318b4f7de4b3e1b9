"""Nearest neurons, ending responses and matches, from whole tables of distances."""

import numpy as np


def euclidean(queries, rows):
    rows = np.asarray(rows, np.float64)
    return np.array([np.sqrt(((rows - query) ** 2).sum(axis=1)) for query in np.float64(queries)])


def hamming(queries, rows):
    bits = np.unpackbits(rows, axis=1)
    return np.array([(bits != query).sum(axis=1) for query in np.unpackbits(queries, axis=1)])


def nearest_neurons(weights, x, n):
    distances = euclidean(x, weights)
    indices = np.argsort(distances, axis=1, kind="stable")[:, :n]
    return indices, np.take_along_axis(distances, indices, axis=1)


def ending_response(endings, descriptors, alpha, metric):
    distances = {"euclidean": euclidean, "hamming": hamming}[metric](endings, descriptors)
    least = distances.min(axis=1)
    return (least < alpha).sum(), distances.argmin(axis=1), least


def match_bits(first, second):
    distances = np.minimum(hamming(first, second), 255)
    nearest = distances.argmin(axis=1)
    ranked = np.sort(np.pad(distances, ((0, 0), (0, 1)), constant_values=255), axis=1)
    mutual = np.zeros(len(first), bool)
    for other, column in enumerate(distances.T):
        mutual[np.flatnonzero((nearest == other) & (column == column.min()))[:1]] = True
    return nearest, ranked[:, 0], ranked[:, 1], mutual
