"""Choose the rows that the page lists, and the evidence shown for each."""

import bisect
import heapq
import os
from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust.io.outcome import Outcome, Row

MAX_ITEMS = 100_000  # Beyond this many rows, the largest groups are thinned.
ENDS = 50  # A thinned group keeps this many of its first and last members.
MAP_STEPS = 2000  # Places on the map are whole numbers up to this.
MAP_OUTLIERS = 0.1  # The percentage of points on each side that may be drawn at the map's edge.

# How many typical and how many doubtful members stand for a group, by what its members look like.
OVERVIEW = {"picture": (6, 2), "text": (3, 1), "id": (12, 4)}


class Section(NamedTuple):
    """A group, or the unmatched or skipped rows: ``range(start, stop)`` of the listed items."""

    name: int | str
    size: int
    start: int
    stop: int
    look: str


class Tie(NamedTuple):
    """The link that holds a photo in its scene: the other photo's row, and the link's index."""

    other: int
    matches: int
    link: int


class Contents:
    """The items of the page, in its order: group by group, the most typical first.

    Attributes
    ----------
    items
        The index of each item's row.
    sections
        The groups, then the unmatched and the skipped rows.
    ties
        By row, for photos in scenes.
    """

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome
        groups = outcome.groups()
        self.ties = _find_ties(outcome, [members[0] for members in groups.values()])
        parts: list[tuple[int | str, list[int]]] = [*groups.items()]
        parts += _leftovers(outcome.rows).items()
        quota = _quota([len(members) for _, members in parts])
        self.items: list[int] = []
        self.sections: list[Section] = []
        for name, members in parts:
            start = len(self.items)
            self.items += _thin(members, quota)
            look = self._look(members)
            self.sections.append(Section(name, len(members), start, len(self.items), look))

    def folder(self) -> str:
        """Return the start that all paths share, up to a separator."""
        if self.outcome.job == "vectors":
            return ""
        shared = os.path.commonprefix([row.name for row in self.outcome.rows])  # noqa: RUF071
        folder = shared[: shared.rfind(os.sep) + 1]
        return "" if folder == os.sep else folder

    def data(self) -> dict[str, Any]:
        """Return what the page's scripts need, but for the previews."""
        outcome, folder = self.outcome, self.folder()
        rows = [outcome.rows[index] for index in self.items]
        item_of = {index: item for item, index in enumerate(self.items)}
        first_with = {row.record: item for item, row in reversed(list(enumerate(rows)))}
        return {
            "job": outcome.job,
            "folder": folder,
            "overview": OVERVIEW,
            "sections": [section._asdict() for section in self.sections],
            "captions": {group: each._asdict() for group, each in outcome.captions.items()},
            "names": [row.name[len(folder) :] for row in rows],
            "confidences": [_percentage(row.confidence) for row in rows],
            "pages": {item: row.page for item, row in enumerate(rows) if row.page},
            "reasons": {item: row.reason for item, row in enumerate(rows) if row.reason},
            "twins": {
                item: first_with[row.record]
                for item, row in enumerate(rows)
                if row.record is not None and first_with[row.record] != item
            },
            "ties": {
                item_of[index]: (item_of[tie.other], tie.matches)
                for index, tie in self.ties.items()
                if index in item_of and tie.other in item_of
            },
            "map": None if outcome.vectors is None else _map(outcome.vectors[self.items]),
        }

    def _look(self, members: list[int]) -> str:
        if self.outcome.job != "documents":
            return "id" if self.outcome.job == "vectors" else "picture"
        record = self.outcome.rows[members[0]].record if members else None
        is_picture = record is not None and isinstance(self.outcome.preview(record), bytes)
        return "picture" if is_picture else "text"


def _leftovers(rows: list[Row]) -> dict[str, list[int]]:
    """Return the rows in no group by status, the rarest reason first so that it is seen."""
    left = [index for index, row in enumerate(rows) if row.cluster < 0]
    counts = Counter(rows[index].reason for index in left)
    left.sort(key=lambda index: (counts[rows[index].reason], rows[index].reason))
    return {
        "unmatched": [index for index in left if rows[index].status != "skipped"],
        "skipped": [index for index in left if rows[index].status == "skipped"],
    }


def _quota(sizes: list[int]) -> int:
    """Return the most members that each section may list for all to fit, but at least two."""
    counts = np.array(sizes)
    quotas = range(2, MAX_ITEMS + 1)
    fitting = bisect.bisect(quotas, MAX_ITEMS, key=lambda quota: np.minimum(counts, quota).sum())
    return quotas[max(fitting - 1, 0)]


def _thin(members: list[int], quota: int) -> list[int]:
    """Keep both ends of a list, and evenly spaced members between them."""
    if len(members) <= quota:
        return members
    ends = min(ENDS, quota // 2)
    between = np.linspace(ends, len(members) - ends, quota - 2 * ends, endpoint=False, dtype=int)
    return members[:ends] + [members[place] for place in between] + members[-ends:]


def _find_ties(outcome: Outcome, roots: list[int]) -> dict[int, Tie]:
    """Grow each scene from its most typical photo, always along the strongest link (Prim).

    A photo's own strongest link would never show the weak one that joins two halves of a scene.
    """
    links: dict[int, list[Tie]] = defaultdict(list)
    for index, link in enumerate(outcome.links):
        links[link.first].append(Tie(link.second, link.matches, index))
        links[link.second].append(Tie(link.first, link.matches, index))
    ties: dict[int, Tie] = {}
    for root in (*roots, *links):
        if root in ties or root not in links:
            continue
        frontier = [(0, root, max(links[root], key=lambda tie: tie.matches))]
        while frontier:
            _, row, tie = heapq.heappop(frontier)
            if ties.setdefault(row, tie) is tie:
                for other, matches, index in links[row]:
                    if other not in ties:
                        heapq.heappush(frontier, (-matches, other, Tie(row, matches, index)))
    return ties


def _percentage(share: float | None) -> int | None:
    return None if share is None or share != share else round(100 * float(share))


def _map(vectors: NDArray[np.floating]) -> dict[str, Any] | None:
    """Scale the first two columns to whole numbers."""
    if not vectors.size:
        return None
    places = np.zeros((len(vectors), 2))
    places[:, : vectors.shape[1]] = np.nan_to_num(vectors[:, :2])
    low = np.percentile(places, MAP_OUTLIERS, axis=0, method="lower")
    high = np.percentile(places, 100 - MAP_OUTLIERS, axis=0, method="higher")
    shares = np.divide(places - low, high - low, out=np.full_like(places, 0.5), where=high > low)
    x, y = np.rint(shares.clip(0, 1) * MAP_STEPS).astype(int).T.tolist()
    return {"x": x, "y": y, "steps": MAP_STEPS}
