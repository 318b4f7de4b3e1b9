"""The accuracy of grouping scans and images, on real and on rendered sets."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import fastclust

from . import real_data, rendered, tasks

Truth = dict[Path, str]


class PictureSet(NamedTuple):
    """Labelled pictures, and how they are to be grouped: by script, by language, or as images."""

    name: str
    source: str | Callable[[Path], Truth]
    by: str = "script"

    def write(self, folder: Path) -> Truth:
        """Put the files in `folder`, under names that give nothing away."""
        if callable(self.source):
            return self.source(folder)
        return real_data.shuffled_copy(real_data.labelled(self.source), folder)

    def cluster(self, paths: Any, count: int | None, **options: Any) -> "fastclust.Result":
        """Run the job that suits the set."""
        by_what = partial(fastclust.cluster_documents, by=self.by)
        return (fastclust.cluster_images if self.by == "images" else by_what)(
            paths, count, **options
        )


SCANS = [
    PictureSet("Fraktur, Antiqua", "scans/typeface"),
    PictureSet("Six scripts", "scans/script"),
    PictureSet("Five languages", "scans/language", "language"),
    PictureSet("Old Slavic scripts", "scans/old_slavic"),
]
PILES = [
    PictureSet("Nine scripts and hands", "scan_piles/scripts9"),
    PictureSet("Medieval Latin alone", "scan_piles/only_medieval_latin"),
    PictureSet("Typewritten, six languages", "scan_piles/typewritten", "language"),
]
RENDERED = [
    PictureSet("Rendered: Latin, Cyrillic, Glagolitic", rendered.three_scripts),
    PictureSet("Rendered: worn old Slavic labels", rendered.worn_labels),
    PictureSet("Rendered: Chinese, Japanese, Korean, Latin", rendered.east_asian_scripts),
    PictureSet("Rendered: five languages in six fonts", rendered.five_languages, "language"),
]
IMAGES = [
    PictureSet("KTH-TIPS materials", "textures/kth_tips", "images"),
    PictureSet("Wang's stock photos", "textures/wang", "images"),
]
ALL = {each.name: each for each in SCANS + PILES + RENDERED + IMAGES}


class PictureAccuracy:
    params = [list(ALL), [False, True]]
    param_names = ["set", "k_given"]
    unit = "NMI"
    timeout = 300

    def setup(self, name: str, k_given: bool) -> None:
        self.folder = tempfile.TemporaryDirectory()
        self.truth = ALL[name].write(Path(self.folder.name))

    def teardown(self, name: str, k_given: bool) -> None:
        self.folder.cleanup()

    def track_nmi(self, name: str, k_given: bool) -> float:
        count = len(set(self.truth.values())) if k_given else None
        return tasks.nmi(self.truth, ALL[name].cluster(self.truth, count))
