import errno
import hashlib
import os
from pathlib import Path

import pytest

from fastclust.errors import FastclustError
from fastclust.io.outcome import Outcome, Row
from fastclust.io.owned import LEDGER
from fastclust.io.sorting import sort_into

both_ways = pytest.mark.parametrize("copy", [False, True], ids=["links", "copies"])


@pytest.fixture
def out(tmp_path):
    return tmp_path / "sorted"


@pytest.fixture
def sort(tmp_path, out):
    """Sort files, each holding its own name, into the given groups."""

    def sort(clusters, copy=False, **fields):
        for name in clusters:
            if not (path := tmp_path / name).exists():
                path.parent.mkdir(exist_ok=True)
                path.write_text(name)
        rows = [Row(str(tmp_path / name), cluster) for name, cluster in clusters.items()]
        sort.notes = sort_into(Outcome("images", rows, **fields), out, copy)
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
    sort({"a": 0, "b": 1, "c": 2}, copy)
    for way in (copy, not copy):
        assert sort({"a": 0, "b": 0, "c": -1}, way) == {"group-0/a": "a", "group-0/b": "b"}
        assert {path.name for path in out.iterdir()} == {LEDGER, "group-0"}
        assert (out / "group-0/a").is_symlink() != way
    assert (tmp_path / "a").read_text() == "a"


def test_a_copy_whose_original_has_gone_stays_where_it_is(sort, tmp_path):
    sort({"a": 0, "b": 0, "c": 1}, copy=True)
    (tmp_path / "b").write_text("changed")
    (tmp_path / "c").unlink()
    expected = {"group-0/a": "a", "group-0/b": "b", "group-0/b (2)": "changed", "group-1/c": "c"}
    for _ in range(2):
        # Group 1 is another group now, and is not mixed with what is left of the old one.
        assert sort({"a": 0, "b": 0, "d": 1}, copy=True) == expected | {"group-1 (2)/d": "d"}
    assert "2 copies" in sort.notes[0]
    assert "group-1/c" not in sort({"c": 2}, copy=True)


def test_a_copy_stays_if_its_original_went_during_the_run(sort, tmp_path, out):
    sort({"a": 0}, copy=True)
    digests = {str(tmp_path / "a"): hashlib.sha256(b"a").digest()}
    (tmp_path / "a").unlink()
    sort_into(Outcome("images", [Row(str(tmp_path / "a"), 1)], digests=digests), out, copy=True)
    assert (out / "group-0/a").read_text() == "a"


def test_a_rerun_reads_no_file(sort, tmp_path, out, monkeypatch):
    sort({"a": 0}, copy=True)
    (tmp_path / "video").write_text("v")
    rows = [Row(str(tmp_path / "a"), 0), Row(str(tmp_path / "video"), status="skipped")]
    digests = {rows[0].name: hashlib.sha256(b"a").digest()}
    monkeypatch.setattr(hashlib, "file_digest", None)
    assert sort_into(Outcome("images", rows, digests=digests), out, copy=True) == []


@both_ways
def test_an_entry_keeps_its_name_when_a_namesake_comes(sort, copy):
    sort({"y/a": 0}, copy)
    assert sort({"x/a": 0, "y/a": 0}, copy) == {"group-0/a": "y/a", "group-0/a (2)": "x/a"}


@both_ways
def test_an_entry_moved_by_hand_does_not_come_back(sort, out, copy):
    sort({"a": 0, "b": 0, "c": 1}, copy)
    (out / "group-0/b").rename(out / "group-1/b")
    moved = {"group-0/a": "a", "group-1/b": "b", "group-1/c": "c"}
    for _ in range(2):
        assert sort({"a": 0, "b": 0, "c": 1}, copy) == moved
        assert "--names" in sort.notes[0]
    assert (sort({"a": 0, "b": 1, "c": 1}, copy), sort.notes) == (moved, [])
    assert "group-1/b" not in sort({"a": 0, "b": 0, "c": 1}, copy)


def test_any_name_makes_a_plain_folder_of_its_own(sort, out):
    names = ["../up", "/", "a", "A", "group-9", "NUL", ".hidden", "colmap", "é" * 300, "a\nb", "*"]
    placed = sort({f"f{at}": at for at in range(len(names))}, names=dict(enumerate(names)))
    folders = {Path(name).parent for name in placed}
    assert len({str(folder).casefold() for folder in folders}) == len(names)
    assert all(len(folder.parts) == 1 and folder.name[0] != "." for folder in folders)
    assert sort({}) == {}
    assert [path.name for path in out.iterdir()] == [LEDGER]


@pytest.mark.skipif(os.name == "nt", reason="modes are POSIX")
def test_copies_keep_their_permissions(sort, tmp_path, out):
    modes = {"a": 0o600, "b": 0o755, "c": 0o444, "closed/d": 0o644}
    for _ in range(2):  # The second time, the copies are there already.
        sort(dict.fromkeys(modes, 0), copy=True)
        for name, mode in modes.items():
            (tmp_path / name).chmod(mode)
        (tmp_path / "closed").chmod(0o700)
    found = [path.stat().st_mode & 0o777 for path in sorted(out.glob("group-0/*"))]
    assert found == [0o600, 0o755, 0o444, 0o600]


@both_ways
def test_the_users_files_stay(sort, out, copy):
    sort({"a": 0, "b": 1}, copy)
    if not copy:
        (out / "group-0/a").unlink()
    mine = {"group-0/a": "edited", "group-1/note": "mine", "group-2": "a file"}
    for name, text in mine.items():
        (out / name).write_text(text)
    assert sort({"a": 0, "b": 2}, copy) == {**mine, "group-0/a (2)": "a", "group-2 (2)/b": "b"}
    assert sort({"a": -1, "b": -1}, copy) == mine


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


@pytest.mark.parametrize("refused", [["symlink_to"], ["symlink_to", "hardlink_to"]])
def test_without_symbolic_links_come_hard_links_then_copies(
    sort, tmp_path, out, monkeypatch, refused
):
    def refuse(*arguments):
        raise OSError(errno.EINVAL, "A required privilege is not held by the client")

    for method in refused:
        monkeypatch.setattr(Path, method, refuse)
    for _ in range(2):
        assert sort({"a": 0}) == {"group-0/a": "a"}
    assert "hard links" in sort.notes[0]
    assert (out / "group-0/a").samefile(tmp_path / "a") == (len(refused) == 1)
    if len(refused) == 1:
        (tmp_path / "a").write_text("edited")
        assert sort({"a": 1}) == {"group-1/a": "edited"}
