"""The bottom-up paper's experiments on the nearest data at hand, as NMI."""

import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from sklearn.cluster import AgglomerativeClustering, KMeans, SpectralClustering

import fastclust
from asv_benchmarks.racing import Cells
from asv_benchmarks.suite import real_data, rendered, tasks
from fastclust import gaic

Truth = dict[Path, str]


def in_place_of_gaic(estimator: Any) -> Any:
    """Let a job group its vectors with a peer."""
    cluster = gaic.cluster

    def substitute(X: Any, *arguments: Any, **options: Any) -> gaic.Clustering:
        return replace(cluster(X, *arguments, **options), labels=estimator.fit_predict(X))

    return patch.object(gaic, "cluster", substitute)


def measure(truth: Truth, job: Any, scratch: Path) -> dict[str, float]:
    """Return each column's score. The band is as wide as a mean class."""
    k = len(set(truth.values()))
    band, shuffled = len(truth) // k, real_data.shuffled_copy(truth, scratch / "shuffled")
    by_class = {
        path.rename(path.with_name(f"{label.replace('/', '-')}-{path.name}")): label
        for path, label in real_data.shuffled_copy(truth, scratch / "sorted").items()
    }

    def paper(files: Truth, count: int | None, **options: Any) -> float:
        options |= {"output": scratch / "out", "forget": True, "resolution": 1.0}
        return tasks.nmi(files, job(files, count, descriptor="published", **options))

    scores = {
        "Base": paper(shuffled, None),
        "Band": paper(shuffled, None, bandwidth=band),
        "Merge": paper(shuffled, k),
        "Both": paper(shuffled, k, bandwidth=band),
        "Both, sorted": paper(by_class, k, bandwidth=band),
    }
    spectral = partial(SpectralClustering, affinity="nearest_neighbors", random_state=0)
    for name, peer in {
        "k-means": KMeans(k, n_init=10, random_state=0),
        "Ward": AgglomerativeClustering(k),
        "Spectral": spectral(k),
    }.items():
        with in_place_of_gaic(peer):
            scores[name] = paper(shuffled, k)
    return scores | {"Defaults": tasks.nmi(shuffled, job(shuffled, k))}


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
    """Yield each experiment, then the means."""
    warnings.filterwarnings("ignore", "Graph is not fully connected")
    seen = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, truth, job in experiments(Path(scratch)):
            seen.append(measure(truth, job, Path(tempfile.mkdtemp(dir=scratch))))
            yield _row(name, seen[-1])
    yield _row("**Mean**", {key: np.mean([each[key] for each in seen]) for key in seen[0]})


def _row(name: str, scores: dict[str, float]) -> Cells:
    return {"Set": name} | {key: f"{scores[key]:.2f}" for key in scores}
