import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from fastclust.errors import UnreadableError
from fastclust.io.pictures import open_picture
from tests.io.pictures.files import GRAY, RGB, deep, error, read

CLEAR = np.broadcast_to(np.arange(240) < 100, GRAY.shape)
ALPHA = np.where(CLEAR, 0, 255)
ON_WHITE = np.where(CLEAR, 255, GRAY)
MINISBLACK = {"photometric": "minisblack", "planarconfig": "contig"}

KINDS = {
    "12 bits in 16": (deep(RGB, 4095, "u2"), {}, RGB),
    "planar": (
        deep(RGB, 65535, "u2").transpose(2, 0, 1),
        {"planarconfig": "separate", "photometric": "rgb"},
        RGB,
    ),
    "min is white": (deep(~GRAY, 65535, "u2"), {"photometric": "miniswhite"}, GRAY),
    "min is white, 8 bits": (~GRAY, {"photometric": "miniswhite"}, GRAY),
    "min is white, 1 bit": (CLEAR, {"photometric": "miniswhite"}, ALPHA),
    "deflated floats": (deep(GRAY, 1, "f4"), {"compression": "zlib", "predictor": True}, GRAY),
    "float color": (deep(RGB, 1, "f4"), {"photometric": "rgb", "tile": (64, 64)}, RGB),
    "doubles": (deep(GRAY, 1, "f8"), {"compression": "lzw"}, GRAY),
    "32-bit integers": (deep(GRAY, 2**32 - 1, "u4"), {}, None),
    "gray and alpha": (
        deep(np.dstack([GRAY, ALPHA]), 65535, "u2"),
        {**MINISBLACK, "extrasamples": ["unassalpha"]},
        ON_WHITE,
    ),
    "premultiplied": (
        deep(np.dstack([GRAY * ~CLEAR, ALPHA]), 65535, "u2"),
        {**MINISBLACK, "extrasamples": ["assocalpha"]},
        ON_WHITE,
    ),
    "bands": (deep(np.dstack([RGB, RGB]), 4095, "u2"), MINISBLACK, RGB),
    "inks": (deep(np.dstack([~RGB, 0 * GRAY]), 65535, "u2"), {"photometric": "separated"}, RGB),
    "palette": (
        ~GRAY,
        {"colormap": np.tile(np.arange(256, dtype="u2")[::-1] * 257, (3, 1))},
        np.dstack([GRAY] * 3),
    ),
    "WebP": (RGB, {"compression": "webp"}, RGB),
    "8-bit color": (RGB, {"compression": "lzw"}, RGB),
}


@pytest.mark.parametrize("frame", [{}, {"byteorder": ">"}, {"byteorder": ">", "bigtiff": True}])
@pytest.mark.parametrize(("samples", "options", "expected"), KINDS.values(), ids=KINDS)
def test_every_kind_of_sample_gives_the_same_picture(tmp_path, samples, options, expected, frame):
    tifffile.imwrite(tmp_path / "a.tif", samples, **options, **frame)
    pixels = read(tmp_path / "a.tif")
    if expected is None:
        assert np.corrcoef(pixels.ravel(), GRAY.ravel())[0, 1] > 0.99
    else:
        assert error(pixels, expected) < 0.01


def test_16_bit_lab_is_color(tmp_path):
    lab = Image.fromarray(RGB).convert("LAB").tobytes()
    samples = np.frombuffer(lab, "u1").reshape(RGB.shape).astype("u2") << 8
    tifffile.imwrite(tmp_path / "a.tif", samples, photometric="cielab")
    assert error(read(tmp_path / "a.tif"), RGB) < 1


def test_a_file_that_has_lost_pages_is_refused(tmp_path):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, [GRAY] * 5, compression="lzw")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with open_picture(str(path)) as picture, pytest.raises(UnreadableError, match="truncated"):
        len(picture)


def test_a_declared_depth_sets_white(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", deep(GRAY // 8, 1023, "u2"), bitspersample=10)
    np.testing.assert_array_equal(read(tmp_path / "a.tif"), GRAY // 8)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_deep_pages_are_turned_upright(tmp_path, orientation):
    tags = [(274, "H", 1, orientation)]
    tifffile.imwrite(tmp_path / "a.tif", deep(RGB, 65535, "u2"), extratags=tags)
    stored = Image.fromarray(RGB)
    stored.getexif()[274] = orientation
    np.testing.assert_array_equal(read(tmp_path / "a.tif"), ImageOps.exif_transpose(stored))


def test_a_declared_no_data_value_is_left_out_of_the_range(tmp_path):
    samples = np.where(CLEAR, 9999, deep(GRAY, 4095, "u2"))
    tifffile.imwrite(tmp_path / "a.tif", samples, extratags=[(42113, "s", 0, "9999")])
    np.testing.assert_array_equal(read(tmp_path / "a.tif")[~CLEAR], GRAY[~CLEAR])


@pytest.mark.parametrize("order", ["tP", "Pt", "tPtP", "PtDt", "DP", "sP", "Pm", "t"])
def test_thumbnails_and_masks_are_not_pages(tmp_path, order):
    parts = {
        "P": (GRAY, {"compression": "lzw"}),
        "D": (deep(GRAY, 1, "f8"), {}),
        "t": (RGB[::4, ::4], {"subfiletype": 1}),
        "s": (RGB[::4, ::4], {"subfiletype": 1, "subifds": 1}),
        "m": (CLEAR, {"subfiletype": 4, "photometric": "mask"}),
    }
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        for samples, options in map(parts.get, order):
            file.write(samples, **options)
    expected = [GRAY] * sum(map(str.isupper, order)) or [RGB[::4, ::4]]
    with open_picture(str(tmp_path / "a.tif")) as picture:
        np.testing.assert_array_equal(picture.pixels(len(expected) - 1), expected[-1])
        np.testing.assert_equal([picture.pixels(at) for at in range(len(picture))], expected)


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_a_cut_file_of_deep_samples_is_refused(tmp_path, compression):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, deep(RGB, 65535, "u2"), compression=compression)
    data = path.read_bytes()
    for length in (6, 20, 300, len(data) // 2):
        path.write_bytes(data[:length])
        with pytest.raises(UnreadableError, match="damaged or truncated"):
            read(path)
