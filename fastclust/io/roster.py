"""What a state knows of its groups, by the content of their members: numbers and names."""

import hashlib
import itertools
import operator
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fastclust.io.state import State
from fastclust.threads import spans

Keys = NDArray[np.int64]
"""Stand for contents: the first 8 bytes of the digest, plus the page times `PAGE_STEP`."""

KEY_BYTES = 8
PAGE_STEP = np.int64(0x1E3779B97F4A7C15)  # Odd, so that no two pages of a file share a key.
NUMBERS_PER_HASH = 2**20


def keys_of(digests: Iterable[bytes], pages: Any = 0) -> Keys:
    """Return the key of each digest's page, where 0 is the whole."""
    starts = np.fromiter(digests, f"S{KEY_BYTES}").view("<i8")
    return starts + np.asarray(pages, np.int64) * PAGE_STEP


def record_keys(state: State, records: Sequence[int]) -> tuple[Keys, Keys]:
    """Return the key of each record, and that of the whole file that it is a page of."""
    whole = keys_of(state.look_up("digest", "records", records))
    paged = dict(state.scan("SELECT id, page FROM records WHERE page"))
    if not paged:
        return whole, whole
    return whole + np.array(
        [paged.get(record, 0) for record in records], np.int64
    ) * PAGE_STEP, whole


def id_keys(ids: Iterable[str]) -> Keys:
    """Return the keys of rows that go by an id."""
    return keys_of(hashlib.sha256(name.encode(errors="surrogatepass")).digest() for name in ids)


def row_keys(ids: Sequence[str], vectors: NDArray[Any]) -> Keys:
    """Return the keys of a table's rows: by id, unless the ids merely count the rows."""
    counts = (map(str, itertools.count(first)) for first in (0, 1))
    if any(all(map(operator.eq, ids, count)) for count in counts):
        return _vector_keys(vectors)
    return id_keys(ids)


def _vector_keys(vectors: NDArray[Any]) -> Keys:
    """Return the keys of rows that only their numbers tell apart. Equal rows count as pages."""
    odd = np.frombuffer(hashlib.shake_128().digest(2 * KEY_BYTES * vectors.shape[1]), "<u8") | 1
    keys = np.empty(len(vectors), np.int64)
    for start, stop in spans(len(vectors), max(NUMBERS_PER_HASH // vectors.shape[1], 1)):
        bits = vectors[start:stop].astype("<f8", order="C").view("<u4")
        keys[start:stop] = (bits @ odd).view(np.int64)
    order = np.argsort(keys, kind="stable")
    keys[order] += (np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])) * PAGE_STEP
    return keys


def look_up(known: Keys, values: NDArray[np.integer], keys: Keys) -> NDArray[np.intp]:
    """Return the value of each of `keys` among the `known` ones, or -1."""
    if not len(known):
        return np.full(len(keys), -1, np.intp)
    order = np.argsort(known, kind="stable")
    places = order[np.searchsorted(known[order], keys).clip(max=len(known) - 1)]
    return np.where(known[places] == keys, values[places], -1).astype(np.intp)


@dataclass
class Roster:
    """The groups of the last result.

    Attributes
    ----------
    keys, numbers
        Each member, and the number of its group.
    unused
        The first number that no group has ever had.
    names
        The name of each group that has one.
    """

    keys: Keys = field(default_factory=lambda: np.empty(0, np.int64))
    numbers: NDArray[np.integer] = field(default_factory=lambda: np.empty(0, np.int32))
    unused: int = 0
    names: dict[int, str] = field(default_factory=dict)

    @classmethod
    def read(cls, state: State) -> "Roster":
        """Return the roster of a state in any format, without writing."""
        if state.version == 1:
            from fastclust.io.migration import first_roster  # It is built on this module.

            return first_roster(state)
        if not (stored := state.setting("roster")):
            return cls()
        arrays = state.arrays("roster") or {}
        return cls(arrays["keys"], arrays["numbers"], stored["unused"], dict(stored["names"]))

    @classmethod
    def of_records(cls, state: State, numbers: dict[int, int], unused: int) -> Self:
        """Make a roster from the group number of each record."""
        keys = record_keys(state, list(numbers))[0]
        return cls(keys, np.fromiter(numbers.values(), np.int32), unused)

    def write(self, state: State) -> None:
        """Replace the roster of `state`."""
        with state.transaction():
            state.set_arrays("roster", {"keys": self.keys, "numbers": self.numbers.astype("<i4")})
            state.set_setting("roster", {"unused": self.unused, "names": list(self.names.items())})

    def rekeyed(self, old: Keys, new: Keys) -> "Roster":
        """Return the roster under `new` keys; an empty one if it knows none of the `old`."""
        numbers = self.numbers_of(old)
        return Roster(new, numbers, self.unused, self.names) if (numbers >= 0).any() else Roster()

    def numbers_of(self, keys: Keys) -> NDArray[np.intp]:
        """Return the group that each content is in, or -1."""
        return look_up(self.keys, self.numbers, keys)

    def numbers_of_records(self, state: State, records: Sequence[int]) -> NDArray[np.intp]:
        """Return the group that each record is in, or -1."""
        return self.numbers_of(record_keys(state, records)[0])


class Given(NamedTuple):
    """A name that a person gave, and the path or id and the page that it was last seen on."""

    item: str
    page: int | None
    name: str


def read_given(state: State) -> dict[int, Given]:
    """Return the names that were given, by key."""
    if state.version == 1:
        return {}
    return {
        key: Given(os.fsdecode(item), page, os.fsdecode(name))
        for key, item, page, name in state.scan("SELECT * FROM names")
    }


def write_given(state: State, given: dict[int, Given]) -> None:
    """Replace the names that were given."""
    with state.transaction():
        state.execute("DELETE FROM names")
        state.execute_many(
            "INSERT INTO names VALUES (?, ?, ?, ?)",
            (
                (key, os.fsencode(item), page, os.fsencode(name))
                for key, (item, page, name) in given.items()
            ),
        )
