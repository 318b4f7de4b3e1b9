"""What all jobs share: wrong calls end early, and what is written belongs together."""

import numpy as np
import pytest

from fastclust import FastclustError, cluster_documents, cluster_images, cluster_vectors
from fastclust.errors import UsageError
from tests.samples import write_texts


@pytest.mark.parametrize("cluster", [cluster_documents, cluster_images])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": "3"}, "n_clusters must be an integer"),
        ({"n_neighbors": None}, "n_neighbors must be an integer"),
        ({"resolution": np.inf}, "resolution must be a finite"),
        ({"bandwidth": 0}, "bandwidth must be at least 1"),
        ({"order": "date"}, "order must be one of"),
        ({"seed": None}, "seed must be an integer"),
        ({"copy": True}, "needs --sort-into"),
        ({"sort_into": "language0/0.txt/sorted"}, "is not a folder"),
    ],
)
def test_a_wrong_option_is_refused_before_any_work(
    tmp_path, monkeypatch, cluster, options, message
):
    monkeypatch.chdir(write_texts(tmp_path, [2]))
    with pytest.raises((ValueError, FastclustError), match=message):
        cluster(".", output="out", **options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("cluster", [cluster_images, cluster_vectors])
def test_an_array_is_not_taken_for_a_path(cluster):
    with pytest.raises(TypeError, match="For arrays in memory"):
        cluster(np.zeros((9, 3)))


def test_a_result_is_not_written_with_the_state_of_a_later_run(tmp_path):
    texts = write_texts(tmp_path / "texts", [3, 3])
    first = cluster_documents(texts, 2, output=tmp_path / "out")
    first.write(tmp_path / "kept")
    cluster_documents(texts, 1, output=tmp_path / "out")
    with pytest.raises(FastclustError, match="another run has used"):
        first.write(tmp_path / "kept")
    assert (cluster_documents(texts, like=tmp_path / "kept").labels == first.labels).all()


def test_copies_outlive_a_run_that_can_read_nothing(tmp_path):
    texts = write_texts(tmp_path / "texts", [3])
    cluster_documents(texts, sort_into=tmp_path / "sorted", copy=True)
    for path in texts.glob("*/*.txt"):
        path.write_bytes(b"")
    cluster_documents(texts, sort_into=tmp_path / "sorted", copy=True)
    assert len(list(tmp_path.glob("sorted/*/*.txt"))) == 3


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_the_most_typical_row_is_the_middle_one_at_any_scale(tmp_path, scale):
    np.save(tmp_path / "rows.npy", scale * np.array([[0.0], [4], [9]]))
    assert [row.name for row in cluster_vectors(tmp_path / "rows.npy", 1).groups[0]] == list("102")


def test_an_id_column_that_is_not_there_is_a_wrong_call(tmp_path):
    (tmp_path / "table.csv").write_text("id,x\na,1\nb,2\n")
    with pytest.raises(UsageError, match=r"table\.csv: there is no column 'name'"):
        cluster_vectors(tmp_path / "table.csv", id_column="name")
