"""How a neuron and its endings learn a photo: equations 5 to 9 of the paper."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastclust.osom.response import responding_endings
from fastclust.osom.settings import Settings
from fastclust.osom.store import Store, View

ROUNDING = 1e-9


@dataclass(slots=True)
class Neuron:
    """One viewpoint. It goes by the number of its first photo.

    Attributes
    ----------
    born
        How many photos had entered before it.
    photos
        The photos that it stands for.
    sources
        Those of them whose endings it keeps.
    """

    born: int
    photos: list[int]
    sources: list[int]


def rate(lessons: ArrayLike, settings: Settings) -> NDArray[np.float64]:
    """Return the learning rate after so many lessons, of which birth is the first: equation 8.

    >>> rate([0, 1, 2, 3, 4, 5], Settings(final_rate=0.05))
    array([1.  , 0.7 , 0.4 , 0.1 , 0.05, 0.05])
    """
    falling = settings.learning_rate - settings.rate_step * np.asarray(lessons, np.float64)
    return np.where(falling > -ROUNDING, np.maximum(falling, 0), settings.final_rate)


def toward(weights: NDArray[Any], target: NDArray[Any], share: ArrayLike) -> NDArray[Any]:
    """Move `weights` a share of the way to `target`, in their own type: equations 5 and 6."""
    moved = weights + np.asarray(share, np.float32) * (target.astype(np.float32) - weights)
    return (moved if weights.dtype.kind == "f" else np.rint(moved)).astype(weights.dtype)


def newborn(weights: NDArray[Any], settings: Settings) -> NDArray[Any]:
    """Return what a new neuron or ending makes of a descriptor: equations 7 and 9."""
    if settings.learning_rate == 1:
        return weights
    return toward(np.zeros_like(weights), weights, settings.learning_rate)


def first_endings(photo: int, store: Store, settings: Settings) -> None:
    """Make the endings of the neuron that a photo gives birth to."""
    if settings.metric == "euclidean" and settings.learning_rate != 1:
        view = store.view(photo)
        store.set_endings(photo, view._replace(descriptors=newborn(view.descriptors, settings)))


def room(sources: Sequence[int], store: Store, settings: Settings) -> float:
    """Return how many more endings a neuron with these sources may have."""
    if settings.max_endings is None:
        return np.inf
    return settings.max_endings - sum(len(store.endings(photo).keypoints) for photo in sources)


def learn_endings(neuron: Neuron, photo: int, store: Store, settings: Settings) -> None:
    """Move the endings that respond to a photo, unless they are bits, and add the rest of it."""
    view, free = store.view(photo), room(neuron.sources, store, settings)
    if settings.metric == "hamming" and free <= 0:
        return
    fresh = np.ones(len(view.descriptors), np.bool_)
    for source in neuron.sources:
        endings = store.endings(source)
        responding, nearest = responding_endings(endings, view, settings)
        fresh[nearest] = False
        if settings.metric == "euclidean" and len(responding):
            weights = endings.descriptors.copy()
            lessons = np.zeros(len(weights), np.int32)
            lessons += 0 if endings.lessons is None else endings.lessons
            lessons[responding] += 1
            share = rate(lessons[responding], settings)[:, np.newaxis]
            weights[responding] = toward(weights[responding], view.descriptors[nearest], share)
            store.set_endings(source, endings._replace(descriptors=weights, lessons=lessons))
    fresh &= np.cumsum(fresh) <= free
    if fresh.any():
        added = view.descriptors[fresh]
        added = newborn(added, settings) if settings.metric == "euclidean" else added
        store.set_endings(photo, View(added, view.keypoints[fresh], view.size))
        neuron.sources.append(photo)
