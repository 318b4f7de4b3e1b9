"""Reading tables and pictures."""

import io
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import tifffile
from PIL import Image
from pyarrow import parquet

from fastclust.demo.scenery import draw_scene
from fastclust.io.pictures import open_picture
from fastclust.io.tables import read_vectors


def write_table(path: Path, rows: int, columns: int = 32) -> Path:
    """Write a table whose first thousand rows repeat: as text, or as Parquet lists."""
    values = np.random.default_rng(0).normal(size=(1000, columns))
    if path.suffix == ".parquet":
        lists = pa.FixedSizeListArray.from_arrays(np.resize(values, rows * columns), columns)
        parquet.write_table(pa.table({"embedding": lists}), path)
    else:
        text = io.StringIO()
        np.savetxt(text, values, "%.6f", ",")
        path.write_text(text.getvalue() * (rows // 1000))
    return path


class Tables:
    params = (["csv", "parquet"], [1_000, 100_000])
    param_names = ["format", "rows"]

    def setup(self, format: str, rows: int) -> None:
        self.folder = tempfile.TemporaryDirectory()
        self.path = write_table(Path(self.folder.name, f"table.{format}"), rows)

    def teardown(self, format: str, rows: int) -> None:
        self.folder.cleanup()

    def time_vectors(self, format: str, rows: int) -> None:
        read_vectors(self.path, n_jobs=1)

    def peakmem_vectors(self, format: str, rows: int) -> None:
        read_vectors(self.path, n_jobs=1)


class Pictures:
    params = ["JPEG", "PNG", "float TIFF"]
    param_names = ["format"]

    def setup(self, format: str) -> None:
        self.folder = tempfile.TemporaryDirectory()
        self.path = str(Path(self.folder.name, "picture"))
        pixels = draw_scene(np.random.default_rng(0), 960, 640, kind=0)
        if format == "float TIFF":
            tifffile.imwrite(self.path, pixels / np.float32(255), photometric="rgb")
        else:
            Image.fromarray(pixels).save(self.path, format)

    def teardown(self, format: str) -> None:
        self.folder.cleanup()

    def time_pixels(self, format: str) -> None:
        with open_picture(self.path) as picture:
            picture.pixels(0, 512)
