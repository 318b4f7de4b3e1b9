"""Masks of photos, as COLMAP names and reads them."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePath

import cv2
import numpy as np

from fastclust.errors import FastclustError
from fastclust.io.pictures import Picture, Pixels
from fastclust.io.pictures.picture import ORIENTATION, UPRIGHTING

SHAPE_TOLERANCE = 0.02  # Allows for rounding in a mask that was made at a smaller size.


def find_masks(folder: Path, photos: Iterable[str]) -> dict[str, str]:
    """Return the mask of each photo that has one.

    That of ``root/a/b.jpg`` is ``folder/a/b.jpg.png``, or else ``folder/a/b.png``. The root is
    not given, so a photo takes the longest name that fits, and a mask serves the photos that lie
    the least deep.
    """
    masks = {path.relative_to(folder).parts: str(path) for path in folder.rglob("*.png")}
    deepest = max(map(len, masks), default=0)
    claims = defaultdict(list)
    for photo in photos:
        *parents, name = PurePath(photo).parts
        tails = (
            (*parents[start:], f"{stem}.png")
            for start in range(max(len(parents) + 1 - deepest, 0), len(parents) + 1)
            for stem in (name, os.path.splitext(name)[0])  # noqa: PTH122 (a Path is slow to make)
        )
        if (mask := next(filter(None, map(masks.get, tails)), photo)) != photo:
            claims[mask].append((len(parents), photo))
    return {
        photo: mask
        for mask, claimants in claims.items()
        for depth, photo in claimants
        if depth == min(claimants)[0]
    }


def mask_digest(path: str) -> bytes:
    """Return what tells whether a mask has changed."""
    return hashlib.sha256(_content(path)).digest()


def read_mask(path: str, picture: Picture, shape: tuple[int, ...]) -> Pixels:
    """Return the mask of a picture, upright and of this `shape`: 0 where to look away.

    A mask lies on the pixels as they are stored, before the turn that EXIF asks for. One that fits
    only the turned picture is taken to be upright already.
    """
    flags = cv2.IMREAD_GRAYSCALE | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
    content = np.frombuffer(_content(path), np.uint8)
    if not len(content) or (stored := cv2.imdecode(content, flags)) is None:
        raise FastclustError(f"the mask {path} is damaged, or not a picture")
    transpose, down, across = UPRIGHTING.get(picture.exif().get(ORIENTATION, 1), (False, 1, 1))
    for mask in ((stored.T if transpose else stored)[::down, ::across], stored):
        if abs(mask.shape[0] * shape[1] / (mask.shape[1] * shape[0]) - 1) < SHAPE_TOLERANCE:
            allowed = np.ascontiguousarray(mask > 0).view(np.uint8)
            return np.asarray(cv2.resize(allowed, shape[::-1], interpolation=cv2.INTER_NEAREST))
    raise FastclustError(
        f"the mask {path} has {stored.shape[1]} x {stored.shape[0]} pixels, "
        f"which does not fit its photo of {picture.size[0]} x {picture.size[1]}"
    )


def _content(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise FastclustError(f"cannot read the mask {path}: {error.strerror}") from error
