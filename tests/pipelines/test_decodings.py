import numpy as np
from PIL import Image

from fastclust.io.state import Record, State
from fastclust.pipelines.decodings import retire_old_decodings
from fastclust.pipelines.tasks import File


def test_only_pictures_that_decode_differently_lose_their_records_and_only_once(tmp_path):
    kinds = {"a.jpg": "u1", "b.png": "u1", "c.png": "u2", "d.tif": "u2"}
    files = [File(str(tmp_path / name), digest=name.encode(), kind="picture") for name in kinds]
    with State(tmp_path / "state", "images") as state:
        for file, dtype in zip(files, kinds.values(), strict=True):
            Image.fromarray(np.zeros((4, 4), dtype)).save(file.path)
            state.add("recipe", file.digest, 0, Record(None, "blank"))
        retire_old_decodings(state, files)
        assert set(state.index("recipe")) == {(b"a.jpg", 0), (b"b.png", 0)}
        state.add("recipe", b"d.tif", 0, Record(None, "blank"))
        retire_old_decodings(state, files)
        assert (b"d.tif", 0) in state.index("recipe")
