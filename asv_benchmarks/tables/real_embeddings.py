"""GAIC beside EVoC and UMAP with HDBSCAN on real embeddings. Needs torch and transformers."""

import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

import fastclust
from asv_benchmarks.racing import Cells
from asv_benchmarks.suite import real_data

MODEL = "facebook/dinov2-small"
SIDE = 112
MEAN, DEVIATION = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
CORNERS = [(0, 0), (0.3, 0), (0, 0.3), (0.3, 0.3)]  # Of crops that are 0.7 of each side.


def embed(name: str, truth: dict[Path, str], crops: bool) -> tuple[np.ndarray, list[str]]:
    """Embed each picture, or four crops of it. The vectors are kept between runs."""
    labels = [label for label in truth.values() for _ in (CORNERS if crops else [None])]
    kept = Path(tempfile.gettempdir(), f"fastclust-embeddings-{name}-{len(labels)}.npy")
    if not kept.exists():
        import torch
        from transformers import AutoModel

        model, vectors = AutoModel.from_pretrained(MODEL, use_kernels=False).eval(), []
        for path in truth:
            picture = Image.open(path).convert("RGB")
            boxes = [np.multiply([x, y, x + 0.7, y + 0.7], picture.size * 2) for x, y in CORNERS]
            parts = [picture.crop(tuple(box)) for box in boxes] if crops else [picture]
            pixels = np.array([ImageOps.fit(part, (SIDE, SIDE)) for part in parts]) / 255
            batch = torch.tensor((pixels - MEAN) / DEVIATION).float().permute(0, 3, 1, 2)
            with torch.inference_mode():
                vectors.append(model(pixel_values=batch).pooler_output.numpy())
        np.save(kept, np.concatenate(vectors))
    return np.load(kept), labels


def sets() -> Iterator[tuple[str, np.ndarray, list[str]]]:
    """Yield the name, vectors and labels of each set."""
    textures = real_data.labelled("textures")
    yield "KTH-TIPS and Wang, four crops each", *embed("crops", textures, crops=True)
    yield "KTH-TIPS and Wang", *embed("textures", textures, crops=False)
    photos = {path: label for path, label in real_data.labelled("photos").items() if label}
    yield "Labelled photos", *embed("photos", photos, crops=False)


def rows() -> Iterator[Cells]:
    """Yield the NMI of each method, none of which is told the number of groups."""
    from evoc import EVoC
    from sklearn.cluster import HDBSCAN
    from umap import UMAP

    warnings.filterwarnings("ignore", module="umap")
    for name, vectors, labels in sets():
        reduced = UMAP(n_components=5, min_dist=0, metric="cosine", random_state=0)
        found = {
            "GAIC": fastclust.GAIC(metric="cosine").fit_predict(vectors),
            "EVōC": EVoC(random_state=0).fit_predict(vectors),
            "UMAP, HDBSCAN": HDBSCAN(copy=True).fit_predict(reduced.fit_transform(vectors)),
        }
        yield {"Set": name, "Rows": f"{len(labels):,}", "Labels": str(len(set(labels)))} | {
            method: f"{fastclust.score(labels, groups).nmi:.3f}" for method, groups in found.items()
        }
