"""The accuracy of grouping scans with default settings, without and with the number of groups."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import fastclust
from asv_benchmarks.racing import Cells
from asv_benchmarks.suite import picture_sets, tasks

SURE = 0.9


def carry_commonest(truth: picture_sets.Truth, result: "fastclust.Result") -> list[bool]:
    """Tell which files have their group's commonest label. One in no group does not."""
    labels = [truth[Path(path)] for path in result.paths]
    counts = Counter(zip(result.labels, labels, strict=True))
    commonest = {group: label for (group, label), _ in reversed(counts.most_common()) if group >= 0}
    return [
        commonest.get(group) == label for group, label in zip(result.labels, labels, strict=True)
    ]


def measure(pictures: picture_sets.PictureSet) -> Cells:
    """Return the row of one set."""
    with tempfile.TemporaryDirectory() as scratch:
        truth = pictures.write(Path(scratch, "files"))
        count = len(set(truth.values()))
        free, given = (
            pictures.cluster(truth, k, output=Path(scratch, "out")) for k in (None, count)
        )
    right = carry_commonest(truth, free)
    sure = [ok for ok, row in zip(right, free.rows, strict=True) if (row.confidence or 0) >= SURE]
    return {
        "Set": pictures.name,
        "Files": str(len(truth)),
        "Labels": str(count),
        "Groups found": str(len(free.groups)),
        "NMI": f"{tasks.nmi(truth, free):.2f}",
        "Purity": f"{sum(right) / len(right):.2f}",
        "Sure, and right": f"{len(sure)}, {sum(sure)}",
        "NMI with `-k`": f"{tasks.nmi(truth, given):.2f}",
    }


def rows() -> Iterator[Cells]:
    """Yield the real sets, then the rendered ones."""
    return map(measure, picture_sets.SCANS + picture_sets.PILES + picture_sets.RENDERED)
