import pytest
from PIL import Image

from fastclust import cluster_images, cluster_scenes
from fastclust.demo.scenery import draw_scene
from tests.samples import write_weaves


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
