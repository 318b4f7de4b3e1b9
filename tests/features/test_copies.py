import io
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from fastclust.demo.scenery import draw_scene
from fastclust.features.copies import find_originals, with_miniature
from fastclust.features.texture import DEFAULT
from tests.samples import weave

describe = with_miniature(replace(DEFAULT, describe=lambda image: {})).describe


def originals(images):
    return find_originals([describe(np.array(image, np.uint8)) for image in images]).tolist()


def saved(pixels, kind, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, **options)
    return Image.open(file).convert("RGB")


def on_a_card(swatch, side):
    margin = (256 - side) // 2
    return np.pad(
        cv2.resize(swatch, (side, side)), [(margin,), (margin,), (0,)], constant_values=255
    )


def in_a_round_mask(swatch):
    return swatch * (np.hypot(*np.indices(swatch.shape[:2]) - 48) < 45)[..., np.newaxis]


SURROUNDS = {
    "a card": lambda swatch: on_a_card(swatch, 200),
    "a large card": lambda swatch: on_a_card(swatch, 48),
    "a border": lambda swatch: np.pad(swatch, [(6,), (6,), (0,)]),
    "a round mask": in_a_round_mask,
}


@pytest.mark.parametrize("surround", SURROUNDS)
def test_pictures_that_share_only_a_surround_are_not_copies(surround):
    images = [SURROUNDS[surround](weave(1, seed)) for seed in range(8)]
    assert originals([*images, saved(images[3], "JPEG", quality=95)]) == [*range(8), 3]


def test_any_number_of_copies_have_one_original(rng, monkeypatch):
    monkeypatch.setattr("fastclust.features.copies.BATCH", 3)
    scenes = [draw_scene(rng, 256, 192) for _ in range(2)]
    copies = [saved(scene, "JPEG", quality=q) for q in range(50, 100, 5) for scene in scenes]
    copies += [cv2.resize(scene, (160, 120), interpolation=cv2.INTER_AREA) for scene in scenes]
    assert originals(copies) == [0, 1] * 11


def test_another_color_or_one_changed_part_makes_another_picture(rng):
    scene = draw_scene(rng, 256, 192)
    marked = cv2.putText(scene.copy(), "No. 7", (10, 40), 0, 1, (0, 0, 0), 3)
    assert originals([scene, scene[..., ::-1], marked]) == [0, 1, 2]


def test_a_slow_change_does_not_chain_two_pictures():
    fade = [weave(2, 0) * (1 - share) + weave(2, 1) * share for share in np.linspace(0, 1, 40)]
    assert 2 < len(set(originals(fade))) < 40
