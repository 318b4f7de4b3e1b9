import csv
import shutil
import tarfile
from pathlib import Path

import pytest

from fastclust import FastclustError, cluster_documents, cluster_images
from tests.samples import LATIN, prose, scan, text_pdf, write_texts, write_weaves


@pytest.mark.parametrize(
    ("cluster", "write"), [(cluster_documents, write_texts), (cluster_images, write_weaves)]
)
def test_a_later_batch_keeps_the_numbers_and_strangers_stay_out(tmp_path, cluster, write):
    cluster(write(tmp_path / "old", [12, 20]), 2, output=tmp_path / "first")
    before = {path: path.read_bytes() for path in (tmp_path / "first").iterdir()}
    new = write(tmp_path / "new", [4, 1, 4], start=100)

    result = cluster(new, like=tmp_path / "first", output=tmp_path / "second")
    assert result.labels.tolist() == [1] * 4 + [0] + [-1] * 4
    assert result.rows[-1].reason == "unlike every earlier group"
    assert {path: path.read_bytes() for path in (tmp_path / "first").iterdir()} == before
    assert (cluster(new, like=tmp_path / "second").labels == result.labels).all()


def test_wrong_calls_are_explained(tmp_path):
    texts, old = write_texts(tmp_path / "texts", [3]), tmp_path / "old"
    cluster_documents(texts).write(old)
    for options, message in [
        ({"like": texts}, "holds no result"),
        ({"like": old, "output": old}, "would replace"),
        ({"like": old, "n_clusters": 2}, "do not apply"),
        ({"like": old, "by": "script"}, "takes --by from the earlier"),
    ]:
        with pytest.raises(FastclustError, match=message):
            cluster_documents(texts, **options)
    with pytest.raises(FastclustError, match="job of documents"):
        cluster_images(texts, like=old)


def test_scans_in_another_script_stay_out(tmp_path):
    def write(folder, language, letters, seeds):
        (tmp_path / folder).mkdir(exist_ok=True)
        for seed in seeds:
            scan(prose(language, seed, letters=letters)).save(tmp_path / f"{folder}/{seed}.png")

    write("old", 0, LATIN, range(12))
    write("new", 0, LATIN, range(20, 24))
    write("new", 1, "0123456789", range(30, 33))
    cluster_documents(tmp_path / "old", 1, output=tmp_path / "first")
    labels = cluster_documents(tmp_path / "new", like=tmp_path / "first").labels
    assert labels.tolist() == [0] * 4 + [-1] * 3


@pytest.mark.parametrize("render", [False, True])
def test_pdfs_are_read_as_the_earlier_ones_were(tmp_path, render):
    old, new = write_texts(tmp_path / "old", [3]), tmp_path / "new"
    new.mkdir()
    scan(prose(1, 0)).save(old / "scan.png")
    scan(prose(1, 0)).save(new / "scanned.pdf")
    for folder in (old, new):
        (folder / "typed.pdf").write_bytes(text_pdf([prose(0, 9)]))
    first = cluster_documents(old, render=render, output=tmp_path / "first")
    later = cluster_documents(new, like=tmp_path / "first")
    assert later.rows[0].reason != "no text"
    assert later.labels[1] == first.labels[-1]
    assert cluster_documents(new / "typed.pdf", like=tmp_path / "first").labels == first.labels[-1]


def test_corrections_and_names_reach_later_batches_even_through_one_that_lacks_them(tmp_path):
    old = write_texts(tmp_path / "old", [8, 7, 6])
    names = {old / f"language{at}/0.txt": name for at, name in enumerate(["one", "two", "two"])}
    first = cluster_documents(old, 3, names=names, output=tmp_path / "first")
    one, two = first.labels[[0, -1]]
    shutil.rmtree(old)
    week = write_texts(tmp_path / "week", [2], start=50)
    cluster_documents(week, like=tmp_path / "first", output=tmp_path / "second")
    shutil.rmtree(tmp_path / "first")
    later = write_texts(tmp_path / "later", [1, 1, 1], start=60)
    cluster_documents(later, like=tmp_path / "second", output=tmp_path / "third")
    rows = csv.DictReader((tmp_path / "third/clusters.csv").read_text().splitlines())
    found = [(int(row["cluster"]), row["name"]) for row in rows]
    assert found == [(one, "one"), (two, "two"), (two, "two")]


def test_a_new_name_may_contest_a_group_of_texts_and_scans(tmp_path):
    def write(folder, start):
        write_texts(folder, [4], start)
        for seed in range(3):
            scan(prose(0, start + seed)).save(folder / f"{seed}.png")
        return folder

    old, new = write(tmp_path / "old", 0), write(tmp_path / "new", 50)
    names = dict.fromkeys([old / "0.png", old / "language0/0.txt"], "both")
    assert len(cluster_documents(old, names=names, output=tmp_path / "first").groups) == 1
    names = {new / "0.png": "scanned", new / "language0/50.txt": "typed"}
    labels = cluster_documents(new, like=tmp_path / "first", names=names).labels.tolist()
    assert labels[0] not in labels[3:]
    assert labels[3] not in labels[:3]


@pytest.fixture
def released(tmp_path):
    """Return the output folders that ``released/make_like.py`` had release 0.1.0 write."""
    with tarfile.open(Path(__file__).parent / "released/like.tar.xz") as archive:
        archive.extractall(tmp_path / "released", filter="data")
    files = sorted((tmp_path / "released").glob("*/*"))
    before = [path.read_bytes() for path in files]
    yield tmp_path / "released"
    assert [path.read_bytes() for path in sorted((tmp_path / "released").glob("*/*"))] == before


def test_documents_join_the_groups_of_the_first_release(released, tmp_path):
    new = write_texts(tmp_path / "new", [2, 2, 1], start=100)
    scan(prose(0, 9)).save(new / "scan.png")
    for like, output in [(released / "documents", "second"), (tmp_path / "second", "third")]:
        result = cluster_documents(new, like=like, output=tmp_path / output)
        assert result.labels.tolist() == [1, 1, 0, 0, -1, 2]


def test_images_join_the_groups_of_the_first_release(released, tmp_path):
    result = cluster_images(
        write_weaves(tmp_path / "new", [2, 2, 1], 100), like=released / "images"
    )
    assert result.labels.tolist() == [1, 1, 0, 0, -1]


def test_a_batch_of_the_first_release_gives_the_groups_that_it_holds(released, tmp_path):
    result = cluster_documents(write_texts(tmp_path / "new", [1, 2], 100), like=released / "later")
    assert result.labels.tolist() == [-1, 0, 0]
    assert "none can join them: 1, 2." in result.notes[0]
