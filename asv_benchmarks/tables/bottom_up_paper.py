"""The bottom-up paper's experiments on the nearest data at hand, as NMI."""

import hashlib
import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.cluster import HDBSCAN, AgglomerativeClustering, KMeans, SpectralClustering

import fastclust
from asv_benchmarks.racing import Cells
from asv_benchmarks.suite import real_data, rendered, tasks
from fastclust.io.state import STATE_NAME, State

Truth = dict[Path, str]


def vectors_of(truth: Truth, cluster: Any, descriptor: str) -> tuple[np.ndarray, list[str]]:
    """Return the vectors that a job stores, in order of content hash, and their labels."""
    with tempfile.TemporaryDirectory() as output:
        result = cluster(truth, 1, descriptor=descriptor, output=output)
        job = "images" if "textures" in next(iter(truth)).parts else "documents"
        with State(Path(output, STATE_NAME), job) as state:
            (kind,) = state.setting("groups")["descriptors"]
            vectors = np.array(state.arrays(f"groups/{kind}")["vectors"])
    grouped = [Path(row.name) for row in result.rows if row.status == "ok"]
    labels = {hashlib.sha256(path.read_bytes()).digest(): truth[path] for path in grouped}
    return vectors, [labels[digest] for digest in sorted(labels)]


def methods(labels: list[str]) -> dict[str, Any]:
    """Return each column's estimator. The band is as wide as a mean class."""
    k = len(set(labels))
    paper = partial(fastclust.GAIC, resolution=1.0)
    band = len(labels) // k
    return {
        "Base": paper(),
        "Band": paper(bandwidth=band),
        "Merge": paper(k),
        "Both": paper(k, bandwidth=band),
        "Both, sorted": paper(k, bandwidth=band, order=np.argsort(labels, kind="stable")),
        "Defaults": fastclust.GAIC(k),
        "k-means": KMeans(k, n_init=10, random_state=0),
        "Ward": AgglomerativeClustering(k),
        "Spectral": SpectralClustering(k, affinity="nearest_neighbors", random_state=0),
        "HDBSCAN": HDBSCAN(copy=True),
    }


def experiments(scratch: Path) -> Iterator[tuple[str, Truth, Any]]:
    """Yield the name, labelled files and job of each experiment."""
    for task in tasks.TASKS:
        if task.each is None and (task.only or task.folder != "text"):
            yield task.name, task.truth(), task.cluster
    both = real_data.labelled("text", ["serbian_latin", "serbian_cyrillic"])
    yield "Text: Serbian in Latin, Cyrillic", both, fastclust.cluster_documents
    for name, write in [
        ("Rendered: Latin, Cyrillic, Glagolitic", rendered.three_scripts),
        ("Rendered: worn old Slavic labels", rendered.worn_labels),
    ]:
        yield name, write(Path(tempfile.mkdtemp(dir=scratch))), fastclust.cluster_documents


def rows() -> Iterator[Cells]:
    """Yield each experiment with the published descriptor and ours, then the means."""
    warnings.filterwarnings("ignore", "Graph is not fully connected")
    seen: dict[str, list[dict[str, float]]] = {"published": [], "default": []}
    with tempfile.TemporaryDirectory() as scratch:
        for name, truth, cluster in experiments(Path(scratch)):
            for descriptor, earlier in seen.items():
                vectors, labels = vectors_of(truth, cluster, descriptor)
                scores = {
                    method: fastclust.score(labels, estimator.fit_predict(vectors)).nmi
                    for method, estimator in methods(labels).items()
                }
                earlier.append(scores)
                yield _row(name, descriptor, scores)
    for descriptor, scores in seen.items():
        means = {method: np.mean([each[method] for each in scores]) for method in scores[0]}
        yield _row("**Mean**", descriptor, means)


def _row(name: str, descriptor: str, scores: dict[str, float]) -> Cells:
    return {"Set": name, "Descriptor": descriptor} | {key: f"{scores[key]:.2f}" for key in scores}
