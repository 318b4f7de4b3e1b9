"""What ``fastclust images`` does, written with scikit-image, mahotas and scikit-learn.

Run as ``python images_peer.py FOLDER GROUPS default|published``. It prints a label for each file.
Neither library has ternary or magnitude patterns, so NumPy makes those, which is also quicker than
scikit-image's ``local_binary_pattern`` would be.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize, scale

Array = NDArray[Any]

RING = [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)]
BITS = np.arange(256)[:, np.newaxis] >> np.arange(8) & 1
ARCS = np.where((np.roll(BITS, 1, 1) != BITS).sum(1) <= 2, BITS.sum(1), 9)


def published(picture: Image.Image) -> Array:
    """Return Haralick's features and the color centiles."""
    from mahotas.features import haralick

    texture = haralick(np.asarray(picture.convert("L")) // 8, return_mean=True)
    return np.append(texture, np.percentile(picture, [5, 25, 50, 75, 95], axis=(0, 1)))


def patterns(gray: Array) -> Array:
    """Return the shares of ternary patterns, then of completed binary patterns."""
    center = gray[1:-1, 1:-1]
    rows, columns = center.shape
    rises = [gray[1 + r :, 1 + c :][:rows, :columns] - center for r, c in RING]
    sizes = np.abs(rises)
    bit = (1 << np.arange(8, dtype=np.uint8))[:, np.newaxis, np.newaxis]
    tests = np.greater(rises, 3), np.less(rises, -3), np.greater(rises, 0), sizes > sizes.mean()
    upper, lower, signs, large = ((test * bit).sum(0, np.uint8).ravel() for test in tests)
    ternary = np.array([np.bincount(codes, minlength=256) for codes in (upper, lower)])
    completed = np.bincount(10 * ARCS[signs] + ARCS[large], minlength=100)
    return np.r_[ternary[:, ARCS < 9].ravel(), ternary @ (ARCS == 9), completed] / center.size


def texture(octaves: list[Array], smooth: Array, chroma: Array) -> Array:
    """Return the pooled patterns, and the logarithm of the covariance of derivatives."""
    from skimage.filters import gaussian

    down, across = np.meshgrid(*(np.linspace(-8, 8, n) for n in smooth.shape), indexing="ij")
    planes = [down, np.hypot(down, across), smooth / 8, *(16 * chroma)]
    for sigma in (0.6, 1, 2):
        y, x = np.gradient(gaussian(smooth, (sigma**2 - 0.6**2) ** 0.5) * sigma)
        (xy, xx), yy = np.gradient(x * sigma), np.gradient(y * sigma, axis=0)
        planes += [abs(x), abs(y), xx + yy, np.hypot(xx - yy, 2 * xy)]
    variances, axes = np.linalg.eigh(np.cov(np.reshape(planes, (len(planes), -1))))
    logarithm = axes * np.log(variances + 0.02) @ axes.T
    shares = np.mean([patterns(octave) for octave in octaves], axis=0)
    return np.append(np.sqrt(shares) / 0.33, logarithm[np.triu_indices(len(planes))] / 2.3)


def default(picture: Image.Image) -> tuple[Array, Array, Array]:
    """Return the color histograms, and the texture at full and at half size."""
    from skimage.filters import gaussian

    gray = picture.convert("L")
    octaves = [np.asarray(gray.reduce(2**k), np.int16) for k in range(4)]
    views = []
    for k in (0, 1):
        red, green, blue = np.log(
            np.asarray(picture.reduce(2 << k), np.float32).transpose(2, 0, 1) + 8
        )
        ratios = np.array([red - green, (red + green) / 2 - blue])
        views.append(
            (octaves[k : k + 3], octaves[k + 1].astype(np.float32), ratios / (abs(ratios) + 0.4))
        )
    _, smooth, chroma = views[0]
    cells = np.ravel_multi_index(np.array([smooth / 64, *(8 * chroma + 8)], int), (4, 16, 16))
    counts = np.bincount(cells.ravel(), minlength=1024).reshape(4, 16, 16)
    shares = gaussian(counts / cells.size, (0.5, 0.7, 0.7))
    return np.sqrt(np.append(shares, shares.sum(0))) / 0.75, texture(*views[0]), texture(*views[1])


def main(folder: str, groups: str, descriptor: str) -> None:
    """Describe, project and cluster every file under `folder`."""
    records = []
    for path in sorted(Path(folder).rglob("*.*")):
        with Image.open(path) as picture:
            picture.thumbnail((256, 256), Image.Resampling.BOX)
            records.append(
                (default if descriptor == "default" else published)(picture.convert("RGB"))
            )
    if descriptor == "default":
        color, near, far = map(np.array, zip(*records, strict=True))
        variances, axes = np.linalg.eigh((far - near).T @ (far - near) / len(near))
        rows = np.hstack([color, near @ axes / np.sqrt(1 + 15 * variances)])
    else:
        rows = scale(records)
    pca = PCA(32 if descriptor == "default" else 16, random_state=0)
    vectors = normalize(pca.fit_transform(rows) / pca.explained_variance_**0.25)
    print(*KMeans(int(groups), random_state=0).fit_predict(vectors), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
