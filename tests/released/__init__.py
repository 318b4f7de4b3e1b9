"""What release 0.1.0 stored: output folders, sorted folders and a saved model.

``0.1.0.tar.xz`` was made by running this file with that release importable, from its checkout.
Its files name their inputs under `HOME`, so unpacking it is like moving a collection.
"""

import os
import shutil
import tarfile
from pathlib import Path

ARCHIVE = Path(__file__).with_name("0.1.0.tar.xz")
HOME = Path("/tmp/fastclust-0.1.0")


def unpack(folder):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="tar")
    return folder


def make():
    import numpy as np
    from PIL import Image

    import fastclust
    from fastclust.demo.scenery import draw_scene, photograph
    from tests.samples import write_texts, write_weaves

    assert fastclust.__version__ == "0.1.0"
    shutil.rmtree(HOME, ignore_errors=True)
    (HOME / "photos").mkdir(parents=True)
    os.chdir(HOME)
    rng = np.random.default_rng(0)
    # The smaller scene comes first, so that its number is not the one that its size would give.
    for number, views in enumerate([2, 3]):
        scene = draw_scene(rng, kind=number)
        for view in range(views):
            photo = Image.fromarray(photograph(scene, rng)).convert("L")
            photo.thumbnail((320, 320))
            photo.save(f"photos/{number}-{view}.jpg", quality=60)
        options = {"sort_into": "scenes-sorted", "copy": True, "colmap": True}
        fastclust.cluster_scenes("photos", output="scenes", **options)
    photos = [np.asarray(Image.open(path)) for path in sorted(Path("photos").iterdir())]
    fastclust.OSOM().fit(photos).save("model.sqlite")

    texts = write_texts(Path("texts"), [3, 5])
    fastclust.cluster_documents(texts, 2, output="documents", sort_into="documents-sorted")
    for path in (weaves := write_weaves(Path("weaves"), [2, 3])).glob("*/*"):
        Image.open(path).crop((0, 0, 48, 48)).save(path)
    fastclust.cluster_images(weaves, 2, output="images", descriptor="published")
    np.save("rows.npy", rng.normal(size=(30, 2)) + 30 * (np.arange(30) < 10)[:, None])
    fastclust.cluster_vectors("rows.npy", 2, output="vectors")
    with tarfile.open(ARCHIVE, "w:xz") as archive:
        for path in sorted(Path().iterdir()):
            archive.add(path)


if __name__ == "__main__":
    make()
