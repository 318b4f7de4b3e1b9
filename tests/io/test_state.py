import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from fastclust.errors import FastclustError
from fastclust.io.state import Record, Records, State, pack, unpack


def test_arrays_survive_packing(rng):
    arrays = {
        "odd": np.arange(3, dtype=np.uint8),
        "strided": rng.random((4, 6)).T[::2],
        "empty": np.zeros((0, 4), np.float32),
        "scalar": np.array(True),
    }
    back = unpack(pack(arrays))
    assert list(back) == list(arrays)
    for name, array in arrays.items():
        np.testing.assert_array_equal(back[name], array, strict=True)


def test_stored_objects_are_refused():
    with pytest.raises(FastclustError, match="not numeric"):
        unpack(b'[["a", "|O", [1]]]\n'.ljust(64, b"\0"))


def test_records_outlast_the_connection_and_ids_are_not_reused(tmp_path):
    with State(tmp_path / "state", "images") as state:
        kept = state.add("r", b"a", 0, Record(pack({"x": np.arange(2)}), preview="hello"))
        dropped = state.add("r", b"b", 0, Record(None, "blank", b"secret thumbnail"))
        state.keep_only({kept})
    assert b"secret" not in (tmp_path / "state").read_bytes()
    with State(tmp_path / "state", "images") as state:
        assert state.index("r") == {(b"a", 0): (kept, "", "")}
        assert Records(state, [kept])[0]["x"].tolist() == [0, 1]
        assert state.previews([dropped, kept]) == [None, "hello"]
        assert state.add("r", b"c", 0, Record(None, "blank")) > dropped


def test_a_failed_transaction_keeps_nothing():
    def fail_midway():
        with state.transaction():
            state.set_setting("half", 1)
            raise KeyboardInterrupt

    with State(None, "images") as state:
        with pytest.raises(KeyboardInterrupt):
            fail_midway()
        assert state.setting("half") is None


@pytest.mark.parametrize("exists", [False, True])
def test_one_run_at_a_time(tmp_path, exists):
    if exists:
        State(tmp_path / "state", "images").close()
    with State(tmp_path / "state", "images"), pytest.raises(FastclustError, match="another run"):
        State(tmp_path / "state", "images")


@pytest.mark.parametrize(
    ("change", "job", "message"),
    [
        ("PRAGMA user_version = 99", "images", "newer fastclust"),
        ("PRAGMA application_id = 7", "images", "not written by fastclust"),
        ("SELECT 1", "scenes", "job of images, not of scenes"),
    ],
)
def test_other_state_is_refused_and_left_as_it_is(tmp_path, change, job, message):
    path = tmp_path / "state"
    State(path, "images").close()
    with closing(sqlite3.connect(path)) as database:
        database.execute(change)
    before = path.read_bytes()
    with pytest.raises(FastclustError, match=message):
        State(path, job)
    assert path.read_bytes() == before


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    (tmp_path / "state").write_text("my notes " * 100)
    with pytest.raises(FastclustError, match="not fastclust's"):
        State(tmp_path / "state", "images")
    assert (tmp_path / "state").read_text() == "my notes " * 100


KILLED_RUN = """
import os, pathlib, sys
from fastclust.io.state import State
state = State(pathlib.Path(sys.argv[1]), "images")
state.set_setting("last word", 7)
os._exit(1)
"""


def test_reading_writes_nothing_even_after_a_kill(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED_RUN, tmp_path / "state"])
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert len(before) == 2
    with State(tmp_path / "state", "images", read_only=True) as state:
        assert state.setting("last word") == 7
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_reader_is_told_of_a_run(tmp_path):
    with State(tmp_path / "state", "images") as state:
        state.set_setting("a", 1)
        with pytest.raises(FastclustError, match="another run"):
            State(tmp_path / "state", "images", read_only=True)
    reader = State(tmp_path / "state", "images", read_only=True)
    with State(tmp_path / "state", "images") as state:
        state.set_arrays("large", {"x": np.zeros(10_000)})
    with pytest.raises(FastclustError, match="while it was being read"), reader:
        reader.setting("a")


def test_many_records_come_back_in_the_order_asked_for():
    entries = [(b"", at, Record(pack({"x": np.array(at)}))) for at in range(2000)]
    with State(None, "images") as state:
        records = Records(state, state.add_many("r", entries)[::-1])
        assert [each["x"] for each in records] == [each["x"] for each in records[:]]
        assert [each["x"] for each in records] == list(range(1999, -1, -1))


def test_a_path_is_not_read_as_an_address(tmp_path):
    State(path := tmp_path / "é 100%20#x&mode=ro", "images").close()
    assert list(tmp_path.iterdir()) == [path]
