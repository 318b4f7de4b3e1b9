"""The readers of whole pictures, for photos and images."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial

from fastclust.features.descriptor import Arrays
from fastclust.io.pictures import Picture, Pixels, open_picture, shrink, thumbnail, to_gray, to_rgb
from fastclust.pipelines.tasks import File, Reader


def picture_reader(
    name: str, describe: Callable[[Pixels], Arrays], size: int, *, gray: bool
) -> Reader:
    """Return a reader that gives `describe` upright gray or RGB pixels, at most `size` a side."""
    decode = partial(_decode, size=size, convert=to_gray if gray else to_rgb)
    return Reader(f"{name}@{size}", _open, decode, describe)


def _open(file: File) -> AbstractContextManager[Picture]:
    return open_picture(file.path)


def _decode(
    picture: Picture, page: int, *, size: int, convert: Callable[[Pixels], Pixels]
) -> tuple[Pixels, bytes]:
    pixels = picture.pixels(0, size)
    return shrink(convert(pixels), size), thumbnail(pixels, large=not picture.in_browsers)
