"""The documents command on real scans, beside Tesseract's detection of orientation and script."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from asv_benchmarks.processes import fresh_job
from asv_benchmarks.racing import Cells, race
from asv_benchmarks.suite import real_data


def tesseract(paths: list[Path]) -> None:
    """Detect the script of every page in one process, which loads the model only once."""
    with tempfile.NamedTemporaryFile("w", suffix=".txt") as listing:
        print(*paths, sep="\n", file=listing, flush=True)
        subprocess.run(
            ["tesseract", listing.name, "stdout", "--psm", "0"],
            check=True,
            capture_output=True,
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},
        )


def rows() -> Iterator[Cells]:
    """Yield the set of six scripts."""
    truth, folder = real_data.labelled("scans/script"), real_data.folder("scans/script")
    yield race(
        f"`documents`, {len(truth)} scans in six scripts",
        partial(fresh_job, "documents", folder, "-j", 1),
        {"Tesseract `--psm 0`": partial(tesseract, list(truth))},
    )
