import numpy as np


def blobs(rng, sizes, columns, spacing=20):
    truth = rng.permutation(np.arange(len(sizes)).repeat(sizes))
    X = rng.normal(size=(len(truth), columns))
    X[:, 0] += spacing * truth
    return X, truth


def same_groups(first, second):
    return len(set(first)) == len(set(second)) == len(set(zip(first, second, strict=True)))
