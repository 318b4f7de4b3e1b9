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
    search finds the groups of highest modularity. With `n_clusters`, the two groups whose farthest
    members are closest merge until that many remain.

    Parameters
    ----------
    n_clusters : int, optional
        Return exactly this many groups. Without it, groups are as many as valleys of density
        separate, which may be one.
    n_neighbors : int or "auto"
        h, the neighbors of each row; at most all other rows are taken. "auto" is 1.2 √n, held to
        the range from 3 to 15. Above 20,000 rows, at least 95% of the exact neighbors are found.
    resolution : float or "auto"
        A higher one gives smaller groups, and 1 is plain modularity. With a number, the search's
        groups are used as they are, unless they are fewer than `n_clusters`.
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
        The share of each row's weight in the graph that stays in its group, from 0 to 1.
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
        self.labels_, self.confidence_, self.graph_ = gaic.cluster(rows, **settings)
        self.n_clusters_ = int(self.labels_.max()) + 1
        self._rows = rows
        return self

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
