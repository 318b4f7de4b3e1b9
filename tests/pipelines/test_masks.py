import numpy as np
import pytest
from PIL import Image

from fastclust import FastclustError, cluster_scenes
from fastclust.errors import UsageError
from fastclust.io.masks import find_masks
from tests.osom.pictures import views, write


def on_a_backdrop(scene, index):
    """A subject on the left, and on the right a backdrop that all subjects share."""
    return np.hstack([views(scene)[index][:, 80:368], views(9, 4)[2 * scene + index][:, 80:368]])


LEFT = np.repeat(np.uint8([[1, 0]]), [288, 288], axis=1).repeat(336, axis=0)


@pytest.fixture
def studio(tmp_path):
    for scene, index in np.ndindex(2, 2):
        write(tmp_path / "pile", f"{scene}{index}", on_a_backdrop(scene, index))
        write(tmp_path / "masks", f"{scene}{index}.png", LEFT)
    return tmp_path


def run(studio, photos="pile", **options):
    """Return the labels, numbered by first appearance, and how many photos were masked."""
    steps = {}
    result = cluster_scenes(
        studio / photos,
        output=studio / "out",
        progress=lambda step, done, total: steps.update({step: total}),
        **options,
    )
    labels = result.labels.tolist()
    return [labels.index(label) if label >= 0 else -1 for label in labels], steps.get("Masking", 0)


def test_masks_part_subjects_and_only_changed_ones_are_applied_again(studio):
    masks = studio / "masks"
    assert run(studio) == ([0, 0, 0, 0], 0)
    assert run(studio, masks=masks) == ([0, 0, 2, 2], 4)
    assert run(studio, masks=masks) == ([0, 0, 2, 2], 0)
    write(masks, "11.png", 0 * LEFT)
    assert run(studio, masks=masks) == ([0, 0, -1, -1], 1)
    assert run(studio) == ([0, 0, 0, 0], 0)


def test_masks_among_the_inputs_are_no_photos(studio):
    assert run(studio, ".", masks=studio / "masks")[0] == [0, 0, 2, 2]


@pytest.mark.parametrize("turned", [True, False], ids=["as stored", "upright"])
def test_a_mask_follows_its_photo_when_exif_turns_it(studio, turned):
    exif = Image.Exif()
    exif[274] = 6
    for path in (studio / "pile").iterdir():
        Image.fromarray(np.rot90(Image.open(path))).save(path, exif=exif)
        write(studio / "masks", path.name, (np.rot90(LEFT) if turned else LEFT)[::2, ::2])
    assert run(studio, masks=studio / "masks")[0] == [0, 0, 2, 2]


def test_masks_are_found_by_the_longest_name_and_serve_the_least_deep(tmp_path):
    for name in ("1.jpg", "a/1.jpg", "2"):
        write((tmp_path / name).parent, name.rpartition("/")[2], LEFT)
    photos = ["/r/1.jpg", "/r/a/1.jpg", "/r/b/1.jpg", "/r/2.jpg", "/r/3.jpg"]
    assert find_masks(tmp_path, photos) == {
        "/r/1.jpg": str(tmp_path / "1.jpg.png"),
        "/r/a/1.jpg": str(tmp_path / "a/1.jpg.png"),
        "/r/2.jpg": str(tmp_path / "2.png"),
    }


def test_bad_masks_are_named(studio):
    with pytest.raises(UsageError, match="in a folder"):
        run(studio, masks=studio / "absent")
    (studio / "none").mkdir()
    with pytest.raises(FastclustError, match="no mask for any photo"):
        run(studio, masks=studio / "none")
    write(studio / "masks", "00.png", LEFT[:100])
    with pytest.raises(FastclustError, match=r"00\.png\.png has 576 x 100"):
        run(studio, masks=studio / "masks")
    (studio / "masks/00.png.png").write_text("text")
    with pytest.raises(FastclustError, match="damaged"):
        run(studio, masks=studio / "masks")
