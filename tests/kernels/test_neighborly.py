"""The kernels as good neighbours in a process: threads, fork, read-only places and Ctrl-C."""

import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_equal
from scipy.sparse import issparse

import fastclust
from fastclust import kernels

KERNELS = [name for name in kernels.__all__ if name.islower()]
IN_NUMBA = ["crossover", "ending_response", "evolve", "modularity", "mutate", "nearest_neurons"]
OFFSETS = [(0, 1), (1, 1), (1, 0), (1, -1)]
NOTICE = "Compiling fastclust's kernels"
CPU_ALLOWANCE = 10  # Seconds of processor time, which a busy machine does not use up.
ROOT = Path(__file__).parents[2]

unix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def noise(*shape, below=256):
    array = np.random.default_rng(shape).integers(below, size=shape, dtype=np.uint8)
    array.setflags(write=False)
    return array


@cache
def arguments():
    """Read-only input for each kernel, large enough that most divide it among threads."""
    gray, labels = noise(1024, 1024, below=16), noise(1500, below=12)
    X = noise(1500, 24).astype(np.float32)
    graph = kernels.neighbor_graph(X, 5)
    for array in (X, graph.data, graph.indices, graph.indptr):
        array.setflags(write=False)
    return {
        "approximate_knn": ([X, 5], {"n_jobs": 2}),
        "complete_linkage": ([X], {"n_jobs": 2}),
        "crossover": ([graph, labels, labels[::-1]], {}),
        "ending_response": ([noise(3000, 32), noise(999, 32), 99], {"metric": "hamming"}),
        "evolve": ([graph], {"n_jobs": 2}),
        "glcm": ([gray, OFFSETS, 16], {"n_jobs": 2}),
        "haralick": ([gray, OFFSETS, 16], {"n_jobs": 2}),
        "keypoints": ([noise(96, 96)], {}),
        "knn": ([X, 5], {"n_jobs": 2}),
        "merge_clusters": ([X, labels, 3], {"n_jobs": 2}),
        "modularity": ([graph, labels], {}),
        "mutate": ([graph, labels], {}),
        "nearest_neurons": ([noise(4000, 256), noise(64, 256), 3], {"n_jobs": 2}),
        "neighbor_graph": ([X, 5], {"n_jobs": 2}),
        "quantize": ([gray, 4], {"n_jobs": 2}),
        "texture_map": ([gray[:130, :20], OFFSETS, 16], {"window": 5, "n_jobs": 2}),
    }


def answer(name):
    given, options = arguments()[name]
    found = getattr(kernels, name)(*given, **options)
    return (found.data, found.indices, found.indptr) if issparse(found) else found


def run_python(code, folder=ROOT, **variables):
    """Run `code` in a new process, and return what it wrote to stderr."""
    path = os.pathsep.join(map(str, [folder, *sys.path]))
    done = subprocess.run(
        [sys.executable, "-c", code],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": path} | variables,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stderr


@pytest.mark.parametrize("name", KERNELS)
def test_several_threads_share_read_only_input(name):
    expected, together = answer(name), threading.Barrier(4)

    def call(_):
        together.wait()
        return answer(name)

    with ThreadPoolExecutor(4) as threads:
        assert_equal(list(threads.map(call, range(8))), [expected] * 8)


@unix_only
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_of_a_process_with_threads_gets_the_same_answers():
    expected = [answer(name) for name in KERNELS]
    with multiprocessing.get_context("fork").Pool(1) as child:
        assert_equal(child.map(answer, KERNELS), expected)


def test_the_cython_kernels_do_not_import_numba():
    names = [name for name in KERNELS if name not in IN_NUMBA]
    run_python(
        f"import sys; from {__name__} import answer\n"
        f"for name in {names}: answer(name)\n"
        "assert 'numba' not in sys.modules"
    )


COUNT_BITS = """
import numpy as np
from fastclust.kernels import *
bits = np.uint8([[0], [7]])
assert ending_response(bits, bits[:1], 1, metric="hamming").distance.tolist() == [0, 3]
"""


def test_only_the_first_run_compiles_and_says_so(tmp_path):
    assert run_python(COUNT_BITS, NUMBA_CACHE_DIR=str(tmp_path)).count(NOTICE) == 1
    assert run_python(COUNT_BITS, NUMBA_CACHE_DIR=str(tmp_path)) == ""


@unix_only
def test_numba_kernels_work_with_nowhere_to_cache(tmp_path):
    # Permissions do not stop root, so a file stands where each folder would be made.
    package = shutil.copytree(
        Path(fastclust.__file__).parent,
        tmp_path / "fastclust",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    for source in package.rglob("__init__.py"):
        source.with_name("__pycache__").touch()
    blocked = dict.fromkeys(
        ["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(package / "__pycache__")
    )
    assert NOTICE in run_python(COUNT_BITS, tmp_path, **blocked)
    assert not list(tmp_path.rglob("*.nbi"))


def long_job(name):
    """Return a call that needs many times `CPU_ALLOWANCE`, and the seconds to let it start."""
    kernel, offsets = partial(getattr(kernels, name), n_jobs=2), OFFSETS * 5000
    if name == "knn":
        return partial(kernel, noise(1_000_000, 32), 1), 0.6
    if name == "complete_linkage":
        return partial(kernel, noise(60_000, 512)), 0.6
    if name == "merge_clusters":
        return partial(kernel, noise(1_000_000, 64, below=2), noise(1_000_000, below=3), 2), 1.5
    if name == "glcm":
        return partial(kernel, noise(4096, 4096, below=2), offsets, 2), 0.2
    if name == "haralick":
        gray = noise(4096, 1024, below=2)
        return partial(kernel, gray, offsets, 2, labels=np.ones_like(gray)), 0.3
    if name == "texture_map":
        gray = noise(2048, 2048, below=32)
        return partial(kernel, gray, OFFSETS * 2, 32, window=1001, features="entropy"), 0.2
    rows = noise(1_000_000, 32)
    if name == "ending_response":
        kernel = partial(kernel, metric="hamming")
    kernel(rows[:500], rows[:500], 1)  # Compiles.
    return partial(kernel, rows, rows, 1), 0.2


def interrupt(name):
    """Press Ctrl-C in a long job, in a process that the system ends long before the job could."""
    import resource

    call, delay = long_job(name)
    allowed = int(sum(os.times()[:2])) + CPU_ALLOWANCE
    resource.setrlimit(resource.RLIMIT_CPU, (allowed, allowed))
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    threading.Timer(delay, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        call()


@unix_only
@pytest.mark.parametrize(
    "name",
    [
        "complete_linkage",
        "ending_response",
        "glcm",
        "haralick",
        "knn",
        "merge_clusters",
        "nearest_neurons",
        "texture_map",
    ],
)
def test_ctrl_c_stops_every_thread_of_a_long_job(name):
    run_python(f"from {__name__} import interrupt; interrupt({name!r})")
