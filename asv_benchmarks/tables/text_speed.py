"""The documents command on text files and one thread, beside scripts that do the like."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from asv_benchmarks.processes import fresh_job, run_python
from asv_benchmarks.racing import Cells, best_time, duration
from asv_benchmarks.suite import tasks

CLD2 = """
import pathlib, sys, pycld2
for path in sorted(pathlib.Path(sys.argv[1]).rglob("*.txt")):
    try:
        print(path, pycld2.detect(path.read_bytes())[2][0][1])
    except pycld2.error:
        print(path, "un")
"""
TF_IDF = """
import pathlib, sys
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from threadpoolctl import threadpool_limits
paths = sorted(pathlib.Path(sys.argv[1]).rglob("*.txt"))
vectorizer = TfidfVectorizer(input="filename", analyzer="char_wb", ngram_range=(1, 3))
with threadpool_limits(1):
    print(KMeans(int(sys.argv[2]), random_state=0).fit_predict(vectorizer.fit_transform(paths)))
"""


def rows() -> Iterator[Cells]:
    """Yield a small collection and a large one."""
    yield from map(row, (200, 20_000))


def row(files: int) -> Cells:
    """Time each program on so many texts."""
    with tempfile.TemporaryDirectory() as folder:
        count = len(set(tasks.write_all_languages(Path(folder), files).values()))
        ours = partial(fresh_job, "documents", folder, "-j", 1)
        calls = {
            "fastclust": ours,
            "With `--encoding utf-8`": partial(ours, "--encoding", "utf-8"),
            "CLD2": partial(run_python, CLD2, folder),
            "TF-IDF and k-means": partial(run_python, TF_IDF, folder, count),
        }
        times = {name: duration(best_time(call)[0]) for name, call in calls.items()}
    return {"Files": f"{files:,}"} | times
