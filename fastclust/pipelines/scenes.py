"""Group photos by the scene that they show."""

from collections.abc import Callable
from math import inf
from numbers import Real
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from fastclust._checks import integer
from fastclust.errors import FastclustError, UsageError
from fastclust.features import endings
from fastclust.features.indexing import refresh_index
from fastclust.features.rectification import decide_borderline
from fastclust.features.vocabulary import Vocabulary, fit_vocabulary
from fastclust.io.finding import PathLike, absolute
from fastclust.io.masks import find_masks
from fastclust.io.network import SavedNetwork, create_tables
from fastclust.io.state import Records
from fastclust.osom.geometry import FULL_SIDE
from fastclust.osom.network import Network
from fastclust.osom.scenes import verify_again
from fastclust.osom.settings import GEOMETRIC_THRESHOLD, Settings
from fastclust.pipelines.embeddings import Embeddings, EmbeddingSource
from fastclust.pipelines.evidence import scenes_outcome
from fastclust.pipelines.originals import Originals
from fastclust.pipelines.readers import picture_reader
from fastclust.pipelines.result import Result
from fastclust.pipelines.run import Paths, Run, RunOptions
from fastclust.pipelines.tasks import File
from fastclust.threads import map_threads, spans

SIZES = (128, 4096)
METHOD_VERSION = 1  # Raise it when saved neurons or links would no longer be made the same.
VERIFICATION = 2  # Raise it when saved links need only be judged again.


def cluster_scenes(
    paths: Paths,
    *,
    embeddings: EmbeddingSource | None = None,
    masks: PathLike | None = None,
    min_size: int = 2,
    strictness: float = 1.0,
    size: int = FULL_SIDE,
    colmap: bool = False,
    **options: Unpack[RunOptions],
) -> Result:
    """Group photos by the scene that they show.

    Parameters
    ----------
    paths
        Files, and folders to search.
    embeddings
        Your own global descriptor of each photo, as a mapping from path to vector or as a file.
        They choose which photos are compared; geometry still decides. They also choose the
        likeliest scene of an unmatched photo.
    masks
        A folder of masks as COLMAP takes them: ``a/b.jpg.png`` for the photo ``a/b.jpg``, black
        where nothing is to be matched.
    min_size
        Photos in smaller groups are left unmatched.
    strictness
        Multiplies the evidence that a link needs. Above 1, fewer photos join a wrong scene and
        fewer join their own.
    size
        The longer side, in pixels, at which photos are matched.
    colmap
        Also write an image list and a pairs file for each scene into ``output``.
    **options
        ``output``, ``names``, ``n_jobs`` and the others of `fastclust.pipelines.run.RunOptions`.
    """
    min_size, size = integer(min_size, "min_size", 1), integer(size, "size", *SIZES)
    if not isinstance(strictness, float | int | Real) or not 0 < strictness < inf:
        raise UsageError(f"strictness must be a number above 0; got {strictness!r}")
    if colmap and options.get("output") is None:
        raise UsageError("colmap=True needs an output folder")
    settings = Settings(threshold=GEOMETRIC_THRESHOLD * float(strictness))
    given = None if embeddings is None else Embeddings(embeddings)
    reader = picture_reader(endings.NAME, endings.describe_endings, size, gray=True)

    if masks is not None and not Path(masks).is_dir():
        raise UsageError(f"the masks must be in a folder; got {masks}")

    with Run("scenes", paths, options) as run:
        files, mask_of = _without_masks(run.files(), masks)
        rows = run.stage.describe(files, reader)
        create_tables(run.state)
        photos, store = run.stage.usable(rows), SavedNetwork(run.state, size)
        originals = Originals(run, rows, mask_of, size)
        with run.state.transaction():
            changed = originals.apply_masks(store)
            network = _resume(run, store, settings, photos, given)
            changed |= given.attach(run.state, rows) if given else set()
            network.keep_only(set(photos) - changed)
            store.save(network)
        if run.state.setting("verification") != VERIFICATION:
            verify_again(network, run.threads)  # Its threads read the state, so none may hold it.
            store.save(network)
            run.state.set_setting("verification", VERIFICATION)
        if waiting := [photo for photo in photos if photo not in network.homes]:
            _enter(run, store, network, waiting, given.row if given else _describer(run, store))
        decide_borderline(network, photos, originals.read, run.threads)
        store.save(network)
        outcome = scenes_outcome(run, rows, photos, network, min_size)
        outcome.masks = mask_of
        if masks is not None and (
            bare := sum(r.status != "skipped" and r.name not in mask_of for r in rows)
        ):
            outcome.notes.append(f"Photos without a mask, which are matched whole: {bare:,}.")
        return run.finish(outcome, colmap=colmap)


def _without_masks(files: list[File], folder: PathLike | None) -> tuple[list[File], dict[str, str]]:
    """Return the files that are not themselves masks, and the mask of each that has one."""
    if folder is None:
        return files, {}
    if not (masks := find_masks(Path(absolute(folder)), (file.path for file in files))):
        raise FastclustError(
            f"{folder} holds no mask for any photo; that of a/b.jpg is named a/b.jpg.png"
        )
    used = set(masks.values())
    return [file for file in files if file.path not in used], masks


def _resume(
    run: Run, store: SavedNetwork, settings: Settings, photos: list[int], given: Embeddings | None
) -> Network:
    """Load the network, or start one if an option changed or the vocabulary is due for a refit.

    It is due once half of the photos are newer than it, so refits at most double the work.
    """
    basis = [METHOD_VERSION, run.seed, given and given.width]
    if store.settings() == settings and run.state.setting("basis") == basis:
        newest = run.state.setting("newest fitted")
        if given or 2 * sum(photo > newest for photo in photos) < len(photos):
            return store.load(len(photos))
    vocabulary = {}
    if photos and not given:
        vocabulary = fit_vocabulary(Records(run.state, photos), run.seed)._asdict()
    run.state.set_arrays("vocabulary", vocabulary)
    run.state.set_setting("basis", basis)
    run.state.set_setting("newest fitted", max(photos, default=0))
    network = store.start(settings)
    network.competition.reserve(len(photos))
    return network


def _describer(run: Run, store: SavedNetwork) -> Callable[[int], NDArray[Any]]:
    arrays: Any = run.state.arrays("vocabulary")
    vocabulary = Vocabulary(**arrays)
    return lambda photo: vocabulary.describe(store.view(photo).descriptors)


def _enter(
    run: Run,
    store: SavedNetwork,
    network: Network,
    photos: list[int],
    describe: Callable[[int], NDArray[Any]],
) -> None:
    """Enter photos, saving after each batch, so that a resumed run makes the same batches."""
    run.progress("Matching", 0, len(photos))
    for start, stop in spans(len(photos), network.settings.batch_size):
        batch = photos[start:stop]
        refresh_index(network.competition)
        network.enter(batch, np.stack(map_threads(describe, batch, run.threads)), run.threads)
        store.save(network)
        run.progress("Matching", stop, len(photos))
