"""Tell texts apart by their Unicode script, which needs no measure of likeness."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.text.words import describe_words, main_script, text_of


def _script_names(records: Sequence[Arrays]) -> NDArray[np.bytes_]:
    return np.array([main_script(text_of(record)).encode() for record in records])


def _fit(records: Sequence[Arrays], rng: np.random.Generator) -> Arrays:
    return {"scripts": np.unique(_script_names(records))}


def _profile(model: Arrays, records: Sequence[Arrays]) -> NDArray[np.float32]:
    """Mark each text's script among those of the model, or else a last column for all others."""
    marks = _script_names(records)[:, np.newaxis] == model["scripts"]
    return np.column_stack([marks, ~marks.any(axis=1)]).astype(np.float32)


SCRIPT = Descriptor("words-1", describe_words, _fit, _profile, categorical=True, sample_size=20_000)
