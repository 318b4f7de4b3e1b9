import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from llvmlite.binding import get_host_cpu_features
from numpy.testing import assert_allclose, assert_array_equal

from fastclust._engine import hamming as _hamming
from fastclust.kernels import ending_response
from tests.kernels import test_neurons
from tests.kernels.test_neurons import draw
from tests.twins import responses as twin


def check(endings, descriptors, metric, n_jobs=1):
    alpha = 3.2 * endings.shape[1]
    count, nearest, distance = twin.ending_response(endings, descriptors, alpha, metric)
    response = ending_response(endings, descriptors, alpha, metric=metric, n_jobs=n_jobs)
    assert response.count == count
    assert_array_equal(response.nearest, nearest)
    assert_allclose(response.distance, distance, rtol=1e-12)


def check_matches(first, second):
    expected = twin.match_bits(first, second)
    for ours, theirs in zip(_hamming.match_bits(first, second), expected, strict=True):
        assert_array_equal(ours, theirs)


@pytest.mark.parametrize("width", [1, 16, 32, 61, 64, 100])
@pytest.mark.parametrize(("endings", "descriptors"), [(1, 1), (3, 300), (131, 530)])
def test_hamming_agrees_with_brute_force(rng, width, endings, descriptors):
    check(draw(rng, endings, width, "uint8"), draw(rng, descriptors, width, "uint8"), "hamming")


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize(("endings", "descriptors"), [(1, 1), (131, 203)])
def test_euclidean_agrees_with_brute_force(rng, dtype, endings, descriptors):
    check(draw(rng, endings, 128, dtype), draw(rng, descriptors, 128, dtype), "euclidean")


@pytest.mark.parametrize("width", [32, 64])
def test_distances_beyond_a_byte_are_exact(width):
    descriptors = np.full((100, width), 255, np.uint8)
    check(np.zeros_like(descriptors), descriptors, "hamming")
    descriptors[70, 3] = 254
    check(np.zeros_like(descriptors), descriptors, "hamming")


def test_pieces_of_strided_bits_give_the_same_answer(rng, monkeypatch):
    monkeypatch.setattr(_hamming, "PIECE_WORK", 100_000)
    bits = draw(rng, 600, 64, "uint8")
    check(bits[:300, ::2], bits[:300:-1, 1::2], "hamming", n_jobs=2)


@pytest.mark.parametrize(("first", "second"), [(1, 1), (128, 256), (129, 257), (300, 40)])
@pytest.mark.parametrize("kept", [0b1111_1111, 0b0001_0000], ids=["noise", "many ties"])
def test_matches_agree_with_brute_force(rng, first, second, kept):
    check_matches(draw(rng, first, 32, "uint8") & kept, draw(rng, second, 32, "uint8") & kept)


def test_nothing_matches_an_empty_set():
    some, none = np.zeros((2, 32), np.uint8), np.zeros((0, 32), np.uint8)
    assert not _hamming.match_bits(some, none).mutual.any()
    assert not _hamming.match_bits(none, some).nearest.size
    count, nearest, distance = ending_response(some, none, np.inf, metric="hamming")
    assert (count, list(nearest), list(distance)) == (0, [-1, -1], [np.inf, np.inf])
    assert ending_response(none, some, 1, metric="euclidean").count == 0


def test_an_ending_at_exactly_alpha_does_not_respond():
    assert ending_response([[0, 0]], [[3, 4]], 5, metric="euclidean").count == 0
    assert ending_response([[0, 0]], [[3, 4]], 5.001, metric="euclidean").count == 1


@pytest.mark.parametrize(
    ("endings", "alpha", "metric", "message"),
    [
        ([[0, 1]], 1, "cosine", "metric must be one of euclidean, hamming; got 'cosine'"),
        ([[0.0, 1.0]], 1, "hamming", "endings must be bits packed into uint8.*float64"),
        ([[0, 1, 2]], 1, "euclidean", "descriptors has 2 columns, but endings has 3"),
        ([[]], 1, "euclidean", "endings must have at least one column"),
        ([[0, np.nan]], 1, "euclidean", r"endings contains NaN at \[0, 1\]"),
        ([[0, 1]], np.nan, "euclidean", "alpha must be a number, at least 0; got nan"),
        ([[0, 1]], -1, "euclidean", "got -1"),
        ([[0, 1]], "1", "euclidean", "got '1'"),
    ],
)
def test_bad_arguments_are_named(endings, alpha, metric, message):
    with pytest.raises(ValueError, match=message):
        ending_response(endings, np.zeros((1, 2), np.uint8), alpha, metric=metric)


def check_every_loop(register_bytes):
    assert register_bytes == _hamming.LANES
    rng = np.random.default_rng(0)
    check_matches(draw(rng, 131, 32, "uint8"), draw(rng, 300, 32, "uint8"))
    check(draw(rng, 5, 32, "uint8"), draw(rng, 9, 32, "uint8"), "hamming")
    for dtype, queries in [("int8", 1), ("int8", 37), ("float32", 37)]:
        test_neurons.check(draw(rng, 203, 301, dtype), draw(rng, queries, 301, dtype), 7)


@pytest.mark.parametrize(
    ("cpu", "features", "register_bytes"), [("generic", [], 16), ("haswell", ["avx2"], 32)]
)
def test_narrower_instruction_sets(cpu, features, register_bytes):
    if not all(map(get_host_cpu_features().get, features)):
        pytest.skip(f"this processor cannot run code for {cpu}")
    target = {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": ",".join(f"+{f}" for f in features)}
    code = f"from {__name__} import check_every_loop; check_every_loop({register_bytes})"
    root = Path(__file__).parents[2]
    subprocess.run([sys.executable, "-c", code], env=os.environ | target, cwd=root, check=True)
