"""The labelled files under ``FASTCLUST_DATA``, where a file's label is its folder."""

import os
import random
import shutil
from collections.abc import Iterable
from pathlib import Path

FIVE_LANGUAGES = ["english", "french", "spanish", "portuguese", "slovak"]
SOUTH_SLAVIC = ["serbian_cyrillic", "croatian", "macedonian", "slovenian"]
ITALIAN = ["italian", "latin", "old_italian"]
SERBIAN_CROATIAN = ["serbian_latin", "croatian"]


def folder(name: str) -> Path:
    """Return a folder of the data. Without the data, asv skips the benchmark that asked."""
    root = os.environ.get("FASTCLUST_DATA")
    if not root:
        raise NotImplementedError("set FASTCLUST_DATA to the folder of evaluation data")
    return Path(root, name).resolve()


def labelled(name: str, only: Iterable[str] = (), each: int | None = None) -> dict[Path, str]:
    """Return the label of every file of a set, or of `each` files of the labels in `only`.

    Distractors have the empty label.
    """
    root, wanted = folder(name), set(only)
    truth = {}
    for group in sorted({path.parent for path in root.rglob("*.*")}):
        if not wanted or group.name in wanted:
            label = "" if group.name == "distractors" else group.relative_to(root).as_posix()
            truth |= dict.fromkeys(sorted(group.glob("*.*"))[:each], label)
    return truth


def shuffled_copy(truth: dict[Path, str], target: Path, seed: int = 0) -> dict[Path, str]:
    """Copy files into one folder under names that give nothing away, and return their labels."""
    target.mkdir(parents=True, exist_ok=True)
    order = random.Random(seed).sample(list(truth), len(truth))
    return {
        shutil.copyfile(path, target / f"{index:06d}{path.suffix}"): truth[path]
        for index, path in enumerate(order)
    }
