"""Search by photo: held-out views against the other real photos, and then in a large archive."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import fastclust
from asv_benchmarks.processes import run_fastclust
from asv_benchmarks.racing import Cells, duration
from asv_benchmarks.suite import real_data
from asv_benchmarks.suite.scenes import generated_weights
from fastclust.io.inputs import Inputs
from fastclust.io.roster import Roster, keys_of
from fastclust.io.state import STATE_NAME, State

HELD_OUT = {"buildings": "Houses", "objects": "Objects", "landmarks": "Landmarks (model-labelled)"}
STRANGERS = 100
LARGE = 100_000
TIMED = 50


def split() -> tuple[dict[Path, str], dict[str, list[Path]]]:
    """Return all labels, and the queries: the first view of each group, and some distractors."""
    truth = real_data.labelled("photos") | real_data.labelled("hard_photos")
    firsts = {label: path for path, label in reversed(truth.items())}
    queries = {
        title: [path for label, path in firsts.items() if label.startswith(part)]
        for part, title in HELD_OUT.items()
    }
    strangers = [path for path, label in truth.items() if not label][:STRANGERS]
    return truth, queries | {"Unrelated photos": strangers}


def pad(output: Path, size: int) -> None:
    """Add generated neurons, paths and scene numbers up to `size` photos.

    They have no keypoints, and lie too far from any real photo to win it.
    """
    with State(output / STATE_NAME, "scenes") as state, state.transaction():
        inputs, roster = Inputs.read(state), Roster.read(state)
        count = size - len(inputs.paths)
        digests = [os.urandom(32) for _ in range(count)]
        weights = (
            row for rows in generated_weights(count, np.random.default_rng(0), 1) for row in rows
        )
        neurons = (
            (n, n, f"[{n}]", f"[{n}]", np.where(row < 0, -40, 40).astype(np.int8).tobytes())
            for n, row in enumerate(weights, size)
        )
        state.execute_many("INSERT INTO neurons VALUES (?, ?, ?, ?, ?)", neurons)
        inputs.paths += [f"/generated/album {n // 100}/photo {n}.jpg" for n in range(count)]
        inputs.digests += digests
        inputs.kinds += ["picture"] * count
        inputs.write(state)
        roster.keys = np.append(roster.keys, keys_of(digests))
        roster.numbers = np.append(roster.numbers, np.full(count, -1))
        roster.write(state)


def rows() -> Iterator[Cells]:
    """Score each kind of query, then take the processor time of the command."""
    truth, queries = split()
    asked = [path for paths in queries.values() for path in paths]
    with tempfile.TemporaryDirectory() as output:
        fastclust.cluster_scenes(list(truth.keys() - set(asked)), output=output)
        for title, paths in queries.items():
            hits = fastclust.find(output, paths, top=1)
            right = [truth[Path(hit.query)] == truth[Path(hit.path)] != "" for hit in hits]
            verified = [hit.verified for hit in hits]
            wrong = sum(v and not r for v, r in zip(verified, right, strict=True))
            yield {
                "Queries": f"{title}: {len(paths)}",
                "First hit right": str(sum(right)) if truth[paths[0]] else "",
                "Verified": str(sum(verified)),
                "Verified but wrong": str(wrong),
                "Time": "",
            }
        run_fastclust("find", output, *asked[:3])  # Compiles the kernels.
        pad(Path(output), LARGE)
        some = asked[:: len(asked) // TIMED]
        one, many = (
            run_fastclust("find", output, *photos, "-j", 1).cpu_seconds
            for photos in (some[:1], some)
        )
    blank = dict.fromkeys(["Queries", "First hit right", "Verified", "Verified but wrong"], "")
    yield blank | {"Queries": f"The command, for one photo among {LARGE:,}", "Time": duration(one)}
    yield blank | {
        "Queries": "Each further photo",
        "Time": duration((many - one) / (len(some) - 1)),
    }
