"""Tables that strain the distance kernels, each in its own way."""

from functools import cache

import numpy as np

from tests.twins.distances import distances

METRICS = ["euclidean", "manhattan", "cosine"]

# Each turns Gaussian noise into something harder.
KINDS = {
    "noise": lambda X, rng: X.astype(np.float32),
    "blobs": lambda X, rng: X + 4 * X[rng.integers(9, size=len(X))],
    "one large column": lambda X, rng: X * np.r_[1e7, np.ones(X.shape[1] - 1)],
    "far from the origin": lambda X, rng: X + 1e8,
    "far apart": lambda X, rng: X + 1e7 * rng.integers(-1, 2, size=(len(X), 1)),
    "outliers": lambda X, rng: X * np.where(rng.random((len(X), 1)) < 0.01, 1e9, 1),
    "heavy tails": lambda X, rng: X * rng.lognormal(0, 2, size=(len(X), 1)),
    "missing values": lambda X, rng: np.where(rng.random(X.shape) < 0.02, -999999, X),
    "two clumps": lambda X, rng: X + 1e4 * (rng.random((len(X), 1)) < 0.5),
    "ties": lambda X, rng: (X > 0.8).astype(np.uint8),
    "duplicates": lambda X, rng: np.round(8 * X[rng.integers(12, size=len(X))]),
    "some zeros": lambda X, rng: X * (rng.random((len(X), 1)) < 0.9),
    "all the same": lambda X, rng: np.ones_like(X),
}

# Nearly parallel rows have cosine distances that are mostly rounding, which decides their order.
PARALLEL = ["one large column", "far from the origin", "far apart", "missing values", "two clumps"]

CASES = [
    (kind, metric)
    for kind in KINDS
    for metric in METRICS
    if metric != "cosine" or kind not in PARALLEL
]


@cache
def hard_table(kind, metric, rows, columns):
    """Return a read-only table and the matrix of its distances."""
    rng = np.random.default_rng(0)
    X = KINDS[kind](rng.normal(size=(rows, columns)), rng)
    X.flags.writeable = False
    return X, distances(X, X, metric)
