import numpy as np
import pytest

from fastclust.errors import FastclustError
from fastclust.io.tables import read_vectors


@pytest.mark.parametrize(
    ("stored", "loaded"), [("f2", "f4"), ("f4", "f4"), (">f8", "f8"), ("u1", "f4"), ("i4", "f8")]
)
def test_numbers_keep_their_precision_and_no_more(tmp_path, stored, loaded):
    np.save(tmp_path / "a.npy", np.asfortranarray([[1, 2], [3, 4]], stored))
    table = read_vectors((tmp_path / "a.npy").rename(tmp_path / "no extension"))
    assert table.ids == ["0", "1"]
    assert table.vectors.tolist() == [[1, 2], [3, 4]]
    assert table.vectors.dtype == loaded


def test_an_archive_may_name_its_rows(tmp_path):
    np.savez(tmp_path / "a.npz", ids=["a", "b"], vectors=[1.0, 2.0])
    table = read_vectors(tmp_path / "a.npz")
    assert (table.ids, table.vectors.tolist()) == (["a", "b"], [[1], [2]])


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([{}]), "pickled objects are never loaded"),
        (np.array([[1, 2], [3, np.nan]]), "row 1, column 1 .* holds nan"),
        (np.zeros((2, 2, 2)), r"shape \(2, 2, 2\)"),
        (np.zeros((0, 2)), r"shape \(0, 2\)"),
        (np.zeros(2, complex), "complex128"),
    ],
)
def test_other_arrays_are_refused(tmp_path, array, message):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(FastclustError, match=message):
        read_vectors(tmp_path / "a.npy")


@pytest.mark.parametrize("save", [np.save, np.savez_compressed])
def test_a_file_cut_anywhere_is_refused(tmp_path, save):
    path = tmp_path / "a.npy"
    with path.open("wb") as file:
        save(file, np.eye(3))
    data = path.read_bytes()
    for length in range(0, len(data), 7):
        path.write_bytes(data[:length])
        with pytest.raises(FastclustError, match=r"a\.npy"):
            read_vectors(path)
