"""The whole ``images`` command against a script on scikit-image, mahotas and scikit-learn."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from asv_benchmarks import images_peer
from asv_benchmarks.racing import Cells, race, run_command
from asv_benchmarks.suite import real_data

SETS = {"kth_tips": 9, "wang": 10}


def run_ours(folder: Path, groups: int, descriptor: str) -> None:
    """Run the command with nothing cached from an earlier result."""
    with tempfile.TemporaryDirectory() as output:
        options = ["-k", groups, "--descriptor", descriptor, "-j", 1, "--quiet"]
        run_command("images", folder, "-o", output, *options)


def rows() -> Iterator[Cells]:
    """Yield a row for each set and descriptor."""
    for descriptor in ("default", "published"):
        for name, groups in SETS.items():
            folder = real_data.folder(f"textures/{name}")
            script = [sys.executable, images_peer.__file__, str(folder), str(groups), descriptor]
            yield race(
                f"`{name}`, {len(real_data.labelled(f'textures/{name}'))} images, {descriptor}",
                partial(run_ours, folder, groups, descriptor),
                {"script": partial(subprocess.run, script, check=True, stdout=subprocess.DEVNULL)},
                target=3,
            )
