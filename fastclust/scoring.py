"""Measures of a grouping against the truth."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust._checks import integer, real_array, require_finite


class Scores(NamedTuple):
    """How well groups match labels. All but the last are taken over the labelled items.

    Attributes
    ----------
    precision, recall, f
        B-cubed: for each item, the share of its group that has its label and the share of its
        label that is in its group, averaged, then their harmonic mean.
    nmi, ari
        Normalized mutual information (arithmetic mean) and the adjusted Rand index.
    accuracy_rate, loss_rate
        The OSOM paper's AR and NTR. The first is the share of a group that has its main label,
        averaged over groups; the second the share of a label outside its best group among those
        where it is the main one, averaged over labels.
    distractors_alone
        The share of unlabelled items in no group with others; None if there are none.
    """

    precision: float
    recall: float
    f: float
    nmi: float
    ari: float
    accuracy_rate: float
    loss_rate: float
    distractors_alone: float | None


def score(
    truth: Sequence[Hashable],
    clusters: ArrayLike,
    *,
    over: ArrayLike | None = None,
    min_size: int = 2,
) -> Scores:
    """Score a grouping.

    Parameters
    ----------
    truth
        Each item's label. An empty string, None or NaN marks a distractor, which lowers the
        precision of any group that it joins.
    clusters
        Each item's group. An item with -1 is a group of its own.
    over
        A mask of the items to score, by default all. The others still count as group members.
    min_size
        The smallest group that counts toward the accuracy and loss rates.

    Examples
    --------
    >>> scores = score(["a", "a", "b", ""], [0, 0, 1, 1])
    >>> round(scores.precision, 3), scores.recall, scores.distractors_alone
    (0.833, 1.0, 0.0)
    """
    from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

    numbers: dict[Hashable, int] = {}
    given = [-1 if _is_missing(name) else numbers.setdefault(name, len(numbers)) for name in truth]
    distractor = np.array(given) < 0
    clusters = real_array(clusters, "clusters", 1)
    require_finite(clusters, "clusters")
    if len(clusters) != len(given):
        raise ValueError(f"there are {len(given)} labels for groups of shape {clusters.shape}")
    mask = np.ones(len(given), bool) if over is None else np.asarray(over)
    if mask.shape != clusters.shape or not np.isin(mask, (0, 1)).all():
        raise ValueError(f"over must hold True or False for each of the {len(given)} items")
    scored = ~distractor & mask.astype(bool)
    if not scored.any():
        raise ValueError("no item has a label")

    label, group = _each_loner_apart(given), _each_loner_apart(clusters)
    _, pair, pair_sizes = np.unique(
        label * len(group) + group, return_inverse=True, return_counts=True
    )
    shared, group_size = pair_sizes[pair], np.bincount(group)[group]
    purity, coverage = shared / group_size, shared / np.bincount(label)[label]
    precision, recall = float(purity[scored].mean()), float(coverage[scored].mean())

    counted = group_size >= integer(min_size, "min_size", 1)
    best_purity = _largest(purity, group)
    found = _largest(np.where(counted & (purity == best_purity[group]), coverage, 0), label)
    groups = np.unique(group[counted & (scored | (over is None))])
    return Scores(
        precision,
        recall,
        f=2 * precision * recall / (precision + recall),
        nmi=float(normalized_mutual_info_score(label[scored], group[scored])),
        ari=float(adjusted_rand_score(label[scored], group[scored])),
        accuracy_rate=float(best_purity[groups].mean()) if len(groups) else 1.0,
        loss_rate=float(1 - found[np.unique(label[scored])].mean()),
        distractors_alone=float((group_size[distractor] == 1).mean()) if distractor.any() else None,
    )


def _is_missing(label: Hashable) -> bool:
    try:
        return label in ("", None) or label != label
    except TypeError:  # Comparing pandas's NA gives neither true nor false.
        return True


def _each_loner_apart(labels: ArrayLike) -> NDArray[np.intp]:
    """Renumber from 0, giving each negative label a number of its own."""
    labels = np.asarray(labels)
    return np.unique(
        np.where(labels < 0, -1 - np.arange(len(labels)), labels), return_inverse=True
    )[1]


def _largest(values: NDArray[Any], keys: NDArray[np.intp]) -> NDArray[np.float64]:
    largest = np.zeros(keys.max() + 1)
    np.maximum.at(largest, keys, values)
    return largest
