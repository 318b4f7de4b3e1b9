"""Compiled kernels that check their input, release the GIL and never change the caller's arrays.

Each is imported on first use, so the Cython kernels work without Numba being loaded.
"""

from typing import TYPE_CHECKING

from fastclust._lazy import exports

if TYPE_CHECKING:
    from fastclust.kernels.approximate import approximate_knn as approximate_knn
    from fastclust.kernels.cooccurrence import glcm as glcm
    from fastclust.kernels.genetic import crossover as crossover
    from fastclust.kernels.genetic import evolve as evolve
    from fastclust.kernels.genetic import modularity as modularity
    from fastclust.kernels.genetic import mutate as mutate
    from fastclust.kernels.keypoint import keypoints as keypoints
    from fastclust.kernels.levels import quantize as quantize
    from fastclust.kernels.linkage import complete_linkage as complete_linkage
    from fastclust.kernels.merging import merge_clusters as merge_clusters
    from fastclust.kernels.neighbors import knn as knn
    from fastclust.kernels.neighbors import neighbor_graph as neighbor_graph
    from fastclust.kernels.neurons import nearest_neurons as nearest_neurons
    from fastclust.kernels.responses import ending_response as ending_response
    from fastclust.kernels.texture import HARALICK_FEATURES as HARALICK_FEATURES
    from fastclust.kernels.texture import IBSI_FEATURES as IBSI_FEATURES
    from fastclust.kernels.texture import TEXTURE_FEATURES as TEXTURE_FEATURES
    from fastclust.kernels.texture import haralick as haralick
    from fastclust.kernels.texture import texture_map as texture_map

_HOMES = {
    "HARALICK_FEATURES": "texture",
    "IBSI_FEATURES": "texture",
    "TEXTURE_FEATURES": "texture",
    "approximate_knn": "approximate",
    "complete_linkage": "linkage",
    "crossover": "genetic",
    "ending_response": "responses",
    "evolve": "genetic",
    "glcm": "cooccurrence",
    "haralick": "texture",
    "keypoints": "keypoint",
    "knn": "neighbors",
    "merge_clusters": "merging",
    "modularity": "genetic",
    "mutate": "genetic",
    "nearest_neurons": "neurons",
    "neighbor_graph": "neighbors",
    "quantize": "levels",
    "texture_map": "texture",
}
__all__ = list(_HOMES)
__getattr__ = exports(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
