"""Read photos again after they were described: under their masks, or for a closer look."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from fastclust.errors import FastclustError, FeaturelessError, UnreadableError
from fastclust.features.endings import BLANK, describe_endings
from fastclust.features.rectification import Gray
from fastclust.io.masks import mask_digest, read_mask
from fastclust.io.network import SavedNetwork
from fastclust.io.outcome import Row
from fastclust.io.pictures import open_picture, shrink, to_gray
from fastclust.io.state import pack
from fastclust.pipelines.run import Run
from fastclust.pipelines.workers import map_tasks
from fastclust.threads import map_threads


def read_gray(path: str, size: int, mask: str | None = None) -> Gray:
    """Return the pixels that a photo's record is made from."""
    with open_picture(path) as picture:
        pixels = shrink(to_gray(picture.pixels(0, size)), size)
        return Gray(pixels, None if mask is None else read_mask(mask, picture, pixels.shape))


def read_any(paths: Iterable[str], size: int, mask: str | None = None) -> Gray | None:
    """Return the first of some copies of a photo that can still be read."""
    for path in paths:
        with suppress(UnreadableError, OSError):
            return read_gray(path, size, mask)
    return None


class Originals:
    """The files of a run's photos, and their `masks`, which are given by path."""

    def __init__(self, run: Run, rows: Iterable[Row], masks: Mapping[str, str], size: int) -> None:
        self._run, self._size = run, size
        self._paths: dict[int, list[str]] = {}
        self._masks: dict[int, tuple[bytes, str]] = {}
        digests = dict(
            zip(masks, map_threads(mask_digest, masks.values(), run.threads), strict=True)
        )
        for row in rows:
            if row.record is not None and not row.reason:
                self._paths.setdefault(row.record, []).append(row.name)
                if row.name in masks:
                    # Copies of one file are one photo, whose mask must not depend on their names.
                    mask = digests[row.name], masks[row.name]
                    self._masks[row.record] = min(self._masks.get(row.record, mask), mask)

    def read(self, photo: int) -> Gray | None:
        """Return a photo with its mask, unless it is no longer to be had."""
        mask = self._masks[photo][1] if photo in self._masks else None
        return read_any(self._paths[photo], self._size, mask)

    def apply_masks(self, store: SavedNetwork) -> set[int]:
        """Describe again the photos whose mask is new, changed or gone, and return them."""
        gone = store.masks.keys() - self._masks.keys()
        for photo in gone:
            store.set_masked(photo, None)
        new = [p for p, (digest, _) in self._masks.items() if store.masks.get(p) != digest]
        described = map_tasks(self._describe, new, self._run.threads)
        for done, (photo, packed) in enumerate(zip(new, described, strict=True), 1):
            store.set_masked(photo, self._masks[photo][0], packed)
            self._run.progress("Masking", done, len(new))
        return gone.union(new)

    def _describe(self, photo: int) -> bytes:
        if (gray := self.read(photo)) is None:
            raise FastclustError(f"cannot read {self._paths[photo][0]} to apply its new mask")
        try:
            return pack(describe_endings(*gray))
        except FeaturelessError:
            return pack(BLANK)
