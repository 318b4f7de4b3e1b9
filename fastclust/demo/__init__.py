"""A small made-up collection of photos, with its answers."""

from pathlib import Path

import numpy as np
from PIL import Image

from fastclust.demo.scenery import draw_scene, photograph
from fastclust.io.owned import OwnedFolder

VIEWS = (8, 7, 6, 6, 5, 4)
STRAYS = 8


def write_collection(folder: Path, seed: int = 0) -> tuple[list[Path], Path]:
    """Write shuffled views of a few scenes among strays; return the photos and the truth table."""
    rng = np.random.default_rng(seed)
    shots = []
    for number, views in enumerate([*VIEWS, *[1] * STRAYS]):
        scene, label = draw_scene(rng, kind=number), f"scene-{number}" if views > 1 else ""
        shots += [(photograph(scene, rng), label) for _ in range(views)]

    labels = {}
    with OwnedFolder(folder) as owned:
        for place, shot in enumerate(rng.permutation(len(shots)), 1):
            name = f"photos/IMG_{place:04}.jpg"
            pixels, labels[name] = shots[shot]
            with owned.writing(name) as partial:
                Image.fromarray(pixels).save(partial, "JPEG", quality=88)
        with owned.writing("truth.csv") as partial:
            lines = ["path,label", *(f"{name},{label}" for name, label in labels.items())]
            partial.write_text("\n".join(lines) + "\n", "utf-8")
    return [folder / name for name in labels], folder / "truth.csv"
