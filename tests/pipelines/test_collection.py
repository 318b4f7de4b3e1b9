"""No slip loses work, and what is private stays so."""

import os
import shutil

import pytest

from fastclust import FastclustError, cluster_documents
from fastclust.errors import UsageError
from fastclust.io.owned import locked
from tests.samples import write_texts

posix = pytest.mark.skipif(os.name == "nt", reason="needs modes and symbolic links")


@pytest.fixture(autouse=True)
def archive(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_texts(tmp_path / "archive", [3, 2])
    write_texts(tmp_path / "week", [0, 4], start=50)


def run(*paths, **options):
    return cluster_documents(list(paths), 2, output="out", n_jobs=1, **options)


def refused(tmp_path, why, *paths):
    def stored():
        return {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}

    before = stored()
    with pytest.raises(FastclustError, match=f"{why}: pass --add .* --forget"):
        run(*paths, sort_into="sorted")
    return stored() == before and not (tmp_path / "sorted").exists()


def test_naming_only_new_files_stops_and_add_keeps_the_numbers(tmp_path):
    assert run("archive").labels.tolist() == [0, 0, 0, 1, 1]
    assert refused(tmp_path, "not among the inputs", "week")
    for paths in (["week"], []):
        assert run(*paths, add=True).labels.tolist() == [0, 0, 0] + [1] * 6
    assert refused(tmp_path, "not among the inputs", "archive")
    assert len(run("archive", forget=True).rows) == 5


def test_the_numbers_of_a_forgotten_collection_are_not_used_again(tmp_path):
    run("archive")
    assert set(run(write_texts(tmp_path / "other", [3, 2], 70), forget=True).labels) == {2, 3}


@pytest.mark.parametrize("leaves_folder", [False, True])
def test_an_unmounted_disk_stops_the_run_or_stays_in(tmp_path, leaves_folder):
    first = run("archive", "week")
    (tmp_path / "archive").rename("away")
    if leaves_folder:
        (tmp_path / "archive").mkdir()
    assert refused(tmp_path, "cannot be reached", "archive", "week")
    for _ in range(2):
        kept = run("week", add=True, sort_into="copies", copy=True)
        assert (kept.paths, kept.labels.tolist()) == (first.paths, first.labels.tolist())
    shutil.copytree("away", "archive", dirs_exist_ok=True)
    write_texts(tmp_path / "archive", [1], start=9)
    assert len(run(add=True).rows) == 10


def test_a_disk_that_was_mounted_inside_a_source(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "ismount", lambda path: str(path).endswith("language1"))
        run("archive")
    shutil.rmtree("archive/language1")
    assert refused(tmp_path, "cannot be reached", "archive")


@posix
@pytest.mark.parametrize("linked", ["archive/*", "archive/*/*"])
def test_links_to_an_unmounted_disk(tmp_path, linked):
    (tmp_path / "links").mkdir()
    for at, path in enumerate(tmp_path.glob(linked)):
        (tmp_path / f"links/{at}").symlink_to(path)
    run("links")
    (tmp_path / "archive/language0/0.txt").unlink()
    run("links")
    (tmp_path / "archive").rename("away")
    assert refused(tmp_path, "cannot be reached", "links")


def test_deleting_moving_changing_and_excluding_are_no_slips(tmp_path):
    run("archive", "week", *tmp_path.glob("week/*/*"))
    (tmp_path / "week/language1/50.txt").unlink()
    assert len(run("archive", *tmp_path.glob("week/*/*")).rows) == 8
    (tmp_path / "week").rename("archive/week")
    shutil.rmtree("archive/language1")
    (tmp_path / "archive/language0/0.txt").write_text("1 2 3")
    assert len(run("archive").rows) == 6
    assert len(run("archive", exclude="51.*").rows) == 5
    assert len(run(add=True).rows) == 5


def test_writing_a_result_over_another_collection_is_refused():
    run("archive")
    with pytest.raises(FastclustError, match="drop 5 of the 5 files"):
        cluster_documents("week", 1).write("out")
    cluster_documents(["archive", "week"], 1).write("out")


@pytest.mark.parametrize("options", [{"forget": True, "output": "out"}, {}])
def test_add_needs_something_to_add_to(options):
    with pytest.raises(UsageError, match="add"):
        cluster_documents("week", add=True, **options)


def test_one_run_at_a_time_fills_a_sorted_folder(tmp_path):
    result = run("archive")
    with locked(tmp_path / "sorted"):
        with pytest.raises(FastclustError, match="another run"):
            run("archive", sort_into="sorted")
        with pytest.raises(FastclustError, match="another run"):
            result.sort_into("sorted")
    result.sort_into("sorted")
    assert len(list(tmp_path.glob("sorted/*/*"))) == 5


def test_the_state_is_no_input(tmp_path):
    run("archive")
    assert len(run("archive", "out/fastclust.sqlite").rows) == 5


@posix
@pytest.mark.parametrize(
    ("name", "mode", "allowed"),
    [
        ("archive/language0/0.txt", 0o644, 0o644),
        ("archive/language0/0.txt", 0o640, 0o640),
        ("archive/language0/0.txt", 0o600, 0o600),
        ("archive/language1", 0o750, 0o640),
        ("archive", 0o700, 0o600),
    ],
)
def test_no_output_is_more_readable_than_an_input(tmp_path, request, name, mode, allowed):
    umask = os.umask(0o022)
    request.addfinalizer(lambda: os.umask(umask))
    for path in (tmp_path / "archive", *tmp_path.glob("archive/**/*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
    run("archive")
    (tmp_path / name).chmod(mode)
    run("archive").write("copy")
    cluster_documents("week", like="out", output="like")
    written = [*tmp_path.glob("out/[!.]*"), *tmp_path.glob("copy/[!.]*")]
    modes = {path.stat().st_mode & 0o777 for path in [*written, *tmp_path.glob("like/*.sqlite")]}
    assert modes == {allowed}
