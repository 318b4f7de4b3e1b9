"""Images that COLMAP registers from our pairs, and from all pairs, of scenes in the mixed pile."""

import math
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pycolmap

from asv_benchmarks.processes import run_fastclust
from asv_benchmarks.racing import Cells
from asv_benchmarks.suite import real_data
from fastclust.io.results import read_clusters

SCENES = ["sceaux_castle", "fox"]


def registered(database: Path, root: Path, names: list[str]) -> int:
    """Reconstruct `names`, and count the images of the largest model."""
    options = {"image_names": names, "random_seed": 0}
    models = pycolmap.incremental_mapping(database, root, database.with_suffix(""), options)
    return max((model.num_reg_images() for model in models.values()), default=0)


def compare(views: list[str], exported: Path, root: Path, scratch: Path) -> Cells:
    """Reconstruct a scene from its export, and from its true `views` matched exhaustively."""
    images = (exported / "images.txt").read_text("utf-8").splitlines()
    pairs = exported / "pairs.txt"
    ours, every = scratch / f"{exported.name}-ours.db", scratch / f"{exported.name}-all.db"
    pycolmap.extract_features(every, root, views)
    shutil.copyfile(every, ours)
    pycolmap.extract_features(ours, root, images)
    pycolmap.match_image_pairs(ours, pairing_options={"match_list_path": pairs})
    pycolmap.match_exhaustive(every)
    return {
        "Photos": str(len(views)),
        "Our pairs": str(len(pairs.read_bytes().splitlines())),
        "Registered from ours": str(registered(ours, root, images)),
        "All pairs": str(math.comb(len(views), 2)),
        "Registered from all": str(registered(every, root, views)),
    }


def rows() -> Iterator[Cells]:
    """Cluster all the real photos, and reconstruct the group that holds most of each scene."""
    pycolmap.logging.minloglevel = pycolmap.logging.ERROR.value
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        root, output = scratch / "photos", scratch / "out"
        truth = real_data.shuffled_copy(real_data.labelled("photos"), root)
        run_fastclust("scenes", root, "--colmap", "-q", "-o", output)
        found = {Path(row.name): row.cluster for row in read_clusters(output)}
        root = Path((output / "colmap/image_root.txt").read_text("utf-8").rstrip("\n"))
        for scene in SCENES:
            views = [path for path, label in truth.items() if label == f"scenes/{scene}"]
            [(group, _)] = Counter(found[path] for path in views if found[path] >= 0).most_common(1)
            exported = output / "colmap" / str(group)
            yield {"Scene": f"`{scene}`"} | compare(
                [p.relative_to(root).as_posix() for p in views], exported, root, scratch
            )
