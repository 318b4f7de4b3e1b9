"""Group images by texture and color."""

from typing import Literal, Unpack

from fastclust._checks import choice
from fastclust.features import texture
from fastclust.io.finding import PathLike
from fastclust.io.outcome import Outcome
from fastclust.piles.pictures import IMAGES
from fastclust.pipelines.earlier import Earlier
from fastclust.pipelines.grouping import Grouping, Order, Pile, group
from fastclust.pipelines.readers import picture_reader
from fastclust.pipelines.result import Result
from fastclust.pipelines.run import Paths, Run, RunOptions


def cluster_images(
    paths: Paths,
    n_clusters: int | None = None,
    *,
    descriptor: Literal["default", "published"] | None = None,
    like: PathLike | None = None,
    n_neighbors: int | Literal["auto"] = "auto",
    resolution: float | Literal["auto"] = "auto",
    bandwidth: int | None = None,
    order: Order = "name",
    **options: Unpack[RunOptions],
) -> Result:
    """Group images by texture and color.

    Parameters
    ----------
    paths
        Files, and folders to search.
    n_clusters
        The number of groups. By default it is found.
    descriptor
        ``"published"`` uses the paper's co-occurrence features and color centiles.
    like
        The output folder of an earlier run. Images go into its groups, or stay unmatched.
    n_neighbors, resolution, bandwidth
        As in `GAIC`.
    order
        What `bandwidth` counts places in: natural order of paths, or time of modification.
    **options
        ``output``, ``sort_into``, ``copy``, ``n_jobs``, ``seed``, ``executor`` and ``progress``;
        see `fastclust.pipelines.run.RunOptions`.
    """
    run = Run("images", paths, options)
    earlier = None if like is None else Earlier.read(like, run)
    name = earlier.choice("descriptor", descriptor) if earlier else descriptor or "default"
    method = IMAGES[choice(name, "descriptor", tuple(IMAGES))]
    chosen = method.descriptor
    reader = picture_reader(chosen.name, chosen.describe, texture.WORKING_SIZE, gray=False)
    grouping = Grouping(n_clusters, n_neighbors, resolution, bandwidth)
    grouping.check(order, like)
    with run:
        rows = run.stage.describe(run.files(), reader)
        piles = {"images": Pile(rows, method)}
        notes = group(run, rows, piles, grouping, order, {"descriptor": name}, earlier)
        return run.finish(Outcome("images", rows, notes))
