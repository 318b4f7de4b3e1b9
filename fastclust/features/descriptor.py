"""What a way of describing texts, pages or images must provide in order to be clustered."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Decoded = TypeVar("Decoded")

Arrays: TypeAlias = dict[str, NDArray[Any]]
"""Named numeric arrays: the form in which records and models are stored."""


@dataclass(frozen=True)
class Descriptor(Generic[Decoded]):
    """Three steps from a decoded input to a row of numbers.

    Attributes
    ----------
    name
        Names the cached records. Raise its last number whenever `describe` changes its answer.
    describe
        One input to its record, which must not depend on the rest of the collection. Raises
        `FeaturelessError` when the input shows too little.
    fit
        A sample of records to a model, such as a codebook or the scale of each column.
    profile
        A model and a batch of records to float32 rows, which are alike when the inputs are.
    dimensions, whitening
        How many principal axes of the profiles are kept, and the power of its standard deviation
        that each is divided by.
    length_power
        Each vector is divided by its length to this power. Below 1, it stays plain how far out a
        rare kind of input lies.
    denoise
        Whether to fade out the axes that stand little above the noise; see `fit_projection`.
    either_way_up
        Whether only the first half of a profile is projected, since the second changes its sign
        when the input is turned upside down.
    sample_size
        The most records that `fit` is given.
    """

    name: str
    describe: Callable[[Decoded], Arrays]
    fit: Callable[[Sequence[Arrays], np.random.Generator], Arrays]
    profile: Callable[[Arrays, Sequence[Arrays]], NDArray[np.float32]]
    dimensions: int = 32
    whitening: float = 0.0
    length_power: float = 1.0
    denoise: bool = False
    either_way_up: bool = False
    sample_size: int = 1000
