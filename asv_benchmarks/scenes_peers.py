"""What others run on each photo. ``python -m asv_benchmarks.scenes_peers NAME PHOTO...``.

Prints the seconds that the peer worked, on one thread, without its start-up.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

WORKING_SIZE = 512
KEYPOINTS = 1000
DINO_SIZE, DINO_CROP, DINO_BATCH = 256, 224, 8


def opencv_sift(photos: list[Path]) -> float:
    """Extract keypoints and descriptors. Decoding and resizing are not counted."""
    import cv2

    cv2.setNumThreads(1)
    sift, seconds = cv2.SIFT_create(KEYPOINTS), 0.0
    for photo in photos:
        gray = cv2.imread(str(photo), cv2.IMREAD_GRAYSCALE)
        if (scale := WORKING_SIZE / max(gray.shape)) < 1:
            gray = cv2.resize(gray, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        start = time.perf_counter()
        sift.detectAndCompute(gray, None)
        seconds += time.perf_counter() - start
    return seconds


def colmap(photos: list[Path]) -> float:
    """Extract features with COLMAP's defaults, from photos in one folder. Nothing is matched."""
    import pycolmap

    pycolmap.logging.minloglevel = pycolmap.logging.ERROR.value
    with tempfile.TemporaryDirectory() as scratch:
        start = time.perf_counter()
        pycolmap.extract_features(
            Path(scratch, "database.db"),
            photos[0].parent,
            [photo.name for photo in photos],
            extraction_options={"num_threads": 1},
        )
        return time.perf_counter() - start


def dinov2(photos: list[Path]) -> float:
    """Embed the middle of each photo with DINOv2-small. Decoding is not counted."""
    import torch
    from PIL import Image, ImageOps
    from transformers import AutoModel

    torch.set_num_threads(1)
    model = AutoModel.from_pretrained("facebook/dinov2-small", use_kernels=False).eval()
    seconds = 0.0
    margin = (DINO_SIZE - DINO_CROP) // 2
    squares = [ImageOps.fit(Image.open(p).convert("RGB"), (DINO_SIZE, DINO_SIZE)) for p in photos]
    crops = np.array([ImageOps.crop(square, margin) for square in squares]) / 255
    pixels = torch.tensor((crops - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).float()
    with torch.inference_mode():
        for batch in pixels.permute(0, 3, 1, 2).split(DINO_BATCH):
            start = time.perf_counter()
            model(pixel_values=batch)
            seconds += time.perf_counter() - start
    return seconds


if __name__ == "__main__":
    peer = {peer.__name__: peer for peer in (opencv_sift, colmap, dinov2)}[sys.argv[1]]
    print(peer([Path(name) for name in sys.argv[2:]]))
