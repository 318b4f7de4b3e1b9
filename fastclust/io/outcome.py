"""What a job found, in the form that every writer reads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust.io.permissions import OPEN, Permissions

Job = Literal["scenes", "documents", "images", "vectors"]
Status = Literal["ok", "unmatched", "skipped"]


@dataclass(slots=True)
class Row:
    """One input: a file, a page of a file, or a row of a table.

    Attributes
    ----------
    name
        The absolute path, or the id of a vector.
    cluster
        The group's number, or -1 unless `status` is ``"ok"``.
    reason
        Why the row is unmatched or skipped.
    page
        Counted from 1, where rows are pages.
    confidence
        From 0 to 1: how firmly the row belongs to its group.
    typicality
        Orders the members of a group: the highest is the most typical.
    record
        The id of the row's record in the state. Identical inputs share one.
    given
        The name that a person gave this row, if any. An empty one keeps it out of every group.
    likeliest
        For an unmatched photo, the scene that it most resembles, or -1.
    read_as, script, rotation, encoding
        For documents: ``"text"`` or ``"image"``; the script, where known; the clockwise turn in
        degrees that sets a page upright; and the encoding that a text was decoded from.
    """

    name: str
    cluster: int = -1
    status: Status = "unmatched"
    reason: str = ""
    page: int | None = None
    confidence: float | None = None
    typicality: float = 0.0
    record: int | None = None
    given: str | None = None
    likeliest: int = -1
    read_as: str = ""
    script: str = ""
    rotation: int | None = None
    encoding: str = ""


class Link(NamedTuple):
    """Two photos of one scene, as indices of rows, and how many of their matches agree.

    `points` holds some of those matches as ``(x, y)`` in the first photo and ``(x, y)`` in the
    second, in fractions of the upright photo's width and height.
    """

    first: int
    second: int
    matches: int
    points: NDArray[np.float16]


class Caption(NamedTuple):
    """What the texts of a group have in common."""

    script: str
    words: list[str]


def _no_previews(records: Sequence[int]) -> list[bytes | str | None]:
    return [None] * len(records)


@dataclass
class Outcome:
    """Every row of a job, with the evidence for its groups.

    Attributes
    ----------
    notes
        Sentences that the user should read, such as that texts and scans were grouped apart.
    captions
        For groups of texts, by group number.
    links
        For scenes, the verified pairs.
    near_pairs
        For scenes, further pairs of rows within a scene that are worth matching, shape (n, 2).
    vectors
        For tables, the vector of each row.
    previews
        Fetches each record's JPEG thumbnail (bytes) or excerpt (str), if it has one.
    names
        The name of each group that has one, by group number.
    masks
        For scenes, the path of each photo's mask, by the photo's path.
    digests
        The SHA-256 of each file, by path, as far as it is known.
    permissions
        How readable the files that quote or show the inputs may be.
    """

    job: Job
    rows: list[Row]
    notes: list[str] = field(default_factory=list)
    captions: dict[int, Caption] = field(default_factory=dict)
    links: Sequence[Link] = ()
    near_pairs: NDArray[np.integer] | None = None
    vectors: NDArray[np.floating] | None = None
    previews: Callable[[Sequence[int]], list[bytes | str | None]] = _no_previews
    names: dict[int, str] = field(default_factory=dict)
    masks: dict[str, str] = field(default_factory=dict)
    digests: dict[str, bytes] = field(default_factory=dict)
    permissions: Permissions = OPEN

    def groups(self) -> dict[int, list[int]]:
        """Return the row indices of each group, by rising number, the most typical row first."""
        members: dict[int, list[int]] = {}
        for index in sorted(range(len(self.rows)), key=lambda i: -self.rows[i].typicality):
            members.setdefault(self.rows[index].cluster, []).append(index)
        return {cluster: members[cluster] for cluster in sorted(members) if cluster >= 0}
