"""A photo's local features, and where a network keeps them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class View(NamedTuple):
    """The local features of one photo, or the endings that a neuron made of them.

    Attributes
    ----------
    descriptors
        C-ordered rows of packed bits, or of float32.
    keypoints, size
        For each row its x, y, scale and angle, and the photo's width and height, as
        `geometry.to_full_side` returns them.
    lessons
        How often each ending has moved, once any has.
    """

    descriptors: NDArray[Any]
    keypoints: NDArray[np.float32]
    size: NDArray[np.float32]
    lessons: NDArray[np.int32] | None = None


class Store:
    """Keeps views in memory, by the number of their photo.

    A photo's endings are its view, until learning replaces them.
    """

    def __init__(self) -> None:
        self.views: dict[int, View] = {}
        self.learned: dict[int, View | None] = {}

    def view(self, photo: int) -> View:
        """Return the features that a photo came with."""
        return self.views[photo]

    def endings(self, photo: int) -> View:
        """Return the endings whose source is `photo`."""
        return self.learned.get(photo) or self.view(photo)

    def set_endings(self, photo: int, endings: View | None) -> None:
        """Replace the endings whose source is `photo`; with None, by its view."""
        self.learned[photo] = endings
