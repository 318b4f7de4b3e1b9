"""The whole ``images`` command against a script on scikit-image, mahotas and scikit-learn."""

import sys
from collections.abc import Iterator
from functools import partial

from asv_benchmarks import images_peer
from asv_benchmarks.processes import fresh_job, run_program
from asv_benchmarks.racing import Cells, race
from asv_benchmarks.suite import real_data

CASES = [
    ("textures/kth_tips", 9, "default"),
    ("textures/wang", 10, "default"),
    ("textures/wang", 10, "published"),
]


def rows() -> Iterator[Cells]:
    """Yield a row for each set and descriptor."""
    for name, groups, descriptor in CASES:
        folder = real_data.folder(name)
        options = ["-k", groups, "--descriptor", descriptor, "-j", 1]
        script = [sys.executable, images_peer.__file__, folder, groups, descriptor]
        yield race(
            f"`images`, {len(real_data.labelled(name)):,} of {folder.name}, {descriptor}",
            partial(fresh_job, "images", folder, *options),
            {"mahotas, scikit-image": partial(run_program, *script)},
        )
