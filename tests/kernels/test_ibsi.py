"""The reference values of the Image Biomarker Standardisation Initiative for its digital phantom.

The phantom is by Alex Zwanenburg, under CC BY 4.0 (github.com/theibsi/data_sets). Its voxels and
mask are as Nyxus's tests list them; the six voxels outside the mask play no part. The values are
IBSI's, to the three digits that it publishes, as MIRP's ``test/ibsi_1_test.py`` lists them.
"""

from itertools import product

import numpy as np
import pytest

from fastclust.errors import UsageError
from fastclust.kernels import IBSI_FEATURES, haralick, quantize

PHANTOM = np.array(
    [
        [[1, 4, 4, 1, 1], [1, 4, 6, 1, 1], [4, 1, 6, 4, 1], [4, 4, 6, 4, 1]],
        [[1, 4, 4, 1, 1], [1, 1, 6, 1, 1], [1, 1, 3, 1, 1], [4, 4, 6, 1, 1]],
        [[1, 4, 4, 1, 1], [1, 1, 1, 1, 1], [1, 1, 6, 1, 1], [1, 1, 6, 1, 1]],
        [[1, 4, 4, 1, 1], [1, 1, 1, 1, 1], [1, 1, 1, 1, 1], [1, 1, 6, 1, 1]],
    ]
)
MASK = np.ones(PHANTOM.shape, bool)
MASK[1, 2, 0] = MASK[2, 2, 2] = MASK[2:, 0, 3:] = False

IN_SPACE = [step for step in product((-1, 0, 1), repeat=3) if step > (0, 0, 0)]
IN_PLANE = [step for step in IN_SPACE if step[0] == 0]
METHODS = {
    "2D, averaged": (IN_PLANE, "slice-average"),
    "2D, slice-merged": (IN_PLANE, "slice-merge"),
    "2.5D, direction-merged": (IN_PLANE, "average"),
    "2.5D, merged": (IN_PLANE, "merge"),
    "3D, averaged": (IN_SPACE, "average"),
    "3D, merged": (IN_SPACE, "merge"),
}
PUBLISHED = {  # One value for each of the methods.
    "cm_joint_max": (0.519, 0.512, 0.489, 0.492, 0.503, 0.509),
    "cm_joint_avg": (2.14, 2.14, 2.2, 2.2, 2.14, 2.15),
    "cm_joint_var": (2.69, 2.71, 3.22, 3.24, 3.1, 3.13),
    "cm_joint_entr": (2.05, 2.24, 2.48, 2.61, 2.4, 2.57),
    "cm_diff_avg": (1.42, 1.4, 1.46, 1.44, 1.43, 1.38),
    "cm_diff_var": (2.9, 3.06, 3.11, 3.23, 3.06, 3.21),
    "cm_diff_entr": (1.4, 1.49, 1.61, 1.67, 1.56, 1.64),
    "cm_sum_avg": (4.28, 4.29, 4.41, 4.41, 4.29, 4.3),
    "cm_sum_var": (5.47, 5.66, 7.48, 7.65, 7.07, 7.41),
    "cm_sum_entr": (1.6, 1.79, 2.01, 2.14, 1.92, 2.11),
    "cm_energy": (0.368, 0.352, 0.286, 0.277, 0.303, 0.291),
    "cm_contrast": (5.28, 5.19, 5.39, 5.29, 5.32, 5.12),
    "cm_dissimilarity": (1.42, 1.4, 1.46, 1.44, 1.43, 1.38),
    "cm_inv_diff": (0.678, 0.683, 0.668, 0.673, 0.677, 0.688),
    "cm_inv_diff_norm": (0.851, 0.854, 0.847, 0.85, 0.851, 0.856),
    "cm_inv_diff_mom": (0.619, 0.625, 0.606, 0.613, 0.618, 0.631),
    "cm_inv_diff_mom_norm": (0.899, 0.901, 0.897, 0.899, 0.898, 0.902),
    "cm_inv_var": (0.0567, 0.0553, 0.0597, 0.0582, 0.0604, 0.0574),
    "cm_corr": (-0.0121, 0.0173, 0.178, 0.182, 0.157, 0.183),
    "cm_auto_corr": (5.09, 5.14, 5.4, 5.45, 5.06, 5.19),
    "cm_clust_tend": (5.47, 5.66, 7.48, 7.65, 7.07, 7.41),
    "cm_clust_shade": (7, 6.98, 16.6, 16.4, 16.6, 17.4),
    "cm_clust_prom": (79.1, 80.4, 147, 142, 145, 147),
    "cm_info_corr1": (-0.155, -0.0341, -0.124, -0.0334, -0.157, -0.0288),
    "cm_info_corr2": (0.487, 0.263, 0.487, 0.291, 0.52, 0.269),
}


@pytest.mark.parametrize("levels", [6, 300])
@pytest.mark.parametrize("region", ["mask", "labels"])
@pytest.mark.parametrize("method", METHODS)
def test_the_phantom_gives_every_published_digit(instruction_set, method, region, levels):
    offsets, aggregate = METHODS[method]
    gray = quantize(PHANTOM, bin_width=1, mask=MASK)
    values = haralick(
        gray, offsets, levels, features=IBSI_FEATURES, aggregate=aggregate, **{region: MASK}
    )
    rounded = [float(f"{value:.3g}") for value in values.ravel()]
    column = list(METHODS).index(method)
    assert dict(zip(IBSI_FEATURES, rounded, strict=True)) == {
        name: row[column] for name, row in PUBLISHED.items()
    }


def test_slices_refuse_an_offset_between_planes():
    with pytest.raises(UsageError, match=r"within a plane; got \(1, -1, -1\)"):
        haralick(PHANTOM, IN_SPACE, 7, aggregate="slice-merge")
