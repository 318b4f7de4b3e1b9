"""Choose the rows that the page lists, and the evidence shown for each."""

import bisect
import heapq
import os
from collections import Counter, defaultdict
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust.io.outcome import Outcome, Row

MAX_ITEMS = 100_000  # Beyond this many rows, the largest groups are thinned.
MAX_NAMED = 200_000  # Up to this many rows that were given a name are listed all the same.
ENDS = 50  # A thinned group keeps this many of its first and last members.
LEFTOVERS_ON_SHOW = 16

# How many typical and how many doubtful members stand for a group, by what its members look like.
OVERVIEW = {"picture": (6, 2), "text": (3, 1), "id": (12, 4)}

# Fields that many rows have alike. The page gets each combination once.
TRAITS = ("reason", "given", "likeliest", "read_as", "script", "rotation", "encoding")

Indices = NDArray[np.intp]


class Section(NamedTuple):
    """A group, or the unmatched or skipped rows: ``range(start, stop)`` of the listed items."""

    key: str
    name: str
    size: int
    start: int
    stop: int
    look: str


class Tie(NamedTuple):
    """The link that holds a photo in its scene: the other photo's item, and the link's index."""

    other: int
    matches: int
    link: int


class Contents:
    """The items of the page, in its order: group by group, from the surest to the most doubtful.

    Attributes
    ----------
    items, rows
        The index of each item's row, and that row.
    sections
        The groups, then the unmatched and the skipped rows.
    ties
        By item, for photos in scenes.
    """

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self._percentages = np.rint(100 * _column(outcome.rows, "confidence"))
        parts = _parts(outcome.rows, self._percentages)
        listed = _thinned(parts, outcome.rows)
        self.items: list[int] = np.concatenate(list(listed.values())).tolist()
        self.rows = [outcome.rows[index] for index in self.items]
        names = {str(number): name for number, name in outcome.names.items()}
        self.sections: list[Section] = []
        stop = 0
        for key, members in listed.items():
            start, stop = stop, stop + len(members)
            look = self._look(range(start, stop))
            self.sections.append(
                Section(key, names.get(key, ""), len(parts[key]), start, stop, look)
            )
        self.ties = self._find_ties()

    def previews(self, items: list[int]) -> list[bytes | str | None]:
        """Fetch the thumbnail or excerpt of those `items` that have a record."""
        records = (self.rows[item].record for item in items)
        return self.outcome.previews([record for record in records if record is not None])

    def data(self) -> dict[str, Any]:
        """Return what the page's scripts need, but for the previews."""
        outcome, rows = self.outcome, self.rows
        names = [row.name for row in rows]
        folder = "" if outcome.job == "vectors" else _shared_folder(names)
        confidences = np.nan_to_num(self._percentages[self.items], nan=-1).astype(int)
        codes: dict[tuple[Any, ...], int] = {}
        traits = [codes.setdefault(each, len(codes)) for each in map(attrgetter(*TRAITS), rows)]
        return {
            "job": outcome.job,
            "notes": outcome.notes,
            "folder": folder,
            "overview": OVERVIEW,
            "leftoversOnShow": LEFTOVERS_ON_SHOW,
            "sections": [section._asdict() for section in self.sections],
            "captions": {group: each._asdict() for group, each in outcome.captions.items()},
            "names": [name[len(folder) :] for name in names],
            "pages": {item: row.page for item, row in enumerate(rows) if row.page},
            "confidences": confidences.tolist(),
            "traits": {"fields": TRAITS, "values": list(codes), "codes": traits},
            "twins": self._twins(),
            "ties": {item: tie[:2] for item, tie in self.ties.items()},
            "map": self._map(),
        }

    def _look(self, items: range) -> str:
        if self.outcome.job != "documents":
            return "id" if self.outcome.job == "vectors" else "picture"
        is_picture = any(isinstance(first, bytes) for first in self.previews(list(items[:1])))
        return "picture" if is_picture else "text"

    def _twins(self) -> dict[int, int]:
        """Return the first item that no name could tell from each later one."""
        key = attrgetter("name" if self.outcome.job == "vectors" else "record")
        firsts: dict[str | int, int] = {}
        return {
            item: firsts[content]
            for item, content in enumerate(map(key, self.rows))
            if content is not None and firsts.setdefault(content, item) != item
        }

    def _map(self) -> dict[str, Any] | None:
        vectors = self.outcome.vectors
        if vectors is None or not vectors.size:
            return None
        from fastclust.io.report.layout import lay_out

        spans = [slice(each.start, each.stop) for each in self.sections if each.size]
        return lay_out(vectors, np.array(self.items), spans)

    def _find_ties(self) -> dict[int, Tie]:
        """Grow each scene from its first photo, always along the strongest link (Prim, 1957).

        A photo's own strongest link would never show the weak one that joins two halves of a
        scene. The first photo gets its strongest link, so that photo and its partner name each
        other.
        """
        item_of = dict(zip(self.items, range(len(self.items)), strict=True))
        links: dict[int, list[Tie]] = defaultdict(list)
        for index, link in enumerate(self.outcome.links):
            first, second = item_of.get(link.first), item_of.get(link.second)
            if first is None or second is None:
                continue
            if self.rows[first].cluster == self.rows[second].cluster >= 0:
                links[first].append(Tie(second, link.matches, index))
                links[second].append(Tie(first, link.matches, index))
        ties: dict[int, Tie] = {}
        for root in sorted(links):
            if root in ties:
                continue
            frontier = [(0, root, max(links[root], key=lambda tie: (tie.matches, -tie.other)))]
            while frontier:
                _, item, tie = heapq.heappop(frontier)
                if ties.setdefault(item, tie) is tie:
                    for other, matches, index in links[item]:
                        if other not in ties:
                            heapq.heappush(frontier, (-matches, other, Tie(item, matches, index)))
        return ties


def _column(rows: list[Row], field: str) -> NDArray[np.float64]:
    """Return a field of every row, with NaN for None."""
    return np.array(list(map(attrgetter(field), rows)), np.float64)


def _parts(rows: list[Row], percentages: NDArray[np.float64]) -> dict[str, Indices]:
    """Return the rows of each section by its key.

    Members fall by confidence as it is shown, then by typicality. Rows in no group come with the
    rarest reason first, so that it is seen.
    """
    clusters = _column(rows, "cluster").astype(np.intp)
    order = np.lexsort((-_column(rows, "typicality"), -percentages, clusters))
    numbers, starts = np.unique(clusters[order], return_index=True)
    groups = zip(numbers.tolist(), np.split(order, starts)[1:], strict=True)
    parts = {str(number): members for number, members in groups if number >= 0}
    left = np.flatnonzero(clusters < 0).tolist()
    counts = Counter(rows[index].reason for index in left)
    left.sort(key=lambda index: (counts[rows[index].reason], rows[index].reason))
    is_skipped = np.array([rows[index].status == "skipped" for index in left], bool)
    leftovers = np.array(left, np.intp)
    return parts | {"unmatched": leftovers[~is_skipped], "skipped": leftovers[is_skipped]}


def _quota(sizes: list[int]) -> int:
    """Return the most members that each section may list for all to fit, but at least two."""
    counts = np.array(sizes)
    quotas = range(2, MAX_ITEMS + 1)
    fitting = bisect.bisect(quotas, MAX_ITEMS, key=lambda quota: np.minimum(counts, quota).sum())
    return quotas[max(fitting - 1, 0)]


def _thinned(parts: dict[str, Indices], rows: list[Row]) -> dict[str, Indices]:
    """Return the members of each section that the page lists."""
    if len(rows) <= MAX_ITEMS:
        return parts
    quota = _quota([len(members) for members in parts.values()])
    # A named row that the page did not list would keep its old name when its group is renamed.
    is_named = np.array([bool(row.given) for row in rows])
    is_named &= is_named.sum() <= MAX_NAMED
    return {key: _thin(members, is_named[members], quota) for key, members in parts.items()}


def _thin(members: Indices, is_needed: NDArray[np.bool], quota: int) -> Indices:
    """Keep both ends of a list and what is needed, and fill up with evenly spaced members."""
    if len(members) <= quota:
        return members
    ends = min(ENDS, quota // 2)
    is_kept = is_needed.copy()
    is_kept[:ends] = is_kept[-ends:] = True
    others = np.flatnonzero(~is_kept)
    room = max(quota - int(is_kept.sum()), 0)
    is_kept[others[np.linspace(0, len(others), room, endpoint=False, dtype=int)]] = True
    return members[is_kept]


def _shared_folder(paths: list[str]) -> str:
    """Return the start that all paths share, up to a separator."""
    shared = os.path.commonprefix(paths)  # noqa: RUF071
    folder = shared[: shared.rfind(os.sep) + 1]
    return "" if folder == os.sep else folder
