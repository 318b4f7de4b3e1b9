import errno
import os
from pathlib import Path

import pytest

from fastclust.errors import FastclustError
from fastclust.io.outcome import Outcome, Row
from fastclust.io.owned import LEDGER
from fastclust.io.sorting import TRASH, sort_into

both_ways = pytest.mark.parametrize("copy", [False, True], ids=["links", "copies"])


@pytest.fixture
def out(tmp_path):
    return tmp_path / "sorted"


@pytest.fixture
def sort(tmp_path, out):
    """Sort files, each holding its own name, into the given groups."""

    def sort(clusters, copy=False):
        for name in clusters:
            if not (path := tmp_path / name).exists():
                path.parent.mkdir(exist_ok=True)
                path.write_text(name)
        rows = [Row(str(tmp_path / name), cluster) for name, cluster in clusters.items()]
        sort_into(Outcome("images", rows), out, copy)
        files = (
            path for path in out.rglob("*") if path.is_file() and ".fastclust" not in str(path)
        )
        return {path.relative_to(out).as_posix(): path.read_text() for path in files}

    return sort


@both_ways
def test_equal_names_are_numbered(sort, out, copy):
    long = "n" * 251 + ".jpg"
    clusters = {"x/a.jpg": 0, "y/a.jpg": 0, "z/A.JPG": 0, "b": -1, f"x/{long}": 1, f"y/{long}": 1}
    assert sort(clusters, copy) == {
        "group-0/a.jpg": "x/a.jpg",
        "group-0/a (2).jpg": "y/a.jpg",
        "group-0/A (3).JPG": "z/A.JPG",
        f"group-1/{long}": f"x/{long}",
        f"group-1/{'n' * 247} (2).jpg": f"y/{long}",
    }
    assert (out / "group-0/a.jpg").is_symlink() != copy


@both_ways
def test_a_second_run_leaves_nothing_stale(sort, tmp_path, out, copy):
    sort({"a": 0, "b": 1, "c": 2, "d": 0}, copy)
    (tmp_path / "c").unlink()
    (tmp_path / "d").write_text("changed")
    expected = {"group-0/a": "a", "group-0/b": "b", "group-0/d": "changed"}
    for way in (copy, not copy):
        assert sort({"a": 0, "b": 0, "d": 0}, way) == expected
        assert {path.name for path in out.iterdir()} - {TRASH} == {LEDGER, "group-0"}
        assert (out / "group-0/a").is_symlink() != way
    assert (tmp_path / "a").read_text() == "a"
    # The copies whose originals were deleted or changed are the last ones, and are not lost.
    assert {path.read_text() for path in out.glob(f"{TRASH}/*")} == ({"c", "d"} if copy else set())


@both_ways
def test_the_users_files_stay(sort, out, copy):
    sort({"a": 0, "b": 1}, copy)
    if not copy:
        (out / "group-0/a").unlink()
    mine = {"group-0/a": "edited", "group-1/note": "mine", "group-2": "a file"}
    for name, text in mine.items():
        (out / name).write_text(text)
    assert sort({"a": 0, "b": 2}, copy) == {**mine, "group-0/a (2)": "a", "group-2 (2)/b": "b"}
    assert sort({}, copy) == mine


@both_ways
def test_entries_cannot_be_sorted_into_their_own_folder(sort, out, copy):
    sort({"a": 0}, copy)
    with pytest.raises(FastclustError, match="sort into another folder"):
        sort({"sorted/group-0/a": 1}, copy)
    assert (out / "group-0/a").read_text() == "a"


def test_a_file_appears_once_in_each_group_of_its_pages(tmp_path, out):
    rows = [Row(str(tmp_path / "a.pdf"), cluster, page=i) for i, cluster in enumerate([0, 1, 0])]
    sort_into(Outcome("documents", rows), out)
    assert len(list(out.glob("*/*"))) == 2
    assert sorted(out.glob("*/*")) == [out / "group-0/a.pdf", out / "group-1/a.pdf"]


def test_a_drive_without_links_suggests_copies(sort, monkeypatch):
    def refuse(*arguments):
        raise OSError(errno.EPERM, os.strerror(errno.EPERM))

    monkeypatch.setattr(Path, "symlink_to", refuse)
    with pytest.raises(FastclustError, match="--copy"):
        sort({"a": 0})
