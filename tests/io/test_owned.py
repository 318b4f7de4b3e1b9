import errno
import os
import shutil
import signal
import subprocess
import sys

import pytest

from fastclust.errors import FastclustError
from fastclust.io.owned import LEDGER, OwnedFolder, replacing


def write(folder, texts):
    with OwnedFolder(folder) as owned:
        for name, text in texts.items():
            with owned.writing(name) as partial:
                partial.write_text(text)
        owned.prune()


def listing(folder):
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*"))
    return sorted(name for name in names if name != LEDGER)


def test_a_full_disk_keeps_the_old_file_and_leaves_no_litter(tmp_path):
    def fill():
        with replacing(tmp_path / "a") as partial:
            partial.write_text("ha")
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with replacing(tmp_path / "a") as partial:
        partial.write_text("old")
    with pytest.raises(FastclustError, match=r"cannot write .*a: No space left"):
        fill()
    assert listing(tmp_path) == ["a"]
    assert (tmp_path / "a").read_text() == "old"


def test_own_entries_are_replaced_and_pruned_also_in_a_copy_of_the_folder(tmp_path):
    write(tmp_path / "out", {"a": "1", "x/y/b": "2", "x/c": "3", "n" * 255: "4"})
    copy = shutil.copytree(tmp_path / "out", tmp_path / "copy", copy_function=shutil.copyfile)
    write(copy, {"a": "5", "x/c": "3"})
    assert listing(copy) == ["a", "x", "x/c"]
    assert (copy / "a").read_text() == "5"
    write(copy, {})
    assert listing(copy) == []


def test_pruning_stays_below_the_given_name(tmp_path):
    write(tmp_path, {"x/a": "1", "xy": "2"})
    with OwnedFolder(tmp_path) as owned:
        owned.prune("x")
    assert listing(tmp_path) == ["xy"]


@pytest.mark.parametrize("written_before", [False, True])
def test_a_users_file_is_neither_overwritten_nor_removed(tmp_path, written_before):
    write(tmp_path, {"x/a": "ours"} if written_before else {"x/b": ""})
    (tmp_path / "x/a").write_text("mine")
    with pytest.raises(FastclustError, match="will not overwrite"):
        write(tmp_path, {"x/a": "new"})
    write(tmp_path, {})
    assert listing(tmp_path) == ["x", "x/a"]
    assert (tmp_path / "x/a").read_text() == "mine"


def test_a_folder_swapped_for_a_link_is_not_followed(tmp_path):
    write(tmp_path / "out", {"x/a": "1"})
    (tmp_path / "out/x").rename(tmp_path / "kept")
    (tmp_path / "out/x").symlink_to(tmp_path / "kept")
    with pytest.raises(FastclustError, match="will not overwrite"):
        write(tmp_path / "out", {"x/b": "1"})
    write(tmp_path / "out", {})
    assert listing(tmp_path / "kept") == ["a"]


def test_an_entry_cut_short_spoils_no_other(tmp_path):
    write(tmp_path, {"a": "1"})
    with (tmp_path / LEDGER).open("a") as ledger:
        ledger.write('\n["b", "fi')
    write(tmp_path, {"c": "1"})
    assert listing(tmp_path) == ["c"]


KILLED_WRITER = """
import os, pathlib, signal, sys
from fastclust.io.owned import OwnedFolder

def replace(source, target):
    if sys.argv[2] == "after":
        os.replace(source, target)
    os.kill(os.getpid(), signal.SIGKILL)

pathlib.Path.replace = replace
with OwnedFolder(sys.argv[1]) as owned, owned.writing("x/a") as partial:
    partial.write_text("new")
"""


@pytest.mark.parametrize(("moment", "text"), [("before", "old"), ("after", "new")])
def test_the_run_after_a_kill_knows_what_is_its_own(tmp_path, moment, text):
    write(tmp_path, {"x/a": "old"})
    killed = subprocess.run([sys.executable, "-c", KILLED_WRITER, tmp_path, moment])
    assert killed.returncode == -signal.SIGKILL
    assert (tmp_path / "x/a").read_text() == text
    write(tmp_path, {})
    assert listing(tmp_path) == []
