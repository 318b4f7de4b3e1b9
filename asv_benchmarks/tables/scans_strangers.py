"""How often ``--like`` places the familiar and refuses strangers, and a lone page is set apart."""

import random
from collections.abc import Iterator
from functools import cache

import numpy as np

from asv_benchmarks.racing import Cells
from asv_benchmarks.suite import real_data
from fastclust.features import pages, texture
from fastclust.features.descriptor import Arrays
from fastclust.io.pictures import open_picture, shrink, to_rgb
from fastclust.piles.method import Settings
from fastclust.piles.pictures import IMAGES, SCANS

METHODS = SCANS | IMAGES
KNOWN_SHARE, STRANGERS = 0.6, 3  # Of a familiar kind; of each other kind.

PRINT = [f"scans/script/{name}" for name in ("arabic", "cyrillic", "devanagari", "greek", "hebrew")]
OTHERS = [f"scan_piles/scripts9/{name}" for name in ("georgian", "japanese", "kannada", "tamil")]
LANGUAGES = [
    f"scans/language/{name}" for name in ("english", "french", "german", "latin", "spanish")
]


@cache
def records(folder: str, by: str) -> list[Arrays]:
    """Describe the files of a folder, in a shuffled order."""
    described = []
    for path in real_data.labelled(folder):
        with open_picture(str(path)) as picture:
            if by in SCANS:
                decoded = [picture.pixels(0, pages.WORKING_SIZE, gray=True)]
            else:
                size = texture.WORKING_SIZE
                decoded = shrink(to_rgb(picture.pixels(0, size)), size)
        described.append(METHODS[by].descriptor.describe(decoded))
    random.Random(0).shuffle(described)
    return described


def measure(name: str, by: str, familiar: list[str], kinds: list[str]) -> Cells:
    """Take each `familiar` folder in turn for the pile, and the other `kinds` for strangers."""
    method, placed, refused, apart = METHODS[by], [], [], []
    for folder in familiar:
        pile = records(folder, by)
        known, later = np.split(np.array(pile), [int(KNOWN_SHARE * len(pile))])
        others = [records(kind, by)[:STRANGERS] for kind in kinds if kind != folder]
        batch = [*later, *(record for kind in others for record in kind)]
        labels = method.place(list(known), np.zeros(len(known), int), batch, Settings()).labels
        placed += list(labels[: len(later)] >= 0)
        refused += list(labels[len(later) :] < 0)
        for stranger, *_ in others if by in SCANS else ():
            labels = method.group([*pile, stranger], Settings()).labels
            apart.append(labels[-1] not in labels[:-1])
    return {
        "Pile": name,
        "Familiar placed": _share(placed),
        "Strangers refused": _share(refused),
        "Lone stranger set apart": _share(apart),
    }


def rows() -> Iterator[Cells]:
    """Yield print, manuscripts, languages and materials."""
    scripts = [*PRINT, "scans/script/latin"]
    yield measure("One printed script", "script", scripts, scripts + OTHERS)
    yield measure("Medieval Latin", "script", ["scan_piles/only_medieval_latin"], PRINT + OTHERS)
    yield measure("One language, `--by language`", "language", LANGUAGES, LANGUAGES)
    materials, photos = (
        [f"{name}/{label}" for label in sorted(set(real_data.labelled(name).values()))]
        for name in ("textures/kth_tips", "textures/wang")
    )
    yield measure("`images`: one material, and photos", "default", materials, photos)
    yield measure("`images`: one material, and others", "default", materials, materials)


def _share(outcomes: list[bool]) -> str:
    return f"{np.mean(outcomes):.0%} of {len(outcomes)}" if outcomes else ""
