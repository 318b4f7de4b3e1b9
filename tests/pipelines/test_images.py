import numpy as np
import pytest
from PIL import Image

from fastclust import cluster_images, cluster_scenes
from fastclust.demo.scenery import draw_scene
from fastclust.features.copies import find_originals, with_glance
from tests.samples import weave, write_weaves


def save_in_many_ways(pixels, folder):
    folder.mkdir()
    image = Image.fromarray(pixels)
    for quality in range(60, 100, 5):
        image.save(folder / f"{quality}.JPG", quality=quality, progressive=quality > 80)
    for name in ("png", "tiff", "webp", "avif", "gif"):
        image.save(folder / name, name)
    image.convert("CMYK").save(folder / "cmyk.png", "JPEG")
    image.quantize().save(folder / "palette.png")
    image.convert("RGBA").save(folder / "alpha.png")
    exif = Image.Exif()
    exif[274] = 6
    image.rotate(90, expand=True).save(folder / "sideways.jpg", exif=exif)
    return len(list(folder.iterdir()))


@pytest.mark.parametrize("count", [4, None])
def test_one_picture_is_in_one_group_however_it_was_saved(tmp_path, rng, count):
    copies = save_in_many_ways(draw_scene(rng, 320, 240), tmp_path / "copies")
    labels = cluster_images(write_weaves(tmp_path, [9, 8, 7]), count).labels
    assert len(set(labels[:copies])) == 1
    assert len(set(labels[copies:])) >= 3


def test_one_photo_is_one_scene_however_it_was_saved(tmp_path, rng):
    copies = save_in_many_ways(draw_scene(rng, 320, 240), tmp_path / "copies")
    assert cluster_scenes(tmp_path).labels.tolist() == [0] * copies


def test_only_copies_are_tied(monkeypatch):
    monkeypatch.setattr("fastclust.features.copies.BATCH", 3)
    first, second = weave(2, 0), weave(2, 1)
    fade = [(first * (1 - share) + second * share) for share in np.linspace(0, 1, 30)]
    flat = np.full_like(first, 99)
    images = [first, first[..., ::-1], flat, flat, first + 1, *fade]
    records = [with_glance(lambda image: {}, np.array(image, np.uint8)) for image in images]
    originals = find_originals(records)
    assert originals[:6].tolist() == [0, 1, 2, 3, 0, 0]
    assert originals[-1] != 0
