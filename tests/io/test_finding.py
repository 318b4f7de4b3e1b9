import os

import pytest

from fastclust.io.finding import find_files
from fastclust.io.owned import OwnedFolder


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return [str(root / name) for name in names]


def test_folders_are_searched_in_natural_order_without_litter(tmp_path):
    wanted = touch(tmp_path, "a/p2.JPG", "a/p10", "b/p2.JPG", "b/z,\n'\"é🙂", os.fsdecode(b"\xff"))
    touch(tmp_path, ".DS_Store", "a/._p2.JPG", "a/Thumbs.db", ".git/x", "__MACOSX/p", "@eaDir/p")
    assert find_files([tmp_path]) == wanted


def test_named_files_keep_their_order_even_if_hidden_or_missing(tmp_path):
    named = [*touch(tmp_path, "z", ".a"), str(tmp_path / "gone")]
    assert find_files(named) == named


def test_a_file_reached_twice_is_listed_once_by_its_real_name(tmp_path):
    wanted = touch(tmp_path, "real/photo")
    (tmp_path / "alias").symlink_to("real")
    (tmp_path / "real/loop").symlink_to(tmp_path)
    again = [tmp_path / "real/photo", tmp_path / "alias/photo", tmp_path / "real/../real/photo"]
    assert find_files([tmp_path, *again]) == wanted


def test_a_linked_folder_is_followed(tmp_path):
    touch(tmp_path, "elsewhere/photo", "input/first")
    (tmp_path / "input/more").symlink_to(tmp_path / "elsewhere")
    assert find_files([tmp_path / "input"])[1] == str(tmp_path / "input/more/photo")


def test_a_sorted_folder_is_an_input_only_if_named(tmp_path):
    with OwnedFolder(tmp_path / "sorted") as owned, owned.writing("group-0/photo") as partial:
        partial.touch()
    assert find_files([tmp_path / "sorted"]) == [str(tmp_path / "sorted/group-0/photo")]
    assert find_files([tmp_path / "sorted"], outputs=[tmp_path / "sorted"]) == []
    assert find_files([tmp_path]) == []


def test_only_our_own_files_are_passed_over_in_an_output_folder(tmp_path):
    wanted = touch(tmp_path, "out/theirs.jpg")
    touch(tmp_path, "out/fastclust.sqlite", "out/fastclust.sqlite-wal")
    with OwnedFolder(tmp_path / "out") as owned, owned.writing("colmap/0/pairs.txt") as partial:
        partial.write_text("a b")
    assert find_files([tmp_path]) == wanted


@pytest.mark.parametrize(
    ("exclude", "left"),
    [
        ("Previews", ["a.jpg", "old/c.tmp", "old/previews.jpg"]),
        ("previews/", ["a.jpg", "old/c.tmp", "old/previews.jpg"]),
        ("**/previews/**", ["a.jpg", "old/c.tmp", "old/previews.jpg"]),
        ("*/previews/*", ["a.jpg", "old/c.tmp", "old/previews.jpg"]),
        (["*.TMP", "a.*"], ["old/previews/deep/b.jpg", "old/previews.jpg"]),
        ("./old/*.jpg", ["a.jpg", "old/c.tmp", "old/previews/deep/b.jpg"]),
        ("old/**/*.jpg", ["a.jpg", "old/c.tmp"]),
    ],
)
def test_globs_leave_out_files_and_folders(tmp_path, exclude, left):
    every = touch(tmp_path, "a.jpg", "old/c.tmp", "old/previews/deep/b.jpg", "old/previews.jpg")
    left = [str(tmp_path / name) for name in left]
    assert find_files([tmp_path], exclude=exclude) == left
    assert find_files(every, exclude=exclude) == left


def test_a_state_is_never_an_input(tmp_path):
    named = touch(tmp_path, "in/photo", "out/fastclust.sqlite", "out/fastclust.sqlite-wal")
    (tmp_path / "in/alias").symlink_to(named[1])
    assert find_files([*named, tmp_path / "in/alias", tmp_path]) == named[:1]
