"""Seeded collections of photos of any size: generated scenes and clutter, with the real photos.

Generated photos come in blocks. Each holds one large scene, a few small ones and, for the rest,
pictures unrelated to any other. A block depends only on its number, so a smaller collection is a
prefix of a larger one, and blocks are kept between runs in the temporary folder.
"""

import hashlib
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from fastclust.demo import scenery
from fastclust.demo.scenery import Canvas
from fastclust.threads import map_threads

from . import real_data

BLOCK = 100
LARGE_VIEWS = (20, 28)
SMALL_VIEWS = (2, 6)
SMALL_SCENES = 3
PHOTO = (448, 336)  # About as many pixels as the real photos have at the working size.
SCENE = (720, 540)
JPEG_QUALITY = 80
LAYERS = 16
OCCLUDED_SHARE = 0.4


def collection(size: int, *, real: bool = True) -> dict[Path, str]:
    """Return the label of each of `size` photos, which is empty for unrelated ones.

    With `real`, all the real photos are among them, if they fit.
    """
    truth = real_data.labelled("photos") if real else {}
    if len(truth) > size:
        truth = {}
    blocks = map_threads(_block, range(-(-(size - len(truth)) // BLOCK)), -1)
    generated = [photo for block in blocks for photo in block.items()]
    return truth | dict(generated[: size - len(truth)])


def collage(rng: Generator, width: int, height: int) -> Canvas:
    """Draw overlapping, grainy shapes, which have the edges and corners of a natural picture.

    Each picture has its own style. None reuses a piece of another, which would be a true match.
    """
    palette = (rng.uniform(20, 235, (LAYERS, 1)) + rng.normal(0, 25, (LAYERS, 3))).tolist()
    canvas = cv2.resize(rng.integers(256, size=(3, 4, 3), dtype=np.uint8), (width, height))
    area_each = rng.uniform(350, 900)
    shape = LAYERS, int(width * height / area_each / LAYERS)

    corners = rng.choice([3, 4, 4, 5, 7, 10])
    outlines = np.exp(2j * np.pi * (np.arange(corners) + 0.5) / corners)
    outlines = outlines * rng.lognormal(0, rng.uniform(0.1, 0.4), (*shape, corners))
    outlines.imag *= rng.uniform(0.25, 1, (*shape, 1)) * rng.uniform(0.6, 1)
    turns = rng.normal(rng.uniform(0, np.pi), rng.choice([0.05, 0.4, 2]), shape)
    # Later layers lie on top, so they hold the smaller shapes.
    radii = np.geomspace(1.8, 0.25, LAYERS)[:, None] * area_each**0.5 * rng.lognormal(0, 0.3, shape)
    centers = rng.uniform(0, width, shape) + 1j * rng.uniform(0, height, shape)
    points = centers[..., None] + outlines * (radii * np.exp(1j * turns))[..., None]
    polygons = np.stack([points.real, points.imag], axis=-1).astype(np.int32)
    for layer, color in zip(polygons, palette, strict=True):
        cv2.fillPoly(canvas, layer, color)

    cell, depth = rng.uniform(3, 9, 2), rng.integers(10, 40)
    grain = rng.integers(2 * depth, size=((height, width) // cell).astype(int), dtype=np.uint8)
    grain = cv2.cvtColor(cv2.resize(grain, (width, height)), cv2.COLOR_GRAY2RGB)
    return cv2.GaussianBlur(cv2.addWeighted(canvas, 1, grain, 1, -float(depth)), (3, 3), 0)


def view(scene: Canvas, rng: Generator) -> Canvas:
    """Photograph a scene, at times with something else in front of up to a quarter of it."""
    photo = scenery.photograph(scene, rng, PHOTO)
    if rng.random() < OCCLUDED_SHARE:
        width, height = (rng.uniform(0.3, 0.5, 2) * PHOTO).astype(int).tolist()
        x, y = rng.integers(PHOTO[0] - width), rng.integers(PHOTO[1] - height)
        photo[y : y + height, x : x + width] = collage(rng, width, height)
    return photo


@cache
def _cache_folder() -> Path:
    """Name the folder after the drawing code, so that a change to it draws afresh."""
    source = b"".join(Path(name).read_bytes() for name in (__file__, scenery.__file__))
    name = f"fastclust-photos-{hashlib.sha256(source).hexdigest()[:8]}"
    folder = Path(tempfile.gettempdir(), name).resolve()
    folder.mkdir(exist_ok=True)
    return folder


def _block(number: int) -> dict[Path, str]:
    rng = np.random.default_rng(number)
    views = [
        rng.integers(*LARGE_VIEWS, endpoint=True),
        *rng.integers(*SMALL_VIEWS, SMALL_SCENES, endpoint=True),
    ]
    labels = [f"{number}/{scene}" for scene, count in enumerate(views) for _ in range(count)]
    labels += [""] * (BLOCK - len(labels))
    folder = _cache_folder() / f"{number:05d}"
    paths = [folder / f"{index:02d}.jpg" for index in range(BLOCK)]
    if not paths[-1].exists():
        folder.mkdir(exist_ok=True)
        for path, photo in zip(paths, _photos(views, rng), strict=True):
            bgr = cv2.cvtColor(photo, cv2.COLOR_RGB2BGR)
            cv2.imwrite(str(folder / "partial.jpg"), bgr, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
            (folder / "partial.jpg").replace(path)
    return dict(zip(paths, labels, strict=True))


def _photos(views: list[np.int64], rng: Generator) -> Iterator[Canvas]:
    for index, count in enumerate(views):
        # The demo's scenes are slow to draw, but they repeat windows, petals and pebbles.
        scene = collage(rng, *SCENE) if index else scenery.draw_scene(rng, *SCENE)
        for _ in range(count):
            yield view(scene, rng)
    for _ in range(BLOCK - sum(views)):
        yield collage(rng, *PHOTO)
