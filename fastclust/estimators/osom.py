"""The scikit-learn face of the online self-organizing map."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from fastclust.features.descriptor import Arrays
from fastclust.features.indexing import refresh_index
from fastclust.io.finding import PathLike
from fastclust.io.network import load_network, save_network
from fastclust.osom.inputs import Dimensions, read_photos
from fastclust.osom.network import Network
from fastclust.osom.scenes import find_scenes
from fastclust.osom.settings import Settings
from fastclust.osom.store import Store, View
from fastclust.piles.numbering import Labels, lasting_numbers
from fastclust.threads import libraries_on_one_thread, spans

Photos = Iterable[Sequence[ArrayLike] | NDArray[np.uint8]]


class OSOM(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Sort photos by scene with an online self-organizing map.

    A photo is ``(global descriptor, local descriptors, keypoints)``. Keypoints are rows of x, y,
    scale and angle, in pixels and in radians from x toward y. A fourth item may give the photo's
    width and height, and without `geometry` two are enough. Photos may instead all be gray or RGB
    uint8 arrays, which are described as by `cluster_scenes`, with the vocabulary of the first call.

    The neurons nearest to the global descriptor respond through their endings, which are local
    descriptors. A responder learns the photo, or else a neuron is born. The method is as published
    with ``geometry=False, link=False, max_endings=None, batch_size=1``.

    Parameters
    ----------
    n_candidates
        How many neurons may respond: the paper's N.
    metric : {"hamming", "euclidean"}
        Between local descriptors. The first takes bits packed into uint8, which never move.
    alpha
        An ending responds to a descriptor that is strictly nearer: α. By default half the
        distance between unrelated descriptors. With `geometry` it bears only on learning.
    threshold
        A neuron responds if its evidence is strictly greater: β. By default 25 endings, or with
        `geometry` a few distinctive matches.
    geometry
        Count only the matches that agree on how one view maps onto the other.
    link
        Link a photo to every responder, and let a neuron learn it only if they are nearly alike.
        Otherwise the first responder learns it, and each neuron is a scene.
    learning_rate, rate_step, final_rate
        The rate at birth, what each lesson takes off it, and what follows when that would be
        negative: χ(0), δ and E.
    max_endings
        A neuron with so many gains no more.
    merge_age
        When so many photos have entered after a neuron, it is shown to the others, and merges
        with one that would learn it.
    batch_size
        How many photos are checked in parallel before any of them is learned.
    n_jobs
        The number of threads; -1 is every core. It does not change the result.

    Attributes
    ----------
    labels_
        The scene of every photo since the last `fit`, or -1 if it is alone. Scenes keep their
        numbers through `partial_fit`, and merged ones take that of their largest part.
    weights_
        A row for each neuron, in order of birth.
    neurons_
        The row of `weights_` that stands for each photo.
    links_
        Rows of two photos that responded to one another, and their number of matches.

    References
    ----------
    "An Improved Clustering Method for Multi-view Images", whose equations the code cites by number.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> def photo():
    ...     keypoints = rng.uniform((0, 0, 2, 0), (512, 384, 9, 6), (200, 4))
    ...     return rng.random(16), rng.integers(0, 256, (200, 32), np.uint8), keypoints
    >>> castle, tree, dog = photo(), photo(), photo()
    >>> part_of_castle = castle[0], castle[1][:60], castle[2][:60] + (20, 5, 0, 0)
    >>> model = OSOM().fit([castle, tree, part_of_castle])
    >>> model.labels_
    array([ 0, -1,  0])
    >>> model.predict([dog, castle])
    array([-1,  0])
    """

    def __init__(
        self,
        n_candidates: int = Settings.n_candidates,
        *,
        metric: str = Settings.metric,
        alpha: float | None = Settings.alpha,
        threshold: float | None = Settings.threshold,
        geometry: bool = Settings.geometry,
        link: bool = Settings.link,
        learning_rate: float = Settings.learning_rate,
        rate_step: float = Settings.rate_step,
        final_rate: float = Settings.final_rate,
        max_endings: int | None = Settings.max_endings,
        merge_age: int | None = Settings.merge_age,
        batch_size: int = Settings.batch_size,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_candidates = n_candidates
        self.metric = metric
        self.alpha = alpha
        self.threshold = threshold
        self.geometry = geometry
        self.link = link
        self.learning_rate = learning_rate
        self.rate_step = rate_step
        self.final_rate = final_rate
        self.max_endings = max_endings
        self.merge_age = merge_age
        self.batch_size = batch_size
        self.n_jobs = n_jobs

    def fit(self, X: Photos, y: object = None) -> Self:
        """Learn the photos `X` in order, from an empty network."""
        return self._enter(Network(self._settings(), Store()), np.empty(0, np.intp), 0, None, X)

    def partial_fit(self, X: Photos, y: object = None) -> Self:
        """Learn further photos. `labels_` then covers the earlier ones too."""
        if not hasattr(self, "labels_"):
            return self.fit(X)
        return self._enter(self._fitted_network(), self.labels_, self._unused, self._vocabulary, X)

    def predict(self, X: Photos) -> NDArray[np.intp]:
        """Return the scene that responds most to each photo, or -1, and learn nothing."""
        network = self._fitted_network()
        rows, views, _ = self._read(list(X), network, self._vocabulary)
        labels = np.full(len(views), -1, np.intp)
        with libraries_on_one_thread():
            for start, stop in spans(len(views), Settings.batch_size):
                answers = network.recognize(views[start:stop], rows[start:stop], self.n_jobs)
                for index, responders in enumerate(answers, start):
                    ranked = sorted(responders, key=lambda photo: -responders[photo].evidence)
                    scenes = (self.labels_[photo] for photo in ranked if self.labels_[photo] >= 0)
                    labels[index] = next(scenes, -1)
        return labels

    def endings(self, neuron: int) -> NDArray[Any]:
        """Return the endings of the neuron in a row of `weights_`."""
        check_is_fitted(self)
        network = self._network
        sources = network.neurons[network.competition.names[neuron]].sources
        return np.concatenate([network.store.endings(photo).descriptors for photo in sources])

    def save(self, path: PathLike) -> None:
        """Write the model to a SQLite file, in the format of an output folder's state."""
        save_network(
            self._fitted_network(), self.labels_, self._unused, self._vocabulary, Path(path)
        )

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a saved model, or the network in an output folder, to predict or to go on with."""
        saved = load_network(Path(path))
        return cls(**asdict(saved[0].settings))._hold(*saved)

    def _settings(self) -> Settings:
        return Settings(**{field.name: getattr(self, field.name) for field in fields(Settings)})

    def _fitted_network(self) -> Network:
        check_is_fitted(self)
        settings, fitted = self._settings(), self._network.settings
        if settings.metric != fitted.metric or settings.geometry > fitted.geometry:
            raise ValueError(
                f"the model was fitted with metric={fitted.metric!r} and "
                f"geometry={fitted.geometry}; call fit to change them"
            )
        self._network.settings = settings
        return self._network

    def _read(
        self, photos: list[Any], network: Network, vocabulary: Arrays | None
    ) -> tuple[NDArray[Any], list[View], Arrays | None]:
        if _are_images(photos):
            if network.homes and not vocabulary:
                raise ValueError("the model was fitted on descriptors, so it cannot take images")
            from fastclust.estimators.images import describe_images

            photos, vocabulary = describe_images(photos, vocabulary, self.n_jobs)
        return *read_photos(photos, network.settings, Dimensions.of(network)), vocabulary

    def _enter(
        self, network: Network, earlier: Labels, unused: int, vocabulary: Arrays | None, X: Photos
    ) -> Self:
        given: list[Any] = list(X)
        rows, views, vocabulary = self._read(given, network, vocabulary)
        if not views and not network.homes:
            raise ValueError("X holds no photos")
        photos = range(len(network.homes), len(network.homes) + len(views))
        network.store.views.update(zip(photos, views, strict=True))
        with libraries_on_one_thread():
            for start, stop in spans(len(views), network.settings.batch_size):
                if network.settings.geometry:  # The published competition is exact.
                    refresh_index(network.competition)
                network.enter(photos[start:stop], rows[start:stop], self.n_jobs)
            if _are_images(given):
                from fastclust.estimators.images import review

                review(network, given, self.n_jobs)
        network.decide(dict.fromkeys(network.borderline))  # No pixels are kept for a later look.
        found = np.full(photos.stop, -1, np.intp)
        for number, scene in enumerate(find_scenes(network, range(photos.stop))):
            found[scene] = number if len(scene) > 1 else -1
        earlier = np.pad(earlier, (0, len(views)), constant_values=-1)
        return self._hold(network, *lasting_numbers(found, earlier, unused), vocabulary)

    def _hold(
        self, network: Network, labels: Labels, unused: int, vocabulary: Arrays | None
    ) -> Self:
        self._network, self._unused, self._vocabulary = network, unused, vocabulary
        self.labels_, photos = labels, range(len(network.homes))
        row_of = {name: row for row, name in enumerate(network.competition.names)}
        self.neurons_ = np.array([row_of[network.homes[photo]] for photo in photos], np.intp)
        self.weights_ = network.competition.weights
        links = sorted((*pair, response.matches) for pair, response in network.links.items())
        self.links_ = np.array(links, np.intp).reshape(-1, 3)
        return self


def _are_images(photos: Sequence[object]) -> bool:
    return bool(photos) and all(isinstance(photo, np.ndarray) for photo in photos)
