"""The scikit-learn face of bottom-up clustering."""

from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from fastclust import gaic


class GAIC(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Bottom-up clustering by a genetic search on the graph of nearest neighbors.

    Each row is joined to its nearest rows, optionally only to those near it in an order. A genetic
    search cuts that graph into small patches, which merge as the resolution of modularity falls.
    The groups are those that outlast the most resolutions.

    Parameters
    ----------
    n_clusters : int, optional
        Return exactly this many groups. Without it their number is found. It may be one, and a
        row that is like no other gets a group of its own.
    n_neighbors : int or "auto"
        h, the neighbors of each row; at most all other rows are taken. "auto" is 1.2 √n, held to
        the range from 3 to 15 (30 for one column). Above 20,000 rows, at least 95% of the exact
        neighbors are found.
    resolution : float or "auto"
        A number runs the published method: one search, where 1 is plain modularity and more gives
        smaller groups, and with `n_clusters` a merge by farthest members.
    metric : {"euclidean", "manhattan", "cosine", "precomputed"}
        With "precomputed", `fit` takes (n, n) distances, and `predict` (m, n).
    bandwidth : int, optional
        T. Keep only the neighbors whose place in `order` differs by at most this much.
    order : array of n integers, optional
        The rows from first to last, as ``argsort`` gives them; by default their own order.
    random_state : int, RandomState or None
        Seeds the search.
    n_jobs : int
        Threads to use; -1 is every core. The answer does not depend on it.

    Attributes
    ----------
    labels_ : ndarray of shape (n,)
        Each row's group, from 0, largest first.
    n_clusters_ : int
        The number of groups.
    confidence_ : ndarray of shape (n,)
        From 0 to 1: the chance, per step, that a short random walk from the row stays in its
        group, less up to a fifth if the group itself is doubtful.
    levels_ : ndarray of shape (n_levels, n)
        The good answers, a row of labels each, from coarse to fine. `labels_` is one of them.
    graph_ : csr_array of shape (n, n)
        The similarities between neighbors.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = np.vstack([rng.normal(0, 1, (60, 2)), rng.normal(10, 1, (40, 2))])
    >>> model = GAIC().fit(X)
    >>> np.bincount(model.labels_)
    array([60, 40])
    >>> model.predict([[9, 9], [1, 0]])
    array([1, 0])
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        n_neighbors: int | Literal["auto"] = "auto",
        resolution: float | Literal["auto"] = "auto",
        metric: str = "euclidean",
        bandwidth: int | None = None,
        order: ArrayLike | None = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_neighbors = n_neighbors
        self.resolution = resolution
        self.metric = metric
        self.bandwidth = bandwidth
        self.order = order
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Group the rows of `X`, which is kept for `predict`, not copied. `y` is ignored."""
        rows = validate_data(self, X)
        settings = {name: getattr(self, name) for name in self._get_param_names()}
        if not isinstance(self.random_state, Integral):
            settings["random_state"] = check_random_state(self.random_state).randint(2**31 - 1)
        self._found = found = gaic.cluster(rows, **settings)
        self.labels_, self.confidence_, self.levels_ = found.labels, found.confidence, found.levels
        self.n_clusters_ = int(self.labels_.max()) + 1
        self._rows = rows
        return self

    @property
    def graph_(self) -> Any:
        """The similarities between neighbors, as a sparse matrix, which is made on first use."""
        check_is_fitted(self)
        return self._found.graph

    def predict(self, X: ArrayLike) -> NDArray[np.intp]:
        """Place each new row in the group that its nearest fitted rows vote for."""
        check_is_fitted(self)
        return gaic.predict(
            self._rows,
            self.labels_,
            validate_data(self, X, reset=False),
            n_neighbors=self.n_neighbors,
            metric=self.metric,
            n_jobs=self.n_jobs,
        )[0]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags
