"""NMI of the documents and images jobs with default settings, on copies under shuffled names."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import fastclust
from asv_benchmarks.racing import Cells
from asv_benchmarks.suite import real_data, rendered, tasks

HEADINGS = ["Set", "Files", "k", "NMI, k given", "Target", "NMI, k found", "Groups found"]
DRAWN = [
    ("Rendered: Latin, Cyrillic, Glagolitic", rendered.three_scripts, 1),
    ("Rendered: worn old Slavic labels", rendered.worn_labels, 0.95),
    ("Rendered: Chinese, Japanese, Korean", rendered.east_asian_scripts, 1),
    (
        "Recombined text: 500 English, 10 French",
        partial(tasks.write_texts, counts={"english": 500, "french": 10}),
        1,
    ),
]


def measure(
    name: str, write: Callable[[Path], dict[Path, str]], cluster: Any, target: float
) -> tuple[Cells, list[float]]:
    """Return the row of one set, and its NMI with and without the number of groups."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "files")
        folder.mkdir()
        truth = write(folder)
        count = len(set(truth.values()))
        results = [cluster(folder, k, output=Path(scratch, "out")) for k in (count, None)]
    given, found = scores = [tasks.nmi(truth, result) for result in results]
    cells = [name, len(truth), count, f"{given:.3f}", f"{target:.2f}", f"{found:.3f}"]
    return _row([*cells, len(results[1].groups)]), scores


def rows() -> Iterator[Cells]:
    """Yield the real sets, their mean, the generated sets, and each language alone."""
    real = []
    for task in tasks.TASKS:
        copy = partial(real_data.shuffled_copy, task.truth())
        row, scores = measure(task.name, copy, task.cluster, task.target)
        real.append(scores)
        yield row
    given, found = np.mean(real, axis=0)
    yield _row(["**Mean of the real sets**", "", "", f"{given:.3f}", "", f"{found:.3f}", ""])
    for name, write, target in DRAWN:
        yield measure(name, write, fastclust.cluster_documents, target)[0]
    alone = [fastclust.cluster_documents(folder) for folder in real_data.folder("text").iterdir()]
    whole = sum(len(result.groups) == 1 for result in alone)
    yield _row(["Text: each language alone", 60, 1, "", "", "", f"1 for {whole} of {len(alone)}"])


def _row(cells: list[Any]) -> Cells:
    return dict(zip(HEADINGS, map(str, cells), strict=True))
