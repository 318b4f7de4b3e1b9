"""Describe a document of several pages by the mean of its pages' profiles."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastclust.errors import FeaturelessError
from fastclust.features.descriptor import Arrays, Descriptor


def across_pages(single: Descriptor[Any]) -> Descriptor[Any]:
    """Return a descriptor of an iterable of pages, which leaves out those that show too little."""
    return replace(
        single,
        describe=partial(_describe, single),
        fit=partial(_fit, single),
        profile=partial(_profile, single),
    )


def _describe(single: Descriptor[Any], pages: Iterable[Any]) -> Arrays:
    record: Arrays = {}
    refusal = FeaturelessError("no pages")
    for number, page in enumerate(pages):
        try:
            record |= {f"{number}/{name}": array for name, array in single.describe(page).items()}
        except FeaturelessError as error:
            refusal = error
    if not record:
        raise refusal
    return record


def pages_of(record: Arrays) -> list[Arrays]:
    """Return the record of each page in that of a document."""
    pages: dict[str, Arrays] = {}
    for key, array in record.items():
        number, _, name = key.partition("/")
        pages.setdefault(number, {})[name] = array
    return list(pages.values())


def _fit(single: Descriptor[Any], records: Sequence[Arrays], rng: np.random.Generator) -> Arrays:
    pages = [page for record in records for page in pages_of(record)]
    return single.fit(pages[:: -(-len(pages) // single.sample_size)], rng)


def _profile(
    single: Descriptor[Any], model: Arrays, records: Sequence[Arrays]
) -> NDArray[np.float32]:
    return np.stack([single.profile(model, pages_of(record)).mean(axis=0) for record in records])
