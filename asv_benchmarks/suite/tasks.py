"""The real sets on which documents and images are scored, and large collections made of them."""

import random
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import fastclust

from . import real_data


class Task(NamedTuple):
    """Labelled files, and the NMI to reach on them with the number of groups given."""

    name: str
    folder: str
    target: float
    only: Sequence[str] = ()
    each: int | None = None

    def truth(self) -> dict[Path, str]:
        """Return the label of each file."""
        return real_data.labelled(self.folder, self.only, self.each)

    def cluster(self, paths: Any, count: int | None, **options: Any) -> "fastclust.Result":
        """Run the job that suits the set."""
        if self.folder.startswith("textures"):
            return fastclust.cluster_images(paths, count, **options)
        by = "language" if self.folder.endswith("language") else None
        return fastclust.cluster_documents(paths, count, by=by, **options)


TASKS = [
    Task("Text: English, French, Spanish, Portuguese, Slovak", "text", 1, real_data.FIVE_LANGUAGES),
    Task("Text: four South Slavic languages", "text", 1, real_data.SOUTH_SLAVIC),
    Task("Text: Italian, Latin, old Italian", "text", 1, real_data.ITALIAN),
    Task("Text: Serbian, Croatian, 60 each", "text", 1, real_data.SERBIAN_CROATIAN),
    Task("Text: Serbian, Croatian, 20 each", "text", 0.8, real_data.SERBIAN_CROATIAN, 20),
    Task("Text: 17 languages", "text", 0.99),
    Task("Scans: Fraktur, Antiqua", "scans/typeface", 1),
    Task("Scans: six scripts", "scans/script", 1),
    Task("Scans: five languages", "scans/language", 0.92),
    Task("Scans: old Slavic scripts", "scans/old_slavic", 0.85),
    Task("Images: KTH-TIPS", "textures/kth_tips", 0.88),
    Task("Images: Wang", "textures/wang", 0.72),
]


def nmi(truth: dict[Path, str], result: "fastclust.Result") -> float:
    """Score a result. A file that is left out counts as a group of its own."""
    return fastclust.score([truth[Path(path)] for path in result.paths], result.labels).nmi


def write_texts(folder: Path, counts: dict[str, int], length: int = 1600) -> dict[Path, str]:
    """Write so many texts of each language, each of real sentences drawn at random."""
    rng, truth = random.Random(0), {}
    for language, count in counts.items():
        corpus = " ".join(
            path.read_text("utf-8") for path in real_data.labelled("text", [language])
        )
        sentences = re.findall(r"\S.{20,150}?[.!?] |\S.{20,150} ", corpus)
        for _ in range(count):
            text = ""
            while len(text) < length:
                text += rng.choice(sentences)
            path = folder / f"{rng.getrandbits(6):02x}" / f"{rng.getrandbits(64):016x}.txt"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
            truth[path] = language
    return truth


def write_all_languages(folder: Path, total: int) -> dict[Path, str]:
    """Write `total` texts, divided evenly among all the languages."""
    languages = sorted(set(real_data.labelled("text").values()))
    shares = {name: len(range(at, total, len(languages))) for at, name in enumerate(languages)}
    return write_texts(folder, shares)
