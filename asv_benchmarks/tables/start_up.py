"""What small jobs cost, where start-up is most of the time."""

import os
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from timeit import timeit
from unittest.mock import patch

import numpy as np

import fastclust
from asv_benchmarks.processes import fresh_job, run_fastclust, run_python
from asv_benchmarks.racing import Cells, best_time, duration
from asv_benchmarks.suite import real_data
from asv_benchmarks.suite.vectors import blobs

TEN_FILES = [
    ("scenes", "photos", "photos"),
    ("documents", "texts", "text"),
    ("documents", "scans", "scans/script"),
    ("images", "images", "textures/wang"),
]


def row(case: str, call: Callable[[], object]) -> Cells:
    """Time a call, after one that fills the caches."""
    call()
    return {"Case": case, "Time": duration(best_time(call)[0])}


def rows() -> Iterator[Cells]:
    """Yield warm times on all cores, then what an empty cache adds to the first jobs."""
    yield row("`python -c 'import fastclust'`", partial(run_python, "import fastclust"))
    yield row("`fastclust --help`", partial(run_fastclust, "--help"))
    jobs = []
    for command, kind, folder in TEN_FILES:
        files = list(real_data.labelled(folder))
        jobs.append(partial(fresh_job, command, *files[:: len(files) // 10][:10]))
        yield row(f"`fastclust {command}`, ten {kind}", jobs[-1])
    points = blobs(200, 16, 4)[0]
    with tempfile.TemporaryDirectory() as scratch:
        np.savetxt(table := Path(scratch, "table.csv"), points, delimiter=",")
        yield row("`fastclust vectors`, 200 rows", partial(fresh_job, "vectors", table))
    yield row("`GAIC().fit`, 200 rows", partial(fastclust.GAIC().fit, points))
    yield row("`GAIC(4).fit`, 200 rows", partial(fastclust.GAIC(4).fit, points))

    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
        cold, warm = (timeit(lambda: [job() for job in jobs], number=1) for _ in range(2))
    compiling = duration(cold - warm)
    yield {"Case": "Compiling for all four jobs, once", "Time": compiling}
