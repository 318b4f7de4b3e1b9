"""Bottom-up clustering (GAIC): a neighbor graph, a genetic search, and a merge.

`published` takes those steps as the paper does. By default the search only makes small patches,
`tree` merges them all the way, and `choice` keeps the groups that outlast the most resolutions.
"""

from fastclust.gaic.clustering import Clustering
from fastclust.gaic.method import cluster, predict

__all__ = ["Clustering", "cluster", "predict"]
