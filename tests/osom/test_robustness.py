"""What must join and what must not, on generated pictures and with default settings."""

import cv2
import numpy as np
import pytest

from fastclust import OSOM
from fastclust.demo.scenery import draw_scene, photograph
from tests.osom.photos import photo, with_poster
from tests.osom.pictures import (
    OVERLAYS,
    PATTERNS,
    gray,
    marker_board,
    pattern_views,
    screenshot,
    views,
)


def scenes(photos):
    """Return the groups, as sorted lists of places."""
    labels = OSOM(n_jobs=1).fit_predict(photos)
    return sorted(np.flatnonzero(labels == label).tolist() for label in set(labels) - {-1})


def test_five_photos():
    assert scenes([*views(0), *views(1)[:1], *views(2)[:1]]) == [[0, 1, 2]]


def test_one_scene_alone():
    assert scenes(views(1, 8)) == [list(range(8))]


def test_a_pile_without_a_scene():
    assert scenes([views(scene)[0] for scene in range(8)]) == []


@pytest.mark.parametrize("overlay", OVERLAYS)
def test_a_shared_overlay_neither_joins_scenes_nor_parts_them(rng, overlay):
    photos = [*views(0)[:2], *views(1)[:2], *(views(scene)[0] for scene in range(2, 8))]
    assert scenes([overlay(photo, rng) for photo in photos]) == [[0, 1], [2, 3]]


@pytest.mark.parametrize("pattern", PATTERNS)
def test_surfaces_with_one_repeating_pattern_stay_apart(rng, pattern):
    photos = [view for _ in range(4) for view in pattern_views(pattern, rng, 2)]
    photos += [pattern(rng)[:384, :512] for _ in range(3)]
    assert scenes(photos) == [[0, 1], [2, 3], [4, 5], [6, 7]]


@pytest.mark.parametrize(
    "change",
    [
        np.rot90,
        lambda photo: photo[:, 250:],
        lambda photo: cv2.resize(photo, None, fx=0.4, fy=0.4, interpolation=cv2.INTER_AREA),
        lambda photo: cv2.resize(photo, None, fx=3, fy=3),
        lambda photo: cv2.imdecode(
            cv2.imencode(".jpg", photo, [cv2.IMWRITE_JPEG_QUALITY, 10])[1], 0
        ),
        lambda photo: np.hstack([views(3)[0][:, :150], photo[:, 150:]]),
    ],
    ids=["on its side", "cropped", "shrunk", "enlarged", "recompressed", "partly hidden"],
)
def test_a_changed_copy_joins_its_original(change):
    assert scenes([views(0)[0], views(4)[0], change(views(0)[0])]) == [[0, 2]]


def test_a_shuffled_walk_along_a_street_is_one_scene(rng):
    street = draw_scene(rng, 4000, 480, kind=0)
    walk = [gray(photograph(street, rng, (400, 300), along)) for along in np.linspace(0, 1, 24)]
    assert scenes([walk[0], walk[-1]]) == []
    assert scenes([walk[index] for index in rng.permutation(24)]) == [list(range(24))]


def test_a_chain_holds_by_its_weakest_link():
    lefts = [0, 250, 500, 750, 1000, 1440, 1690, 1940, 2190, 2440]
    assert scenes([photo(0, 0, left, seen=0.9) for left in lefts]) == [list(range(10))]


def test_one_bad_link_does_not_fuse_two_large_scenes():
    photos = [photo(scene, seed, seen=0.45) for scene in (0, 1) for seed in range(6)]
    photos[0], photos[6] = with_poster(photos[0], 0), with_poster(photos[6], 1)
    assert scenes([photos[0], photos[6]]) == [[0, 1]]
    assert scenes(photos) == [list(range(6)), list(range(6, 12))]


def test_a_late_photo_bridges_two_large_halves():
    halves = [photo(0, seed, left) for left in (0, 600) for seed in range(6)]
    assert len(scenes(halves)) == 2
    assert scenes([*halves, photo(0, 0, 300)]) == [list(range(13))]


def test_many_video_frames_need_few_neurons(rng):
    still = views(1)[0]
    noise = rng.normal(0, 2, (7, 96, 256))
    frames = [
        (cv2.getRectSubPix(still, (256, 96), rng.uniform(150, 156, 2)) + noise[index % 7])
        .clip(0, 255)
        .astype(np.uint8)
        for index in range(300)
    ]
    model = OSOM(batch_size=32).fit(frames)
    assert (model.labels_ == 0).all()
    assert len(model.weights_) <= 5


def test_a_slow_pan_does_not_collapse_into_one_neuron():
    model = OSOM().fit([photo(0, 0, left, seen=0.95) for left in range(0, 3000, 50)])
    assert (model.labels_ == 0).all()
    assert 8 <= len(model.weights_) <= 20
    assert model.predict([photo(0, 1, left) for left in range(0, 3000, 500)]).tolist() == [0] * 6


def test_screenshots_join_by_their_photos_and_not_by_their_frame(rng):
    photos = [*views(0)[:2], *(views(scene)[0] for scene in range(1, 8))]
    assert scenes([screenshot(photo, rng) for photo in photos]) == [[0, 1]]


def test_boards_with_the_same_markers_in_other_places_stay_apart(rng):
    boards = [marker_board(rng) for _ in range(5)]
    assert scenes([*boards, np.rot90(boards[0])]) == [[0, 5]]


def test_a_fixed_camera_links_past_someone_walking_through(rng):
    frames = [views(0)[0].copy() for _ in range(2)]
    frames[1][70:, 180:270] = views(3)[0][70:, 180:270]
    noisy = [(f + rng.normal(0, 2, f.shape)).clip(0, 255).astype(np.uint8) for f in frames]
    assert scenes(noisy) == [[0, 1]]
