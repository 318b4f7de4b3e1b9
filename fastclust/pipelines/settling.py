"""Give the groups that a method found their names and lasting numbers."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, Self, TypeAlias

import numpy as np

from fastclust.io.outcome import Row
from fastclust.io.roster import Given, Keys, Roster, id_keys, look_up, record_keys
from fastclust.io.state import State
from fastclust.piles.naming import NOWHERE, UNNAMED, Labels, follow_names, split_loose
from fastclust.piles.numbering import lasting_numbers

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Similarities: TypeAlias = "Callable[[Labels], csr_array]"

JOINS_TOLD = 3
TAKEN_OUT = "taken out of every group by an empty name"
LEFT_ALONE = "too few others are linked to it"


class Members(NamedTuple):
    """The rows that were read: their places among all rows, their keys and their files' keys."""

    rows: list[Row]
    places: Labels
    keys: Keys
    files: Keys

    @classmethod
    def of(cls, rows: Sequence[Row], state: State, keys: Keys | None) -> Self:
        """Identify `rows` by their `keys`, or else by their records, or else by their ids."""
        places = np.flatnonzero([row.status != "skipped" for row in rows])
        read = [row for row in rows if row.status != "skipped"]
        if keys is not None:
            return cls(read, places, keys[places], keys[places])
        records = [row.record for row in read if row.record is not None]
        if len(records) == len(read):
            return cls(read, places, *record_keys(state, records))
        keys = id_keys(row.name for row in read)
        return cls(read, places, keys, keys)


class Settler:
    """Works out one result's groups, from those found and the names given.

    Parameters
    ----------
    similarities
        Gives the weighted graph among some rows, by their places among all.
    linked
        Whether a group is nothing but a connected part of that graph, as a scene is.
    """

    def __init__(
        self, members: Members, given: dict[int, Given], similarities: Similarities, *, linked: bool
    ) -> None:
        self._members, self._similarities, self._linked = members, similarities, linked
        self._found = np.array([row.cluster for row in members.rows], np.intp)
        self._codes = {"": NOWHERE}
        for name in sorted({each.name for each in given.values()} - {""}):
            self._code(name)
        self._given = np.full(len(self._found), UNNAMED, np.intp)
        if given:
            keys = np.fromiter(given, np.int64)
            codes = np.array([self._codes[each.name] for each in given.values()])
            own, whole = look_up(keys, codes, members.keys), look_up(keys, codes, members.files)
            self._given = np.where(own == UNNAMED, whole, own)
        self._taken = self._given

    def renew(self, last: Roster, min_size: int) -> Roster:
        """Fill in the rows, whose groups keep the numbers that they have in `last`."""
        earlier = last.numbers_of(self._members.keys)
        groups = self._groups(self._found, self._given)
        sizes = np.bincount(groups + 1)[groups + 1]
        groups[(sizes < min_size) & (self._taken == UNNAMED)] = -1
        return self._fill(groups, earlier, last.unused, {})

    def extend(self, like: Roster, last: Roster) -> Roster:
        """Fill in rows that were placed in the groups of `like`, which keep numbers and names."""
        numbers = np.array(list(like.names), np.int64)
        codes = np.array([self._code(name) for name in like.names.values()], np.intp)
        inherited = look_up(numbers, codes, self._found)
        found = np.where(inherited == UNNAMED, self._found, -1)
        groups = self._groups(found, np.where(self._given == UNNAMED, inherited, self._given))

        own = last.numbers_of(self._members.keys)
        earlier = np.where((found < 0) & (own >= like.unused), own, found)
        by_name = look_up(codes, numbers, self._taken)
        unused = max(like.unused, last.unused, self._found.max(initial=-1) + 1)
        return self._fill(groups, np.where(by_name < 0, earlier, by_name), unused, like.names)

    def joins(self) -> list[str]:
        """Say which names took over several groups, which one misplaced example can bring about."""
        follows = (self._given == UNNAMED) & (self._taken >= 0)
        pairs = np.unique(self._found[follows] * len(self._codes) + self._taken[follows])
        counts = np.bincount(pairs % len(self._codes), minlength=len(self._codes))
        return [
            f"The name {name!r} joins {counts[code]} groups that were found apart. To move one "
            "member instead, also name another member of its group."
            for name, code in self._codes.items()
            if name and counts[code] > 1
        ][:JOINS_TOLD]

    def _code(self, name: str) -> int:
        return self._codes.setdefault(name, len(self._codes) - 1)

    def _groups(self, found: Labels, given: Labels) -> Labels:
        """Return each row's group, under any number, and note the name that it takes."""
        if (given == UNNAMED).all():
            return found.copy()
        # Copies count once, and the order of contents breaks ties, not the order of listing.
        _, distinct, copies = np.unique(
            self._members.keys + found, return_index=True, return_inverse=True
        )

        def similarities(items: Labels) -> "csr_array":
            return self._similarities(self._members.places[distinct[items]])

        labels, given = found[distinct], given[distinct]
        if self._linked:
            labels = split_loose(labels, given == NOWHERE, similarities)
        self._taken, labels = follow_names(labels, given, similarities)[copies], labels[copies]
        named = np.where(self._taken == NOWHERE, -1, labels.max() + 1 + self._taken)
        return np.where(self._taken == UNNAMED, labels, named)

    def _fill(self, groups: Labels, earlier: Labels, unused: int, names: dict[int, str]) -> Roster:
        numbers, unused = lasting_numbers(groups, earlier, int(unused))
        rows, spelled = self._members.rows, {code: name for name, code in self._codes.items()}
        for row, number in zip(rows, numbers.tolist(), strict=True):
            row.cluster = number
        for at in np.flatnonzero((numbers < 0) & (self._found >= 0)).tolist():
            rows[at].status, rows[at].reason, rows[at].confidence = "unmatched", LEFT_ALONE, None
        for at in np.flatnonzero(self._given != UNNAMED).tolist():
            row = rows[at]
            row.given = spelled[self._given[at]]
            row.status, row.reason, row.confidence = (
                ("ok", "", 1.0) if row.given else ("unmatched", TAKEN_OUT, None)
            )
        present, firsts = np.unique(numbers, return_index=True)
        codes = zip(present.tolist(), self._taken[firsts].tolist(), strict=True)
        names = names | {number: spelled[code] for number, code in codes if code >= 0}
        return Roster(self._members.keys, numbers, unused, names)
