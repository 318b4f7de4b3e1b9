"""Make and read pictures."""

import io

import numpy as np
import tifffile
from PIL import Image

from fastclust.demo.scenery import draw_scene
from fastclust.io import pictures

RGB = draw_scene(np.random.default_rng(0), 240, 160, kind=0)
GRAY = np.asarray(Image.fromarray(RGB).convert("L"))


def read(path, size=512, page=0, **options):
    with pictures.open_picture(str(path)) as picture:
        return picture.pixels(page, size, **options)


def error(pixels, expected):
    assert pixels.shape == expected.shape
    return np.abs(pixels - expected.astype(float)).mean()


def deep(pixels, white, dtype):
    return (pixels * (white / 255) + 0.5 * (np.dtype(dtype).kind != "f")).astype(dtype)


def write_dng(path, pixels, preview=None, orientation=1, taken="2024:05:06 07:08:09"):
    """Write a Bayer mosaic below a thumbnail, as cameras do, and perhaps a JPEG preview."""
    rows, columns = np.indices(pixels.shape[:2])
    mosaic = ((pixels[rows, columns, rows % 2 + columns % 2] / 255) ** 2.2 * 65535).astype("u2")
    camera = [
        (271, "s", 0, "Maker"),
        (272, "s", 0, "Model"),
        (274, "H", 1, orientation),
        (306, "s", 0, taken),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50728, "2I", 3, (1, 1) * 3),
    ]
    pattern = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    with tifffile.TiffWriter(path) as file:
        below = 1 + (preview is not None)
        file.write(pixels[::8, ::8], subfiletype=1, subifds=below, extratags=camera, metadata=None)
        if preview is not None:
            jpeg = io.BytesIO()
            Image.fromarray(preview).save(jpeg, "JPEG", quality=95, subsampling=0)
            layout = {"shape": preview.shape, "dtype": "u1", "rowsperstrip": len(preview)}
            file.write(iter([jpeg.getvalue()]), subfiletype=1, compression="jpeg", **layout)
        file.write(mosaic, photometric="cfa", extratags=pattern, metadata=None)
    return path
