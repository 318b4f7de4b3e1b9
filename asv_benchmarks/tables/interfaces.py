"""The estimator, the functions and the command, beside what a user would write with the peers."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import igraph
import numpy as np
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph

import fastclust
from asv_benchmarks.processes import fresh_job, run_python
from asv_benchmarks.racing import Cells, race
from asv_benchmarks.suite import tasks
from asv_benchmarks.suite.vectors import blobs

VECTORS_SCRIPT = """
import sys, numpy
from sklearn.cluster import HDBSCAN
labels = HDBSCAN(copy=True).fit_predict(numpy.loadtxt(sys.argv[1], delimiter=","))
numpy.savetxt(sys.argv[1] + ".labels", labels, "%d")
"""


def leiden(points: np.ndarray) -> list[int]:
    """Cluster the graph of 15 neighbors, as single-cell toolkits do."""
    edges = np.column_stack(kneighbors_graph(points, 15).nonzero())
    return igraph.Graph(len(points), edges).community_leiden("modularity").membership


def tfidf_k_means(paths: Any, count: int) -> np.ndarray:
    """Cluster text files as scikit-learn's examples do."""
    vectorizer = TfidfVectorizer(input="filename", analyzer="char_wb", ngram_range=(1, 3))
    return KMeans(count, random_state=0).fit_predict(vectorizer.fit_transform(paths))


def rows() -> Iterator[Cells]:
    """Yield small and large inputs for each interface."""
    for size in (200, 2000, 20_000):
        points, labels = blobs(size, 24, 7)
        peers = {
            "neighbor graph, Leiden": partial(leiden, points),
            "HDBSCAN": partial(HDBSCAN(copy=True).fit, points),
        }
        model = fastclust.GAIC(n_jobs=1)
        yield race(f"`GAIC().fit`, {size:,} × 24", partial(model.fit, points), peers)
        voters = KNeighborsClassifier(15).fit(points, labels)
        queries = points[: size // 4] + 0.1
        yield race(
            f"`GAIC.predict`, {len(queries):,} new rows",
            partial(model.predict, queries),
            {"`KNeighborsClassifier`": partial(voters.predict, queries)},
        )
        with tempfile.TemporaryDirectory() as scratch:
            np.savetxt(table := Path(scratch, "table.csv"), points, "%.6f", ",")
            yield race(
                f"`fastclust vectors`, {size:,} × 24",
                partial(fresh_job, "vectors", table, "-j", 1),
                {"script with HDBSCAN": partial(run_python, VECTORS_SCRIPT, table)},
            )
    for size in (34, 1700):
        with tempfile.TemporaryDirectory() as scratch:
            paths = list(tasks.write_all_languages(Path(scratch), size))
            yield race(
                f"`cluster_documents`, {size:,} texts",
                partial(fastclust.cluster_documents, paths, 17, n_jobs=1),
                {"TF-IDF, k-means": partial(tfidf_k_means, paths, 17)},
            )
