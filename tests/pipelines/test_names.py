"""Names, from each kind of source to each kind of output."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest

from fastclust import FastclustError, cluster_documents, cluster_vectors
from fastclust.errors import UsageError
from fastclust.pipelines.naming import drop_names, list_names
from tests.samples import prose, text_pdf, write_texts

A, B, C = (f"in/language{number}" for number in range(3))


@pytest.fixture(autouse=True)
def texts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_texts(tmp_path / "in", [4, 3, 2])


def run(names=None, k=3, **options):
    return cluster_documents("in", k, output="out", names=names, n_jobs=1, **options)


def shown(result):
    """Return each row's group, by name if it has one."""
    return [result.names.get(row.cluster, row.cluster) for row in result.rows]


def table():
    with Path("out/clusters.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def edit(changes):
    rows = [row | changes.get(at, {}) for at, row in enumerate(table())]
    with Path("out/clusters.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(rows)


def test_one_example_names_a_group_in_every_output():
    result = run({f"{A}/0.txt": " =Français ", f"{B}/1.txt": "a/b"}, sort_into="sorted")
    assert shown(result) == ["=Français"] * 4 + ["a/b"] * 3 + [2, 2]
    assert [row["name"] for row in table()[3:8:2]] == ["'=Français", "a/b", ""]
    assert Path("out/clusters.csv").read_bytes().startswith(b"\xef\xbb\xbfpath,")
    assert {path.name for path in Path().glob("sorted/[!.]*")} == {"=Français", "a_b", "group-2"}
    assert "Français" in Path("out/report.html").read_text("utf-8")
    Path("sorted/=Français/3.txt").rename("sorted/a_b/3.txt")
    assert shown(run("sorted")) == ["=Français"] * 3 + ["a/b"] * 4 + [2, 2]


def test_names_join_part_and_take_out():
    joined = run({f"{B}/0.txt": "x", f"{C}/0.txt": "x", f"{A}/3.txt": ""})
    assert shown(joined) == [1, 1, 1, -1] + ["x"] * 5
    assert "'x' joins 2 groups" in joined.notes[-1]
    assert (joined.rows[3].status, joined.rows[3].given) == ("unmatched", "")
    parted = run({f"{A}/0.txt": "a", f"{C}/0.txt": "c"}, k=1)
    assert shown(parted) == ["a", "a", "a", -1, "x", "x", "x", "c", "c"]


def test_names_follow_content_until_they_are_dropped():
    run({f"{A}/0.txt": "a", f"{B}/0.txt": "b", f"{C}/0.txt": "c"})
    Path(A, "0.txt").rename(Path(A, "z.txt"))
    assert shown(run({f"{B}/0.txt": "B"}))[::4] == ["a", "B", "c"]
    assert [(Path(each.item).name, each.name) for each in list_names("out")] == [
        ("0.txt", "B"),
        ("z.txt", "a"),
        ("0.txt", "c"),
    ]
    assert drop_names("out", "a", items=f"{C}/0.txt") == 2
    assert shown(run())[::4] == [0, "B", 2]
    with pytest.raises(FastclustError, match="no name 'a'"):
        drop_names("out", "a")
    Path(B, "0.txt").write_text(prose(1, 99))
    assert "gone or have changed" in run().notes[-1]
    assert (drop_names("out"), list_names("out")) == (1, [])


@pytest.mark.parametrize("copy", [False, True])
def test_a_sorted_folder_that_was_rearranged(copy):
    shutil.copyfile(f"{A}/3.txt", f"{A}/4.txt")
    run(sort_into="sorted", copy=copy)
    Path("sorted/group-0/3.txt").rename("sorted/group-1/3.txt")
    Path("sorted/group-2").rename("sorted/Welsh")
    for _ in range(2):
        result = run("sorted", sort_into="sorted", copy=copy)
        assert shown(result) == ["group-0"] * 3 + ["group-1"] * 5 + ["Welsh"] * 2
        sizes = {path.name: len([*path.iterdir()]) for path in Path().glob("sorted/[!.]*")}
        assert sizes == {"group-0": 3, "group-1": 5, "Welsh": 2}


def test_a_folder_of_examples_is_matched_by_content():
    Path("examples/Welsh/deep").mkdir(parents=True)
    shutil.copyfile(f"{C}/1.txt", "examples/Welsh/deep/renamed")
    Path("examples/Welsh/stranger").write_text("Not an input.")
    result = run("examples")
    assert result.names == {2: "Welsh"}
    assert "stranger" in result.notes[-1]


def test_an_edited_table_is_applied_and_kept():
    run({f"{A}/0.txt": "a"})
    edit({1: {"cluster": "1"}, 2: {"cluster": "-1"}, 8: {"name": "c"}})
    edited = Path("out/clusters.csv").read_bytes()
    with pytest.raises(FastclustError, match=r"pass --names .*clusters\.csv"):
        run()
    expected = ["a", "group-1", -1, "a", *["group-1"] * 3, "c", "c"]
    for source in ("out/clusters.csv", "out/clusters-edited.csv", "out/clusters.csv", None):
        assert shown(run(source)) == expected
    assert Path("out/clusters-edited.csv").read_bytes() == edited


def test_another_name_in_one_cell_moves_only_that_row():
    run({f"{A}/0.txt": "a", f"{B}/0.txt": "b"})
    edit({0: {"name": "b"}})
    assert shown(run("out/clusters.csv")) == ["b", "a", "a", "a", "b", "b", "b", 2, 2]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([f"{A}/0.txt,,x", f"{A}/0.txt,,y"], "'x' and 'y'"),
        ([f"{A}/0.txt,,x", "in/copy.txt,,"], "its identical copy .*copy.txt ''"),
        (["typo.txt,,x"], "names nothing that this run has read"),
        ([f"{A}/0.txt,2,x"], "--per-page"),
    ],
)
def test_a_contradiction_is_an_error_that_stores_nothing(lines, message):
    shutil.copyfile(f"{A}/0.txt", "in/copy.txt")
    Path("names.csv").write_text("\n".join(["path,page,name", *lines]))
    with pytest.raises(FastclustError, match=message):
        run("names.csv")
    assert list_names("out") == []


@pytest.mark.parametrize("names", [["a"], {"a": 1}, {1: "a"}])
def test_names_of_the_wrong_type(names):
    with pytest.raises(UsageError, match="names must"):
        run(names)


def test_a_page_overrides_its_file_until_the_file_is_named_again():
    Path("a.pdf").write_bytes(text_pdf([prose(0, seed) for seed in range(3)]))

    def pages(names):
        options = {"per_page": True, "output": "out", "sort_into": "sorted"}
        return shown(cluster_documents("a.pdf", 1, names=names, **options))

    assert pages({"a.pdf": "x", ("a.pdf", 2): "y"}) == ["x", "y", "x"]
    assert pages("sorted") == ["x", "y", "x"]
    assert pages({"a.pdf": "z"}) == ["z"] * 3


def test_like_brings_the_names_along(tmp_path):
    run({f"{A}/0.txt": "a", f"{C}/0.txt": "c"})
    new = write_texts(tmp_path / "new", [3, 1], start=50)
    names = {"new/language0/50.txt": "other", "new/language0/51.txt": "c"}
    for _ in range(2):
        result = cluster_documents(new, like="out", output="second", names=names)
        assert (shown(result), result.labels.tolist()) == (["other", "c", "a", 1], [3, 2, 0, 1])
    assert shown(cluster_documents(C, like="second")) == ["c", "c"]


def test_rows_without_ids_are_known_by_their_numbers(rng):
    rows = rng.normal(size=(30, 2)) + 30 * (np.arange(30) < 10)[:, None]
    np.save("rows.npy", rows)
    cluster_vectors("rows.npy", 2, output="out", names={0: "far"})
    np.save("rows.npy", np.concatenate([rows[::-1], rows[:10] + 0.1, rows[:10] - 0.1]))
    result = cluster_vectors("rows.npy", 2, output="out")
    assert (shown(result), result.names) == ([0] * 20 + ["far"] * 30, {1: "far"})
    np.save("other.npy", rows * 2)
    assert set(shown(cluster_vectors("other.npy", 2, output="out"))) == {0, 1}
