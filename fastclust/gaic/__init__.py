"""Bottom-up clustering (GAIC): a neighbor graph, a genetic search, and a merge."""

from fastclust.gaic.method import Clustering, cluster, predict

__all__ = ["Clustering", "cluster", "predict"]
