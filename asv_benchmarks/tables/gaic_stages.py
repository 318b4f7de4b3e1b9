"""What each stage of the default method gains: the mean adjusted Rand index without it."""

from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
from sklearn.metrics import roc_auc_score

from asv_benchmarks.racing import Cells
from asv_benchmarks.suite.vector_sets import Table, ours, tables
from asv_benchmarks.suite.vectors import gaussian
from fastclust import gaic
from fastclust.gaic import choice, default, graph, tree, valleys

SEEDS = range(4)
STAGES = {
    "Nothing": nullcontext,
    "Lists that end at a gap": partial(patch.multiple, graph, RARE_GAP=1e9, USUAL_GAP=1e9),
    "Strays": partial(patch.object, graph, "REACH", 1e9),
    "The term kept⁸": partial(patch.object, tree, "WALK_STEPS", 0),
    "Crumbs join a neighbor": partial(patch.object, choice, "LEAST_BELIEF", 0),
    "Trust, with k": partial(patch.object, choice, "TRUST", 1e-3),
    "Clouds stay whole": partial(patch.object, default, "join_featureless", lambda *a: a[1]),
    "Voids": partial(patch.object, valleys, "VOID_SHARE", 1),
    "Rows move last": partial(patch.object, default, "_settle", lambda *a: a[1]),
}


def plain_cases() -> list[Table]:
    """Return tables with one right answer: a cloud, a cloud with a stray row, and tiny groups."""
    cases = []
    for columns in (2, 8, 64):
        X, trios = gaussian(600, columns), np.arange(600) // 3
        stray = np.arange(600) == 0
        cases += [
            (X, np.zeros(600, int)),
            (X + 50 * stray[:, None], stray),
            (X + 4000 / columns**2 * gaussian(200, columns, seed=1)[trios] + 3 * X[trios], trios),
        ]
    return [Table(X, truth[None] + 1) for X, truth in cases]


def ranking(table: Table) -> float:
    """Return how well confidence ranks the rows that lack their group's commonest label."""
    found, truth = gaic.cluster(table.X, n_jobs=1), table.references[0]
    counts = np.zeros((found.labels.max() + 1, truth.max() + 1))
    np.add.at(counts, (found.labels, truth), 1)
    return roc_auc_score(counts.argmax(axis=1)[found.labels] == truth, found.confidence)


def mean_ari(suite: list[Table], k_given: bool, seed: int) -> Any:
    """Score one seed on a suite."""
    return np.mean([table.ari(partial(ours, seed=seed), k_given) for table in suite])


def rows() -> Iterator[Cells]:
    """Yield the full method, and then the method without each stage."""
    columns = {
        f"`{suite}`{', k' * k_given}": (tables(suite), k_given)
        for k_given in (False, True)
        for suite in ("shapes", "real")
    } | {"Plain cases": (plain_cases(), False)}
    for stage, removed in STAGES.items():
        row = {"Taken out": stage}
        with removed():
            for name, (suite, k_given) in columns.items():
                scores = [mean_ari(suite, k_given, seed) for seed in SEEDS]
                spread = f" ({min(scores):.3f}–{max(scores):.3f})" if stage == "Nothing" else ""
                row[name] = f"{np.mean(scores):.3f}{spread}"
            row["Confidence"] = f"{np.mean([ranking(table) for table in tables('real')]):.2f}"
        yield row
