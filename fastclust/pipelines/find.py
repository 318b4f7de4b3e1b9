"""Search an archive of photos for those that show the same place as others."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust._checks import integer
from fastclust.errors import FastclustError, FeaturelessError, UnreadableError, UsageError
from fastclust.features import endings
from fastclust.features.rectification import Gray, look_closer
from fastclust.features.vocabulary import Vocabulary
from fastclust.io.finding import PathLike, absolute, find_files
from fastclust.io.inputs import Inputs
from fastclust.io.network import SavedNetwork
from fastclust.io.roster import Roster
from fastclust.io.state import IDS_PER_QUERY, State
from fastclust.osom.candidates import Responders, Tier, only_verified, respond
from fastclust.osom.store import View
from fastclust.pipelines.embeddings import Embeddings, EmbeddingSource
from fastclust.pipelines.naming import state_in
from fastclust.pipelines.originals import read_any, read_gray
from fastclust.pipelines.run import Paths, listed_paths
from fastclust.threads import libraries_on_one_thread, map_threads, spans, thread_count

TOP, MAX_TOP = 10, IDS_PER_QUERY
# A query has no later photo to link it, so it is searched harder than a photo that enters.
TIERS = (Tier(48, 16, 8), Tier(None, 8, 3))
CLOSER_LOOKS = 2  # For a query with only borderline hits. Each takes about as long as the rest.
QUERIES_PER_BATCH = 64


class Hit(NamedTuple):
    """One photo of the archive that `find` offers for a query.

    Attributes
    ----------
    query, path
        The absolute paths of the two.
    cluster, name
        The scene that `path` is in, or -1, and its name, or ``""``.
    matches
        How many keypoints agree; 0 unless `verified`.
    verified
        Whether the two overlap. Otherwise they merely look alike.
    """

    query: str
    path: str
    cluster: int
    name: str
    matches: int
    verified: bool


class Query(NamedTuple):
    """A photo to search for, with its global descriptor."""

    path: str
    gray: Gray
    view: View
    row: NDArray[np.int8]


def find(
    output: PathLike,
    photos: Paths,
    *,
    top: int = TOP,
    embeddings: EmbeddingSource | None = None,
    n_jobs: int = -1,
    on_skip: Callable[[str, str], None] | None = None,
) -> list[Hit]:
    """List the photos of an archive that show the same place or object as each of `photos`.

    Parameters
    ----------
    output
        The output folder of `cluster_scenes`. It is only read.
    photos
        Files, and folders to search.
    top
        The most hits for each photo.
    embeddings
        Your own global descriptor of each of `photos`, if and only if the archive was made with
        such. They choose what is compared, and order the unverified hits.
    n_jobs
        Threads; by default every core.
    on_skip
        Is called with the path of each file that cannot be searched for, and the reason. By
        default such a file is an error if it was named, and is passed over if found in a folder.

    Returns
    -------
    list of Hit
        Query by query: the verified hits, best first, and then the nearest unverified ones.
    """
    top, threads = integer(top, "top", 1, MAX_TOP), thread_count(n_jobs)
    named, file = list(map(absolute, listed_paths(photos))), state_in(output)
    if missing := [path for path in named if not os.path.lexists(path)]:
        raise UsageError(f"no such file or folder: {missing[0]}")
    paths = find_files(named, [output])
    hits: list[Hit] = []
    with libraries_on_one_thread(), State(file, "scenes", read_only=True) as state:
        archive = Archive(state, None if embeddings is None else Embeddings(embeddings))
        for start, stop in spans(len(paths), QUERIES_PER_BATCH):
            queries = map_threads(archive.describe, paths[start:stop], threads)
            for path, query in zip(paths[start:stop], queries, strict=True):
                if isinstance(query, str) and on_skip:
                    on_skip(path, query)
                elif isinstance(query, str) and path in named:
                    raise FastclustError(f"cannot search for {path}: {query}")
            hits += archive.search([q for q in queries if isinstance(q, Query)], top, threads)
    return hits


class Archive:
    """The network in the state of an output folder, read only as far as a search needs it."""

    def __init__(self, state: State, embeddings: Embeddings | None) -> None:
        query = "SELECT recipe FROM records WHERE id IN (SELECT name FROM neurons LIMIT 1)"
        recipes = state.execute(query) if state.setting("network") else []
        name, _, size = recipes[0][0].partition("@") if recipes else ("", "", "")
        self._store = SavedNetwork(state, int(size or 0))
        if name != endings.NAME or not (settings := self._store.settings()):
            raise FastclustError(f"{state.path} holds no photos that fastclust scenes has matched")
        self._state, self._settings, self._size = state, settings, int(size)
        self._embeddings, self._vocabulary = embeddings, state.arrays("vocabulary")
        if bool(embeddings) == bool(self._vocabulary):
            raise UsageError(
                "this archive was made without embeddings; run fastclust scenes with them first"
                if embeddings
                else "this archive was made with embeddings, so give those of the photos too"
            )
        self._competition, self._roster = self._store.competition(), Roster.read(state)
        if embeddings and embeddings.width != (width := self._competition.weights.shape[1]):
            raise UsageError(
                f"the embeddings have {embeddings.width} columns, the archive's {width}"
            )
        inputs, self._paths = Inputs.read(state), defaultdict(list)
        for path, digest in zip(inputs.paths, inputs.digests, strict=True):
            self._paths[digest].append(path)

    def describe(self, path: str) -> Query | str:
        """Return a photo as a query, or the reason why it cannot be one."""
        try:
            gray = read_gray(path, self._size)
        except (UnreadableError, OSError) as error:
            return getattr(error, "strerror", None) or str(error)
        try:
            view = View(**endings.describe_endings(gray.pixels))
        except FeaturelessError as error:
            if not self._embeddings:
                return str(error)
            view = View(**endings.BLANK)
        if self._embeddings:
            return Query(path, gray, view, self._embeddings.of_path(path))
        arrays: Any = self._vocabulary
        return Query(path, gray, view, Vocabulary(**arrays).describe(view.descriptors))

    def search(self, queries: Sequence[Query], top: int, threads: int) -> list[Hit]:
        """Return up to `top` hits for each query."""
        if not queries:
            return []
        rows, most = np.stack([query.row for query in queries]), max(top, TOP)
        count, center = max(self._settings.n_candidates, top), not self._embeddings
        winners = self._competition.winners(rows, count, center=center, n_jobs=threads)
        ranked = map_threads(
            lambda i: self._rank(queries[i], winners[i], most), range(len(rows)), threads
        )
        photos = list({photo for each in ranked for photo in each})
        numbers = self._roster.numbers_of_records(self._state, photos).tolist()
        scenes = {
            p: (n, self._roster.names.get(n, "")) for p, n in zip(photos, numbers, strict=True)
        }
        hits = []
        for query, matches in zip(queries, ranked, strict=True):
            hits += [
                Hit(query.path, path, *scenes[photo], count, count > 0)
                for photo, count in matches.items()
                for path in self._paths_of(photo)
            ][:top]
        return hits

    def _rank(self, query: Query, winners: list[int], most: int) -> dict[int, int]:
        """Return the matches of the `most` best photos, best first; 0 for an unverified one."""
        # A neuron may stand for thousands of video frames, which must not hide the other winners.
        nearest = [photo for photos in self._store.photos_of(winners) for photo in photos[:most]]
        found = self._verified(query, nearest, most)
        best = sorted(found, key=lambda photo: -found[photo].evidence)
        best += [photo for photo in nearest if photo not in found]
        return {photo: found[photo].matches if photo in found else 0 for photo in best[:most]}

    def _verified(self, query: Query, nearest: list[int], most: int) -> Responders:
        settings = self._settings
        found = respond(query.view, nearest, self._store.view, settings, TIERS, most, settled=most)
        if verified := only_verified(found, settings):
            return verified
        # The masks themselves are not kept, so a masked photo gets no closer look.
        borderline = [photo for photo in found if photo not in self._store.masks]
        for photo in sorted(borderline, key=lambda photo: -found[photo].evidence)[:CLOSER_LOOKS]:
            gray = read_any(self._paths_of(photo), self._size)
            if gray and (overlap := look_closer(query.gray, gray, found[photo], settings)):
                verified[photo] = overlap
        return verified

    def _paths_of(self, photo: int) -> list[str]:
        (digest,) = self._state.look_up("digest", "records", [photo])
        return self._paths.get(digest, [])
