"""Bottom-up clustering (GAIC): a neighbor graph, a genetic search, and a merge."""

from fastclust.gaic.method import Clustering, agreement, cluster, predict

__all__ = ["Clustering", "agreement", "cluster", "predict"]
