"""Writing results."""

import io
import tempfile

import numpy as np
from PIL import Image

from fastclust.io.outcome import Link, Outcome, Row
from fastclust.io.report import write_report
from fastclust.io.results import write_clusters

SCENE_SIZE = 10
LINKS_A_PHOTO = 3


def photo_outcome(count: int) -> Outcome:
    """Make up scenes of ten linked photos, with thumbnails as large as real ones."""
    rng = np.random.default_rng(0)
    jpeg = io.BytesIO()
    coarse = Image.fromarray(rng.integers(256, size=(20, 27, 3), dtype=np.uint8))
    coarse.resize((160, 120)).save(jpeg, "JPEG", quality=50)
    rows = [
        Row(f"/photos/{i // 500}/IMG_{i:06}.jpg", i // SCENE_SIZE, "ok", "", None, 0.9, 0, i)
        for i in range(count)
    ]
    points = rng.random((32, 4)).astype(np.float16)
    links = [
        Link(i - back, i, 10 + i % 90, points)
        for i in range(count)
        for back in range(1, min(i % SCENE_SIZE, LINKS_A_PHOTO) + 1)
    ]
    return Outcome("scenes", rows, links=links, previews=lambda ids: [jpeg.getvalue()] * len(ids))


def text_outcome(count: int) -> Outcome:
    """Make up twenty groups of texts, a third of them in Cyrillic, with full excerpts."""
    excerpts = ["some words " * 27, "encore déjà" * 27, "ещё слова  " * 27]
    rows = [
        Row(f"/texts/{i // 500}/{i:06}.txt", i % 20, "ok", "", None, 0.9, 0, i)
        for i in range(count)
    ]
    return Outcome("documents", rows, previews=lambda ids: [excerpts[at % 3] for at in ids])


def vector_outcome(count: int) -> Outcome:
    """Make up twenty groups of vectors with 32 columns."""
    rng = np.random.default_rng(0)
    labels = rng.integers(20, size=count)
    vectors = rng.random((20, 32), np.float32)[labels] + rng.random((count, 32), np.float32)
    ranked = enumerate(zip(labels.tolist(), rng.random(count).tolist(), strict=True))
    rows = [Row(str(i), label, "ok", "", None, rank, rank) for i, (label, rank) in ranked]
    return Outcome("vectors", rows, vectors=vectors)


class Writing:
    params = (["photos", "vectors"], [1_000, 20_000])
    param_names = ["kind", "rows"]

    def setup(self, kind: str, rows: int) -> None:
        self.outcome = (photo_outcome if kind == "photos" else vector_outcome)(rows)
        self.folder = tempfile.TemporaryDirectory()

    def teardown(self, kind: str, rows: int) -> None:
        self.folder.cleanup()

    def time_clusters(self, kind: str, rows: int) -> None:
        write_clusters(self.outcome, self.folder.name)

    def time_report(self, kind: str, rows: int) -> None:
        write_report(self.outcome, self.folder.name)

    def peakmem_report(self, kind: str, rows: int) -> None:
        write_report(self.outcome, self.folder.name)
