"""Sort photos by scene, documents by language or script, and images or vectors by likeness."""

from typing import TYPE_CHECKING

from fastclust._lazy import exports

if TYPE_CHECKING:
    from fastclust import kernels as kernels
    from fastclust.errors import FastclustError as FastclustError
    from fastclust.estimators.gaic import GAIC as GAIC
    from fastclust.estimators.osom import OSOM as OSOM
    from fastclust.pipelines.documents import cluster_documents as cluster_documents
    from fastclust.pipelines.find import find as find
    from fastclust.pipelines.images import cluster_images as cluster_images
    from fastclust.pipelines.naming import drop_names as drop_names
    from fastclust.pipelines.naming import list_names as list_names
    from fastclust.pipelines.result import Result as Result
    from fastclust.pipelines.scenes import cluster_scenes as cluster_scenes
    from fastclust.pipelines.texts import TextGroups as TextGroups
    from fastclust.pipelines.texts import cluster_texts as cluster_texts
    from fastclust.pipelines.vectors import cluster_vectors as cluster_vectors
    from fastclust.scoring import score as score

__version__ = "0.2.0"

_HOMES = {
    "FastclustError": "errors",
    "GAIC": "estimators.gaic",
    "OSOM": "estimators.osom",
    "Result": "pipelines.result",
    "TextGroups": "pipelines.texts",
    "cluster_documents": "pipelines.documents",
    "cluster_images": "pipelines.images",
    "cluster_scenes": "pipelines.scenes",
    "cluster_texts": "pipelines.texts",
    "cluster_vectors": "pipelines.vectors",
    "drop_names": "pipelines.naming",
    "find": "pipelines.find",
    "kernels": "kernels",
    "list_names": "pipelines.naming",
    "score": "scoring",
}
__all__ = list(_HOMES)
__getattr__ = exports(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
