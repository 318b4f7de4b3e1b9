"""IBSI's co-occurrence features against pyradiomics, and those of many regions against Nyxus.

pyradiomics 3.0.1 builds only against what is already installed: ``pip install nyxus SimpleITK
pykwalify PyWavelets six``, then ``pip install --no-build-isolation pyradiomics==3.0.1``.
"""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np
import SimpleITK
from numpy.typing import NDArray
from nyxus import Nyxus
from radiomics.glcm import RadiomicsGLCM

from asv_benchmarks.racing import Cells, race
from asv_benchmarks.suite.pictures import NEIGHBORS, VOLUME_NEIGHBORS, ball, clouds, tiles
from fastclust.kernels import IBSI_FEATURES, haralick, quantize

BIN_WIDTH = 4
# Each peer's names for IBSI_FEATURES, in that order.
PYRADIOMICS = """MaximumProbability JointAverage SumSquares JointEntropy DifferenceAverage
    DifferenceVariance DifferenceEntropy SumAverage ClusterTendency SumEntropy JointEnergy Contrast
    DifferenceAverage Id Idn Idm Idmn InverseVariance Correlation Autocorrelation ClusterTendency
    ClusterShade ClusterProminence Imc1 Imc2"""
NYXUS = """JMAX JAVE JVAR JE DIFAVE DIFVAR DIFENTRO SUMAVERAGE SUMVARIANCE SUMENTROPY ASM CONTRAST
    DIS ID IDN IDM IDMN IV CORRELATION ACOR CLUTEND CLUSHADE CLUPROM INFOMEAS1 INFOMEAS2"""


def race_lesion(volume: NDArray[Any], radius: int, aggregate: str) -> Cells:
    """Race one ball of a volume. Only pyradiomics gets the volume cropped."""
    mask = ball(len(volume), radius)
    box = (slice(len(volume) // 2 - radius, len(volume) // 2 + radius),) * 3
    cropped = [SimpleITK.GetImageFromArray(a[box]) for a in (volume, mask.view(np.uint8))]
    low = int(volume[mask].min()) // BIN_WIDTH * BIN_WIDTH
    weighting = "no_weighting" if aggregate == "merge" else None

    def ours() -> NDArray[np.float64]:
        gray = quantize(volume, bin_width=BIN_WIDTH, range=(low, 255), mask=mask, n_jobs=1)
        return haralick(
            gray,
            VOLUME_NEIGHBORS,
            int(gray.max()) + 1,
            mask=mask,
            features=IBSI_FEATURES,
            aggregate=aggregate,
            n_jobs=1,
        )

    def theirs() -> list[float]:
        measure = RadiomicsGLCM(*cropped, binWidth=BIN_WIDTH, weightingNorm=weighting)
        for name in PYRADIOMICS.split():
            measure.enableFeatureByName(name)
        values = measure.execute()
        return [values[name] for name in PYRADIOMICS.split()]

    case = f"{mask.sum():,} voxels of {len(volume)}³, 13 offsets, `{aggregate}`"
    return race(case, ours, {"pyradiomics": theirs}, agree=np.allclose)


def race_regions(image: NDArray[Any], tile: int) -> Cells:
    """Race the squares of a label image, each averaged over four offsets."""
    labels = tiles(len(image), tile).astype(np.uint32)
    from_one = image.astype(np.uint32) // 8 + 1
    names = [f"GLCM_{name}_AVE" for name in NYXUS.split()]
    peer = Nyxus(names, ibsi=True, n_feature_calc_threads=1)

    def ours() -> NDArray[np.float64]:
        gray = quantize(image, 32, range=(0, 256), n_jobs=1)
        return haralick(
            gray,
            NEIGHBORS,
            32,
            labels=labels,
            features=IBSI_FEATURES,
            aggregate="average",
            n_jobs=1,
        )

    def agree(our_rows: NDArray[np.float64], frame: Any) -> bool:
        errors = abs(our_rows - frame.sort_values("ROI_label")[names].to_numpy()).max(axis=0)
        # Its entropies, and the measures made of them, are only close to the exact ones.
        allowed = [0.05 if "entr" in name or "info" in name else 1e-5 for name in IBSI_FEATURES]
        return bool((errors < allowed).all())

    case = f"{labels.max():,} regions of {tile}², 32 levels, `average`"
    return race(case, ours, {"Nyxus": lambda: peer.featurize(from_one, labels)}, agree=agree)


def rows() -> Iterator[Cells]:
    """Measure the table."""
    logging.getLogger("radiomics").setLevel(logging.ERROR)
    volume = clouds(128, 256, axes=3).astype(np.int16)
    yield race_lesion(volume, 10, "average")
    yield race_lesion(volume, 48, "average")
    yield race_lesion(volume, 48, "merge")
    for tile in (16, 128):
        yield race_regions(clouds(1024, 256), tile)
