"""Write ``like.tar.xz``. Run it with fastclust 0.1.0 installed, from the top of the repository."""

import os
import sys
import tarfile
import tempfile
from pathlib import Path

from PIL import Image

sys.path.append(".")

from fastclust import __version__, cluster_documents, cluster_images
from tests.samples import prose, scan, weave, write_texts, write_weaves


def main():
    assert __version__ == "0.1.0"
    with tempfile.TemporaryDirectory() as name:
        top = Path(name)
        write_texts(top / "texts", [4, 5])
        write_texts(top / "later", [0, 4], start=50)
        for seed in range(2):
            scan(prose(0, seed)).save(top / f"texts/{seed}.png")
        write_weaves(top / "images", [6, 9])
        Image.fromarray(weave(0, 0)).save(top / "images/copy.jpg", quality=95)
        for path in top.rglob("*"):
            os.utime(path, (0, 0))
        cluster_documents(top / "texts", output=top / "out/documents")
        cluster_documents(top / "later", like=top / "out/documents", output=top / "out/later")
        cluster_images(top / "images", 2, output=top / "out/images")
        with tarfile.open(Path(__file__).with_name("like.tar.xz"), "w:xz") as archive:
            for path in sorted(top.glob("out/*/*")):
                if path.suffix in (".csv", ".sqlite"):
                    archive.add(path, path.relative_to(top / "out"))


if __name__ == "__main__":
    main()
