"""The documents command on text files, beside scikit-learn's character TF-IDF with k-means."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from asv_benchmarks.processes import fresh_job, run_python
from asv_benchmarks.racing import Cells, race
from asv_benchmarks.suite import tasks

PEER = """
import pathlib, sys
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
paths = sorted(pathlib.Path(sys.argv[1]).rglob("*.txt"))
vectorizer = TfidfVectorizer(input="filename", analyzer="char_wb", ngram_range=(1, 3))
print(KMeans(int(sys.argv[2]), random_state=0).fit_predict(vectorizer.fit_transform(paths)))
"""


def rows() -> Iterator[Cells]:
    """Yield a small collection and a large one."""
    for files, target in [(200, 1), (10_000, 3)]:
        with tempfile.TemporaryDirectory() as folder:
            count = len(set(tasks.write_all_languages(Path(folder), files).values()))
            yield race(
                f"`documents`, {files:,} text files",
                partial(fresh_job, "documents", folder, "-k", count, "-j", 1),
                {"scikit-learn": partial(run_python, PEER, folder, count)},
                target=target,
            )
