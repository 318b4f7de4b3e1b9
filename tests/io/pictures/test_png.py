import io
import struct
import zlib

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from fastclust.io.pictures import open_picture, to_rgb
from tests.io.pictures.files import GRAY, RGB, deep, read

XMP = b"XML:com.adobe.xmp\0\1\0\0\0"


def with_chunk(path, tag, content):
    data = imagecodecs.png_encode(RGB)
    chunk = struct.pack(">I", len(content)) + tag + content + zlib.crc32(tag + content).to_bytes(4)
    path.write_bytes(data[:33] + chunk + data[33:])
    return path


@pytest.mark.parametrize(
    ("tag", "content"),
    [
        (b"iTXt", XMP + zlib.compress(b" " * 3_000_000)),
        (b"iCCP", b"name\0\0" + zlib.compress(bytes(3_000_000))),
        (b"eXIf", b"MM\0*"),
        (b"eXIf", b""),
        (b"pHYs", b"\0"),
    ],
    ids=["large XMP", "large profile", "short EXIF", "empty EXIF", "short resolution"],
)
def test_metadata_cannot_spoil_the_pixels(tmp_path, capfd, tag, content):
    np.testing.assert_array_equal(read(with_chunk(tmp_path / "a", tag, content)), RGB)
    assert not capfd.readouterr().err


def test_xmp_may_turn_the_picture(tmp_path):
    path = with_chunk(tmp_path / "a", b"iTXt", XMP + zlib.compress(b'<a tiff:Orientation="3"/>'))
    np.testing.assert_array_equal(read(path), RGB[::-1, ::-1])


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        ("1", {}),
        ("L", {"transparency": int(GRAY[0, 0])}),
        ("RGB", {"transparency": tuple(RGB[0, 0].tolist())}),
        ("P", {"transparency": 1, "bits": 4}),
        ("P", {"save_all": True, "append_images": [Image.new("P", (240, 160))]}),
    ],
)
def test_both_decoders_show_the_same(tmp_path, mode, options):
    image, data = Image.fromarray(RGB), io.BytesIO()
    (image.quantize(16) if mode == "P" else image.convert(mode)).save(data, "PNG", **options)
    (tmp_path / "a").write_bytes(data.getvalue())
    shown = Image.alpha_composite(
        Image.new("RGBA", image.size, "white"), Image.open(data).convert("RGBA")
    )
    np.testing.assert_array_equal(read(tmp_path / "a", gray=True), shown.convert("L"))
    np.testing.assert_array_equal(to_rgb(read(tmp_path / "a")), shown.convert("RGB"))


def test_16_bit_gray_may_have_alpha_and_is_not_plain(tmp_path):
    alpha = np.tri(*GRAY.shape, dtype=np.uint8) * 255
    (tmp_path / "a").write_bytes(
        imagecodecs.png_encode(deep(np.dstack([GRAY, alpha]), 65535, "u2"))
    )
    with open_picture(str(tmp_path / "a")) as picture:
        assert not picture.is_plain
        np.testing.assert_array_equal(picture.pixels(0), GRAY | ~alpha)
