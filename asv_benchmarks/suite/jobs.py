"""Start-up, and the documents and images jobs on real data."""

import tempfile
from pathlib import Path

import fastclust

from . import tasks


class Import:
    def timeraw_package(self) -> str:
        return "import fastclust"

    def timeraw_cython_kernels(self) -> str:
        return "from fastclust.kernels import glcm, knn"

    def timeraw_command(self) -> str:
        return "import fastclust.cli"


class Accuracy:
    params = [[task.name for task in tasks.TASKS], [True, False]]
    param_names = ["set", "k_given"]
    unit = "NMI"
    timeout = 300

    def setup(self, name: str, k_given: bool) -> None:
        self.task = next(task for task in tasks.TASKS if task.name == name)
        self.truth = self.task.truth()

    def track_nmi(self, name: str, k_given: bool) -> float:
        count = len(set(self.truth.values())) if k_given else None
        return tasks.nmi(self.truth, self.task.cluster(self.truth, count))


class Texts:
    params = [100, 5000]
    param_names = ["files"]

    def setup(self, files: int) -> None:
        self.folder = tempfile.TemporaryDirectory()
        tasks.write_all_languages(Path(self.folder.name), files)

    def teardown(self, files: int) -> None:
        self.folder.cleanup()

    def time_documents(self, files: int) -> None:
        fastclust.cluster_documents(self.folder.name)

    def peakmem_documents(self, files: int) -> None:
        fastclust.cluster_documents(self.folder.name)
