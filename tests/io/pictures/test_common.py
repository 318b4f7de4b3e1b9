import io
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageOps

from fastclust.errors import UnreadableError
from fastclust.io import pictures
from fastclust.io.formats import kind_of
from fastclust.io.pictures.picture import ORIENTATION
from tests.io.pictures.files import RGB, read


@pytest.fixture(scope="module")
def photo():
    return Image.fromarray(RGB)


def difference(pixels, image):
    return np.abs(pictures.to_gray(pixels) - np.asarray(image.convert("L"), float)).mean()


def save(image, path, format, **options):
    if format == "HEIC":
        pillow_heif.from_bytes(image.mode, image.size, image.tobytes()).save(
            path, quality=90, **options
        )
    else:
        image.save(path, format, **options)


@pytest.mark.parametrize(
    ("format", "mode", "options"),
    [
        ("JPEG", "RGB", {"progressive": True, "quality": 90}),
        ("JPEG", "CMYK", {"quality": 90}),
        ("JPEG", "L", {"quality": 90}),
        ("PNG", "P", {}),
        ("PNG", "RGBA", {}),
        ("PNG", "LA", {}),
        ("TIFF", "RGB", {"compression": "tiff_lzw"}),
        ("TIFF", "L", {}),
        ("TIFF", "CMYK", {}),
        ("TIFF", "LAB", {}),
        ("TIFF", "RGB", {"big_tiff": True}),
        ("WEBP", "RGB", {"quality": 90}),
        ("AVIF", "RGB", {"quality": 90}),
        ("HEIC", "RGB", {}),
        ("JPEG2000", "RGB", {}),
        ("GIF", "P", {}),
        ("BMP", "RGB", {}),
        ("PPM", "RGB", {}),
    ],
)
def test_every_format_gives_the_same_picture_whatever_its_name(
    photo, tmp_path, format, mode, options
):
    path = tmp_path / "photo.txt"
    save(photo.quantize() if mode == "P" else photo.convert(mode), path, format, **options)
    assert kind_of(path.read_bytes()) == "picture"
    assert difference(read(path), photo) < 4
    assert difference(read(path, gray=True), photo) < 4


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIC"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_pictures_are_turned_upright_once(photo, tmp_path, format, orientation):
    stored = photo.copy()
    stored.getexif()[ORIENTATION] = orientation
    save(stored, tmp_path / "photo", format, exif=stored.getexif().tobytes())
    assert difference(read(tmp_path / "photo"), ImageOps.exif_transpose(stored)) < 6


@pytest.mark.parametrize(
    ("format", "dtype", "white"),
    [("PNG", "u2", 65535), ("TIFF", ">u2", 65535), ("TIFF", "u2", 4095), ("TIFF", "f4", 1)],
)
def test_deep_samples_are_rescaled_and_not_clipped(photo, tmp_path, format, dtype, white):
    deep = (np.asarray(photo.convert("L")) / 255 * white).astype(dtype)
    Image.fromarray(deep).save(tmp_path / "deep", format)
    assert difference(read(tmp_path / "deep"), photo) < 1


def test_transparency_shows_white(tmp_path):
    Image.new("RGBA", (4, 4), (0, 0, 0, 0)).save(tmp_path / "clear.png")
    assert (read(tmp_path / "clear.png") == 255).all()


@pytest.mark.parametrize("format", ["JPEG", "PNG", "JPEG2000"])
def test_large_pictures_are_decoded_smaller(photo, tmp_path, format):
    photo.resize((1501, 999)).save(tmp_path / "large", format)
    pixels = read(tmp_path / "large", size=240)
    assert 240 <= pixels.shape[1] <= 480
    assert difference(pictures.shrink(pixels, 240), photo) < 8


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
def test_pillows_own_limit_does_not_apply(photo, tmp_path, monkeypatch, format):
    photo.save(tmp_path / "photo", format)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert read(tmp_path / "photo").shape == (160, 240, 3)


def test_a_huge_picture_is_refused_from_its_header(tmp_path):
    stream = io.BytesIO()
    Image.new("L", (1, 1)).save(stream, "PNG")
    header = b"IHDR" + struct.pack(">IIBBBBB", 90_000, 90_000, 8, 0, 0, 0, 0)
    data = stream.getvalue()
    (tmp_path / "huge").write_bytes(data[:12] + header + zlib.crc32(header).to_bytes(4) + data[33:])
    with pytest.raises(UnreadableError, match="90000 x 90000 pixels is over the limit"):
        read(tmp_path / "huge")


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIC", "JPEG2000"])
def test_a_truncated_picture_is_named_as_such(photo, tmp_path, format):
    path = tmp_path / "cut"
    save(photo, path, format)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(UnreadableError, match="damaged or truncated"):
        read(path)


def test_pages_of_a_tiff_may_differ(photo, tmp_path):
    second = photo.convert("1").rotate(90, expand=True)
    photo.save(tmp_path / "two.tif", save_all=True, append_images=[second])
    with pictures.open_picture(str(tmp_path / "two.tif")) as picture:
        shapes = [picture.pixels(page, 512).shape for page in (0, 1, 1, 0)]
        assert len(picture) == 2
    assert shapes == [(160, 240, 3), (240, 160), (240, 160), (160, 240, 3)]


def test_a_thumbnail_is_small_true_in_color_and_bare(photo):
    small = Image.open(io.BytesIO(pictures.thumbnail(np.asarray(photo))))
    assert small.size == (160, 107)
    assert not small.getexif()
    assert np.allclose(np.mean(small, axis=(0, 1)), np.mean(photo, axis=(0, 1)), atol=2)


@pytest.mark.parametrize(
    ("head", "cause"),
    [
        (b"", "empty"),
        (b"\0\0\0\x18ftypmp42\0\0\0\0", "video"),
        (b"PK\3\4", "office"),
    ],
)
def test_unsupported_files_are_named(head, cause):
    with pytest.raises(UnreadableError, match=cause):
        kind_of(head)


@pytest.mark.parametrize(
    "text", ["BMW sells cars", "P1 1st place", "MMORPG news", "The free world", "On %PDF-1.4"]
)
def test_text_that_begins_like_a_signature_is_text(text):
    assert kind_of(text.encode()) == "text"
