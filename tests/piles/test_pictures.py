from functools import cache

import numpy as np
import pytest

from fastclust.errors import UsageError
from fastclust.piles.method import Settings
from fastclust.piles.pictures import IMAGES, SCANS, rotation
from tests.features.pages import drawing
from tests.features.test_texture import material
from tests.samples import weave

STYLES = [(18, 1), (22, 2), (28, 3)]
ALPHABETS = [2, 6, 3]  # Zigzags on so small a grid often look alike. These do not.
LANGUAGES = list(drawing.WORDS)


@cache
def record(by, kind, seed):
    rng = np.random.default_rng([kind, seed])
    if by == "images":
        return IMAGES["default"].descriptor.describe(weave(kind, seed))
    if by == "script":
        page = drawing.invented(ALPHABETS[kind], rng, *STYLES[seed % 3])
    else:
        page = drawing.prose(LANGUAGES[kind], rng, 24 + seed % 4)
    return SCANS[by].descriptor.describe([np.rot90(page, seed)])


def pile(by, sizes, start=0):
    kinds = np.repeat(np.arange(len(sizes)), sizes)
    seeds = np.concatenate([np.arange(start, start + size) for size in sizes])
    return [
        record(by, int(kind), int(seed)) for kind, seed in zip(kinds, seeds, strict=True)
    ], kinds


def assert_same_groups(labels, kinds):
    np.testing.assert_array_equal(labels == labels[:, np.newaxis], kinds == kinds[:, np.newaxis])


@pytest.mark.parametrize("by", ["script", "language"])
@pytest.mark.parametrize("sizes", [[1], [2], [1, 1], [9], [9, 1], [9, 1, 1], [6, 3, 2]], ids=str)
def test_each_kind_of_page_is_one_group_however_few_it_has(by, sizes):
    records, kinds = pile(by, sizes)
    groups = SCANS[by].group(records, Settings())
    assert_same_groups(groups.labels, kinds)
    assert np.median(groups.confidence) > (0.9 if len(kinds) > 2 else 0.5)
    assert np.isfinite([groups.confidence, groups.typicality]).all()


@pytest.mark.parametrize("count", [None, 3])
def test_a_lone_page_is_found_beyond_the_panel(monkeypatch, count):
    monkeypatch.setattr("fastclust.piles.pictures.placing.PANEL", 4)
    monkeypatch.setattr("fastclust.piles.pictures.placing.FEWEST_ON_PANEL", 3)
    monkeypatch.setattr("fastclust.piles.pictures.scans.ODDEST", 2)
    records, kinds = pile("script", [9, 6, 3 if count else 1])
    groups = SCANS["script"].group(records, Settings(count))
    assert_same_groups(groups.labels, kinds)
    threaded = SCANS["script"].group(records, Settings(count, n_jobs=2))
    np.testing.assert_array_equal(threaded.confidence, groups.confidence)


def test_a_group_that_was_cut_in_two_is_doubted():
    groups = SCANS["language"].group(pile("language", [9])[0], Settings(2))
    assert set(groups.labels) == {0, 1}
    assert np.median(groups.confidence) < 0.9


@pytest.mark.parametrize("by", ["script", "language", "images"])
def test_the_familiar_are_placed_and_strangers_refused(by):
    method = SCANS.get(by, IMAGES["default"])
    known, kinds = pile(by, [6, 6])
    groups = method.place(known, 7 - 4 * kinds, pile(by, [3, 3, 2], start=6)[0], Settings())
    assert groups.labels.tolist() == [7] * 3 + [3] * 3 + [-1] * 2
    assert groups.similarities(np.array([0, 1, 4])).shape == (3, 3)


def test_records_of_the_first_release_serve_as_the_known():
    known, kinds = pile("script", [6, 6])
    old = [{k: v for k, v in r.items() if k[2:] not in ("whole", "rotation")} for r in known]
    groups = SCANS["script"].place(old, kinds, pile("script", [1, 1, 1], start=6)[0], Settings())
    assert groups.labels.tolist() == [0, 1, -1]
    assert rotation(old[0]) is None


@pytest.mark.parametrize("by", SCANS)
@pytest.mark.parametrize("turns", range(4))
def test_rotation_is_the_turn_that_sets_a_page_upright(by, turns, rng):
    page = np.rot90(drawing.prose("english", rng), turns)
    assert rotation(SCANS[by].descriptor.describe([page])) == 90 * turns


def test_copies_count_once_and_are_counted():
    records, kinds = pile("images", [6, 6])
    copies = [IMAGES["default"].descriptor.describe(weave(1, 0) + step) for step in (1, 2)]
    groups = IMAGES["default"].group(records + copies, Settings(2))
    assert_same_groups(groups.labels, np.r_[kinds, 1, 1])
    assert groups.notes[0].startswith("2 images are copies")
    with pytest.raises(UsageError, match="only 12 different"):
        IMAGES["default"].group(records + copies, Settings(13))


def test_two_similar_materials_are_parted_beside_a_very_different_one(rng):
    looks = [((1, 1), (1, 1, 1)), ((1, 1.5), (1, 1, 1)), ((3, 3), (1, 0.5, 0.2))]
    kinds = np.arange(75) % 3
    records = [IMAGES["default"].descriptor.describe(material(rng, *looks[kind])) for kind in kinds]
    labels = IMAGES["default"].group(records, Settings()).labels
    assert len(set(zip(labels, kinds, strict=True))) == len(set(labels)) <= 5
