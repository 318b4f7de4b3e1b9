import io

import imagecodecs
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from fastclust.errors import UnreadableError
from fastclust.io.formats import picture_format
from fastclust.io.pictures import find_twins, open_picture, picture, to_gray
from tests.io.pictures.files import RGB, error, read, write_dng


def upright(pixels, orientation):
    image = Image.fromarray(pixels)
    image.getexif()[274] = orientation
    return np.asarray(ImageOps.exif_transpose(image))


def jpeg(taken=None, orientation=1):
    exif, data = Image.Exif(), io.BytesIO()
    exif[274] = orientation
    if taken:
        exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: taken}
    Image.fromarray(RGB).save(data, "JPEG", quality=95, exif=exif)
    return data.getvalue()


@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
def test_a_preview_serves_if_large_enough_and_else_the_sensor(tmp_path, orientation):
    negative = ~RGB[::2, ::2]
    path = write_dng(tmp_path / "shot", RGB, negative, orientation)
    with open_picture(str(path)) as shot:
        assert (shot.format, shot.size) == ("RAW", (240, 160))
        assert error(shot.pixels(0, 120), upright(negative, orientation)) < 4
        developed, expected = to_gray(shot.pixels(0)), to_gray(upright(RGB, orientation))
    assert developed.shape == expected.shape
    assert np.corrcoef(developed.ravel(), expected.ravel())[0, 1] > 0.9


def test_a_thumbnail_never_stands_for_the_photo(tmp_path):
    assert read(write_dng(tmp_path / "shot", RGB), size=100).shape == (80, 120, 3)
    Image.fromarray(RGB).save(tmp_path / "shot.NEF", "TIFF")
    with pytest.raises(UnreadableError, match="camera RAW"):
        read(tmp_path / "shot.NEF")


def test_the_sensor_is_not_unpacked_for_a_preview(tmp_path):
    path = write_dng(tmp_path / "shot.dng", RGB, RGB)
    path.write_bytes(path.read_bytes()[:-30_000])
    assert error(read(path), RGB) < 4


def test_a_cut_raw_file_is_refused(tmp_path):
    path = write_dng(tmp_path / "shot.dng", RGB)
    path.write_bytes(path.read_bytes()[:30_000])
    with pytest.raises(UnreadableError, match="damaged"):
        read(path)


@pytest.mark.parametrize(
    "head",
    [
        b"II*\0\x10\0\0\0CR\2\0",
        b"\0\0\0\x18ftypcrx \0\0\0\1",
        b"FUJIFILMCCD-RAW 0201",
        b"IIRO\x08\0\0\0",
        b"MMOR\0\0\0\x08",
        b"IIU\0\x18\0\0\0",
    ],
)
def test_each_makers_signature_leads_to_libraw(tmp_path, head):
    assert picture_format(head) == "RAW"
    (tmp_path / "shot").write_bytes(head)
    with pytest.raises(UnreadableError, match="RAW"):
        read(tmp_path / "shot")


def test_a_raw_file_and_its_jpeg_are_one_shot(tmp_path):
    (tmp_path / "raw").mkdir()
    for stem in "abcde":
        write_dng(tmp_path / f"raw/{stem}.dng", RGB)
    same, later = "2024:05:06 07:08:09", "2025:01:01 00:00:00"
    for name, taken in {"A": same, "raw/b": None, "raw/c": later, "d": None, "f": same}.items():
        (tmp_path / f"{name}.jpg").write_bytes(jpeg(taken))
    assert find_twins(map(str, tmp_path.rglob("*.*"))) == {
        str(tmp_path / "raw/a.dng"): str(tmp_path / "A.jpg"),
        str(tmp_path / "raw/b.dng"): str(tmp_path / "raw/b.jpg"),
    }


@pytest.mark.parametrize("container", [False, True])
@pytest.mark.parametrize("shape", [(160, 240), (64, 8), (9, 9), (90, 160), (7, 9000), (601, 3)])
def test_jpeg_xl_tells_its_size_before_it_is_decoded(tmp_path, monkeypatch, shape, container):
    pixels = np.resize(RGB, (*shape, 3))
    data = imagecodecs.jpegxl_encode(pixels, lossless=True, effort=1, usecontainer=container)
    (tmp_path / "a").write_bytes(data)
    np.testing.assert_array_equal(read(tmp_path / "a", 9000), pixels)
    monkeypatch.setattr(picture, "MAX_PIXELS", 9)
    with pytest.raises(UnreadableError, match=f"{shape[1]} x {shape[0]} pixels is over"):
        read(tmp_path / "a")


@pytest.mark.parametrize("orientation", [1, 3, 6])
def test_jpeg_xl_made_from_a_jpeg_keeps_its_turn_and_time(tmp_path, orientation):
    data = imagecodecs.jpegxl_encode_jpeg(jpeg("2024:05:06 07:08:09", orientation))
    (tmp_path / "a").write_bytes(data)
    with open_picture(str(tmp_path / "a")) as photo:
        assert error(photo.pixels(0), upright(RGB, orientation)) < 5
        assert "2024:05:06 07:08:09" in photo.exif().get_ifd(ExifTags.IFD.Exif).values()
    (tmp_path / "a").write_bytes(data[: len(data) // 2])
    with pytest.raises(UnreadableError, match="damaged or truncated"):
        read(tmp_path / "a")
