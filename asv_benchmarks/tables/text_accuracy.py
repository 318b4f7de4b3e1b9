"""Texts by language with default settings, beside CLD2, which was trained to name languages."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pycld2

import fastclust
from asv_benchmarks.racing import Cells
from asv_benchmarks.suite.texts import SETS, is_in_majority

SURE = 0.9


def identify(text: str) -> str:
    """Return CLD2's best guess. It refuses control characters, so those are left out."""
    printable = text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
    return pycld2.detect(printable, isPlainText=True, bestEffort=True)[2][0][1]


def rows() -> Iterator[Cells]:
    """Yield each set."""
    for name, texts in SETS.items():
        strings, truth = texts.read()
        count = len(set(truth))
        found, given = (fastclust.cluster_texts(strings, k) for k in (None, count))
        guesses = np.unique(list(map(identify, strings)), return_inverse=True)[1]
        is_sure = found.confidence >= SURE
        right = is_in_majority(truth, found.labels.tolist())[is_sure]
        yield {
            "Set": name,
            "Texts": f"{len(truth):,}",
            "Languages": str(count),
            "Groups: NMI / purity": _scores(truth, found.labels),
            "CLD2": _scores(truth, guesses),
            "With `-k`": _scores(truth, given.labels),
            "Sure: right": f"{is_sure.mean():.0%}: {right.mean():.1%}" if len(right) else "0%",
        }


def _scores(truth: Sequence[str], labels: Any) -> str:
    if len(set(truth)) == 1:
        return str(len(set(labels)))
    purity = is_in_majority(truth, labels.tolist()).mean()
    return f"{len(set(labels))}: {fastclust.score(truth, labels).nmi:.3f} / {purity:.3f}"
