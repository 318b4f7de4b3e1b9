"""Bottom-up clustering (GAIC): a neighbor graph, a genetic search, and a merge."""

from fastclust.gaic.method import Clustering, cluster, vote

__all__ = ["Clustering", "cluster", "vote"]
