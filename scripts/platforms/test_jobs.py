"""Every job as Windows users run it: odd paths, no symbolic links, and a network share."""

# ruff: noqa: ANN001, ANN002, ANN201, ANN202, D103

import csv
import json
import os
import shutil
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from fastclust.demo import write_collection
from tests.samples import COMMAND, prose, text_pdf, write_texts, write_weaves

ODD = "Zoë's café & Łódź 100%"  # Ł is outside the code page of a Western Windows.


def fastclust(*arguments, folder=None):
    """Run the command, and return its summary."""
    command = [*COMMAND, *map(str, arguments), "--json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return json.loads(done.stdout)


def groups(output):
    """Return the paths or ids in each group of a result."""
    found = defaultdict(set)
    with (output / "clusters.csv").open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            assert row["status"] != "skipped", row
            if row["status"] == "ok":
                found[row["cluster"]].add(row.get("path") or row["id"])
    return set(map(frozenset, found.values()))


def by_folder(root):
    return {frozenset(map(str, folder.iterdir())) for folder in root.iterdir()}


def scenes(root):
    _, truth = write_collection(root)
    wanted = defaultdict(set)
    for name, label in list(csv.reader(truth.read_text("utf-8").splitlines()))[1:]:
        wanted[label].add(str(root / name))
    del wanted[""]
    return [root / "photos", "--colmap"], set(map(frozenset, wanted.values()))


def documents(root):
    write_texts(root, [15, 15])
    (root / "language0" / "résumé 1.pdf").write_bytes(text_pdf([prose(0, 99)]))
    return [root], by_folder(root)


def images(root):
    write_weaves(root, [15, 15, 15])
    for suffix, source in zip(("tif", "bmp", "webp"), root.glob("weave0/*.png"), strict=False):
        with Image.open(source) as image:
            image.save(source.with_name(f"étoffe 1.{suffix}"), lossless=True)
        source.unlink()
    return [root], by_folder(root)


def vectors(root):
    root.mkdir()
    points = np.random.default_rng(0).normal(size=(3, 40, 3)) + 30 * np.eye(3)[:, None]
    ids = [[f"Łódź {group}-{row}" for row in range(40)] for group in range(3)]
    with (root / "données 1.csv").open("w", encoding="utf-8-sig", newline="") as file:
        rows = zip(np.ravel(ids), *points.reshape(-1, 3).T, strict=True)
        csv.writer(file).writerows([["id", "x", "y", "z"], *rows])
    return [root / "données 1.csv"], set(map(frozenset, ids))


@pytest.fixture
def local(tmp_path):
    (tmp_path / ODD).mkdir()
    return tmp_path / ODD


@pytest.fixture
def share():
    folder = Path(tempfile.mkdtemp(prefix=ODD, dir=os.environ["FASTCLUST_SHARE"] + os.sep))
    yield folder
    shutil.rmtree(folder)


@pytest.mark.parametrize("place", ["local", "share"])
@pytest.mark.parametrize("job", [scenes, documents, images, vectors])
def test_a_job_finds_its_groups_and_runs_again(job, place, request):
    folder = request.getfixturevalue(place)
    arguments, wanted = job(folder / "mes entrées")
    for _ in range(2):
        fastclust(job.__name__, *arguments, "--output", folder / "mes résultats")
        assert groups(folder / "mes résultats") == wanted
    assert (folder / "mes résultats" / "report.html").stat().st_size


@pytest.mark.parametrize("place", ["local", "share"])
@pytest.mark.parametrize("options", [[], ["--copy"]])
def test_sorting_needs_no_symbolic_links(local, place, options, request):
    into = request.getfixturevalue(place) / "triés ici"
    inputs = write_texts(local / "entrées", [15, 15])

    def contents(folders):
        return {frozenset(file.read_bytes() for file in each.iterdir()) for each in folders}

    for gone in (None, "language0/3.txt"):
        if gone:
            (inputs / gone).unlink()
        before = contents(inputs.iterdir())
        fastclust(
            "documents", "entrées", "-o", "sortie", "--sort-into", into, *options, folder=local
        )
        assert not any(path.is_symlink() for path in into.rglob("*"))
        assert contents(inputs.iterdir()) == before
        assert len(found := contents(into.glob("[!.]*"))) == 2
        assert all(any(group <= held for held in found) for group in before)
