import sqlite3
from contextlib import closing

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from fastclust import OSOM, FastclustError
from tests.osom.photos import photo
from tests.osom.pictures import views

PUBLISHED = {"geometry": False, "link": False, "max_endings": None, "batch_size": 1}


def by_hand(**changes):
    return OSOM(**{**PUBLISHED, "metric": "euclidean", "alpha": 1, "threshold": 1, **changes})


def plain(x, *local):
    return x, np.array(local)[:, np.newaxis]


STREAM = [
    plain([0, 0], 0, 10, 20),
    plain([1, 0], 0.5, 10.5, 50),
    plain([2, 0], 20.5, 49, 80),
    plain([0, 1], 0.85, 20.5, 80.5),
]


def test_the_equations_by_hand():
    # 9: the first photo becomes a neuron.
    model = by_hand().partial_fit(STREAM[:1])
    assert_allclose(model.weights_, [[0, 0]])
    assert_allclose(model.endings(0).ravel(), [0, 10, 20])

    # 2 to 4: endings 0 and 10 respond, and 2 > 1. 5 to 8: they move by 0.7, and 50 is added.
    model.partial_fit(STREAM[1:2])
    assert_allclose(model.weights_, [[0.7, 0]])
    assert_allclose(model.endings(0).ravel(), [0.35, 10.35, 20, 50], 1e-6)

    # Both comparisons are strict: 49 is not within 1 of 50, and one ending is not more than 1.
    model.partial_fit(STREAM[2:3])
    assert_allclose(model.weights_, [[0.7, 0], [2, 0]])

    # 1: both neurons would respond, but the nearer is first. Its rate is down to 0.4, as is that
    # of the ending 0.35, while the ending 20 has yet to learn and moves by 0.7.
    model.partial_fit(STREAM[3:])
    assert_allclose(model.weights_, [[0.42, 0.4], [2, 0]], 1e-6)
    assert_allclose(model.endings(0).ravel(), [0.55, 10.35, 20.35, 50, 80.5], 1e-6)
    assert_allclose(model.endings(1).ravel(), [20.5, 49, 80])
    assert model.neurons_.tolist() == [0, 0, 1, 0]
    assert model.labels_.tolist() == [0, 0, -1, 0]


def test_the_rate_falls_by_steps_to_its_final_value():
    model, gaps = by_hand(final_rate=0.02).fit([plain([0], 0, 5)]), [1]
    for _ in range(5):
        gaps.append(1 - model.partial_fit([plain([1], 0, 5)]).weights_[0, 0])
    assert_allclose(1 - np.divide(gaps[1:], gaps[:-1]), [0.7, 0.4, 0.1, 0.02, 0.02], 1e-4)


def test_new_neurons_and_endings_are_scaled_by_the_first_rate():
    model = by_hand(learning_rate=0.5).fit([plain([4], 2, 20), plain([2], 1, 10, 60)])
    assert_allclose(model.weights_, [[2]])
    assert_allclose(model.endings(0).ravel(), [1, 10, 30])


def test_only_the_nearest_neurons_may_respond():
    stream = [plain([0], 0, 10), plain([9], 30, 40), plain([8], 0, 10)]
    assert by_hand(n_candidates=1).fit(stream).labels_.tolist() == [-1, -1, -1]
    assert by_hand(n_candidates=2).fit(stream).labels_.tolist() == [0, -1, 0]


def test_old_neurons_merge_once_they_respond_to_each_other():
    stream = [*STREAM, plain([7, 7], 200, 300)]
    assert by_hand(merge_age=5).fit(stream).labels_.tolist() == [0, 0, -1, 0, -1]
    merged = by_hand(merge_age=2).fit(stream)
    assert merged.labels_.tolist() == [0, 0, 0, 0, -1]
    assert_allclose(merged.weights_, [[(3 * 0.42 + 2) / 4, 0.3], [7, 7]], 1e-6)
    assert len(merged.endings(0)) == 8


def test_linking_joins_every_responder():
    model = by_hand(link=True).fit(STREAM)
    assert model.labels_.tolist() == [0, 0, 0, 0]


def test_binary_endings_are_only_added_and_only_up_to_the_cap():
    first, second = photo(0, 0, seen=0.9), photo(0, 1, seen=0.9)
    endings = OSOM(max_endings=len(first[1]) + 5).fit([first, second, second]).endings(0)
    assert_array_equal(endings[:-5], first[1])
    assert all((second[1] == ending).all(axis=1).any() for ending in endings[-5:])


@pytest.mark.parametrize("link", [False, True])
@pytest.mark.parametrize("metric", ["hamming", "euclidean"])
def test_only_geometry_refuses_the_same_descriptors_in_other_places(rng, link, metric):
    x, codes, keypoints = photo(0)
    local = codes if metric == "hamming" else np.unpackbits(codes, axis=1).astype(float)
    stream = [(x, local, keypoints), (x, local, rng.permutation(keypoints))]
    stream.append((x, local[:40], keypoints[:40]))
    assert OSOM(metric=metric, link=link).fit(stream).labels_.tolist() == [0, -1, 0]
    assert OSOM(metric=metric, link=link, geometry=False).fit(stream).labels_.tolist() == [0] * 3


def test_scenes_keep_their_numbers_and_merged_ones_take_the_lower():
    ends = [photo(0, seed, left) for left in (0, 600) for seed in range(2)]
    model = OSOM().fit(ends[:2] + [photo(1, seed) for seed in range(3)] + ends[2:])
    assert model.labels_.tolist() == [1, 1, 0, 0, 0, 2, 2]
    model.partial_fit([photo(0, 0, 300, seen=0.9), photo(2, 0), photo(2, 1)])
    assert model.labels_.tolist() == [1, 1, 0, 0, 0, 1, 1, 1, 3, 3]


def test_predict_names_the_scene_or_none_and_learns_nothing():
    model = OSOM().fit([photo(0, 0), photo(0, 1), photo(1, 0), photo(1, 1), photo(2)])
    assert model.predict([photo(1, 5), photo(3), photo(0, 5), photo(2, 5)]).tolist() == [
        1,
        -1,
        0,
        -1,
    ]
    assert model.predict([]).tolist() == []
    assert len(model.labels_) == len(model.weights_) == 5


def test_images_are_described_and_a_blank_one_is_alone(tmp_path):
    images = [*views(0)[:2], np.zeros((90, 90, 3), np.uint8), *views(1)[:2]]
    model = OSOM().fit(images)
    assert model.labels_.tolist() == [0, 0, -1, 1, 1]
    model.save(tmp_path / "model.sqlite")
    new = [views(1)[2], views(2)[0], images[2]]
    assert OSOM.load(tmp_path / "model.sqlite").predict(new).tolist() == [1, -1, -1]


def test_threads_change_nothing_and_the_input_is_left_alone():
    stream = [photo(seed % 30, seed, seen=0.4 + seed % 2 / 2) for seed in range(150)]
    for array in (array for parts in stream for array in parts):
        array.setflags(write=False)
    one, three = (clone(OSOM(8, batch_size=70, n_jobs=n)).fit(stream) for n in (1, 3))
    assert_array_equal(one.links_, three.links_)
    assert_array_equal(one.weights_, three.weights_)
    assert (
        len(set(one.labels_)) == len(set(zip(one.labels_, np.arange(150) % 30, strict=True))) == 30
    )


@pytest.mark.parametrize(
    ("model", "stream"),
    [
        (by_hand(merge_age=2), [*STREAM, plain([7, 7], 200, 300), STREAM[1]]),
        (OSOM(batch_size=2), [photo(seed % 2, seed, seen=0.8) for seed in range(8)]),
    ],
)
def test_a_loaded_model_goes_on_as_the_saved_one_would(tmp_path, model, stream):
    clone(model).fit(stream[:1]).save(tmp_path)
    model.fit(stream[:4]).save(tmp_path)
    loaded = OSOM.load(tmp_path / "fastclust.sqlite")
    assert loaded.get_params() == model.get_params()
    for each in (model, loaded):
        each.partial_fit(stream[4:])
    for name in ("labels_", "weights_", "neurons_", "links_"):
        assert_array_equal(getattr(loaded, name), getattr(model, name))
    assert_array_equal(loaded.endings(0), model.endings(0))


def test_other_files_are_neither_loaded_nor_overwritten(tmp_path):
    with pytest.raises(FastclustError, match="no saved network"):
        OSOM.load(tmp_path)
    with closing(sqlite3.connect(tmp_path / "mine")) as database:
        database.execute("CREATE TABLE notes (text)")
    for act in (OSOM.load, OSOM().fit([photo(0)]).save):
        with pytest.raises(FastclustError, match="not written by fastclust"):
            act(tmp_path / "mine")


X, CODES, POINTS = photo(0)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ((X, CODES), "photo 1 must be"),
        ((X[:5], CODES, POINTS), r"lengths \(5, 32\), not \(32, 32\)"),
        ((X * np.nan, CODES, POINTS), "global descriptor of photo 1 contains NaN"),
        ((X, CODES / 2, POINTS), 'float64, not bits.*metric="euclidean"'),
        ((X, CODES, POINTS[:3]), r"must have shape .* got \(3, 4\)"),
        ((X, CODES, POINTS * 0), "scale 0"),
        ((X, CODES, POINTS, (0, 5)), "width and height"),
    ],
)
def test_a_bad_photo_is_named_and_nothing_is_learned(bad, message):
    model = OSOM().fit([photo(1)])
    with pytest.raises(ValueError, match=message):
        model.partial_fit([photo(0), bad])
    assert model.partial_fit([photo(1, 1)]).labels_.tolist() == [0, 0]


@pytest.mark.parametrize(
    "bad",
    [{"n_candidates": 0}, {"metric": "l1"}, {"alpha": np.nan}, {"rate_step": 2}, {"link": "no"}],
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        OSOM(**bad).fit([photo(0)])


def test_a_model_needs_photos():
    with pytest.raises(NotFittedError):
        OSOM().predict([photo(0)])
    with pytest.raises(ValueError, match="no photos"):
        OSOM().fit([])
