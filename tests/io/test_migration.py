"""What release 0.1.0 stored opens whole, and goes on as if this release had written it."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

import fastclust
from fastclust.errors import FastclustError
from fastclust.io import migration
from fastclust.io.inputs import Inputs
from fastclust.io.results import read_clusters
from fastclust.io.roster import Roster
from fastclust.io.state import FORMAT_VERSION, STATE_NAME, State
from fastclust.pipelines.naming import list_names
from tests.released import unpack
from tests.samples import write_texts, write_weaves

JOBS = ["scenes", "documents", "images", "vectors"]


@pytest.fixture
def old(tmp_path, monkeypatch):
    monkeypatch.chdir(unpack(tmp_path))
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def columns(state):
    tables = [
        name for (name,) in state.execute("SELECT name FROM sqlite_master WHERE type='table'")
    ]
    return {table: state.execute(f"PRAGMA table_info({table})") for table in tables}


@pytest.mark.parametrize("job", JOBS)
def test_reading_changes_nothing_and_migrating_loses_nothing(old, job):
    before, path = contents(old / job), old / job / STATE_NAME
    everything = "SELECT id, recipe, digest, packed FROM records LEFT JOIN contents USING (id)"
    with State(path, job, read_only=True) as state:
        version, roster, records = state.version, Roster.read(state), state.execute(everything)
    assert list_names(job) == []
    assert (version, contents(old / job)) == (1, before)
    assert sorted(roster.numbers) == sorted(row.cluster for row in read_clusters(job))

    with State(path, job) as state, State(None, job) as new:
        assert state.execute("PRAGMA user_version") == [(FORMAT_VERSION,)]
        assert state.execute(everything) == records
        assert (Roster.read(state).numbers_of(roster.keys) == roster.numbers).all()
        assert len(Inputs.read(state).paths) == len(records)
        assert columns(new).items() <= columns(state).items()


def test_a_migration_that_is_cut_short_leaves_format_1(old, monkeypatch):
    def stop(state):
        raise KeyboardInterrupt

    monkeypatch.setattr(migration, "first_inputs", stop)
    with pytest.raises(KeyboardInterrupt):
        State(old / "scenes" / STATE_NAME, "scenes")
    with closing(sqlite3.connect(old / "scenes" / STATE_NAME)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
        assert not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'names'").fetchone()


def test_scenes_keep_their_numbers_records_and_copies(old):
    copies, steps = contents(old / "scenes-sorted/group-1"), []
    options = {"sort_into": "scenes-sorted", "copy": True, "colmap": True}
    result = fastclust.cluster_scenes(
        "photos", output="scenes", progress=lambda step, *_: steps.append(step), **options
    )
    assert result.labels.tolist() == [0, 0, 1, 1, 1]
    assert "Describing" not in steps
    assert contents(old / "scenes-sorted/group-1") == copies
    assert len(result.colmap_commands) == 2


@pytest.mark.parametrize("has_table", [True, False])
def test_documents_and_images_keep_their_numbers_as_the_smaller_group_grows(old, has_table):
    for job in () if has_table else ("documents", "images"):
        (old / job / "clusters.csv").unlink()
    texts = write_texts(old / "texts", [6], start=50)
    result = fastclust.cluster_documents(texts, 2, output="documents", sort_into="documents-sorted")
    assert result.labels.tolist() == [1] * 9 + [0] * 5
    assert [path.exists() for path in old.glob("documents-sorted/*/*")] == [True] * 14
    weaves = write_weaves(old / "weaves", [3], start=50)
    for path in weaves.glob("*/5?.png"):
        Image.open(path).crop((0, 0, 48, 48)).save(path)
    assert fastclust.cluster_images(weaves, 2, output="images").labels.tolist() == [1] * 5 + [0] * 3


def test_vectors_keep_their_numbers(old):
    rows = np.load("rows.npy")
    np.save("rows.npy", np.concatenate([rows, rows[:10] + 0.1, rows[:10] - 0.1]))
    labels = fastclust.cluster_vectors("rows.npy", 2, output="vectors").labels
    assert labels.tolist() == [1] * 10 + [0] * 20 + [1] * 20


def test_an_old_folder_is_guarded_too(old):
    shutil.rmtree("texts/language0")
    before = contents(old / "documents")
    with pytest.raises(FastclustError, match="drop 3 of the 8 files"):
        fastclust.cluster_documents("texts", output="documents")
    assert contents(old / "documents") == before
    assert len(fastclust.cluster_documents("texts", output="documents", add=True).rows) == 8


def test_a_new_scene_keeps_off_a_folder_that_the_state_does_not_know(old):
    (old / "scenes" / STATE_NAME).unlink()
    (old / "scenes/colmap/1/database.db").touch()
    assert set(fastclust.cluster_scenes("photos", output="scenes").labels) == {2, 3}


def test_a_saved_model_loads_unchanged(old):
    before = (old / "model.sqlite").read_bytes()
    photos = [np.asarray(Image.open(path)) for path in sorted(old.glob("photos/*"))]
    assert fastclust.OSOM.load("model.sqlite").predict(photos).tolist() == [1, 1, 0, 0, 0]
    assert (old / "model.sqlite").read_bytes() == before
