"""Group strings in memory by language or script."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from fastclust._checks import choice, integer
from fastclust.errors import FeaturelessError
from fastclust.features.descriptor import Arrays
from fastclust.features.text import WORDS, script_of
from fastclust.features.text.captions import TEXTS_READ, caption_groups
from fastclust.io.outcome import Caption
from fastclust.piles import texts
from fastclust.piles.method import Groups, Labels, Method, Settings
from fastclust.pipelines.grouping import Grouping
from fastclust.pipelines.run import MAX_SEED
from fastclust.threads import libraries_on_one_thread, thread_count

MEMBERS_KNOWN = 200  # Of each group, for placing later texts.


@dataclass(frozen=True, eq=False)
class TextGroups:
    """The groups of some strings.

    Attributes
    ----------
    labels
        The group of each string, from 0 and largest first, or -1 if it has no letter.
    confidence
        From 0 to 1: how likely each string is to be in the right group.
    """

    labels: Labels
    confidence: NDArray[np.float64]
    _typicality: NDArray[np.float64] = field(repr=False)
    _places: Labels = field(repr=False)
    _records: list[Arrays] = field(repr=False)
    _method: Method = field(repr=False)
    _settings: Settings = field(repr=False)

    @cached_property
    def groups(self) -> dict[int, Labels]:
        """The indices of each group's strings, from the most typical to the most doubtful."""
        order = np.lexsort((self._places, -self._typicality, self.labels))
        numbers, starts = np.unique(self.labels[order], return_index=True)
        members = zip(numbers.tolist(), np.split(order, starts)[1:], strict=True)
        return {number: indices for number, indices in members if number >= 0}

    @cached_property
    def scripts(self) -> list[str]:
        """The Unicode script of each string, which is empty if it has no letter."""
        scripts = [*map(script_of, self._records), ""]
        return [scripts[place] for place in self._places.tolist()]

    @cached_property
    def captions(self) -> dict[int, Caption]:
        """The ``script`` and most distinctive ``words`` of each group."""
        samples = {
            number: [self._records[place] for place in self._distinct(number)[:TEXTS_READ]]
            for number in self.groups
        }
        return {number: Caption(*found) for number, found in caption_groups(samples).items()}

    def place(self, strings: Iterable[str | None]) -> "TextGroups":
        """Put more strings in these groups. One that is unlike them all gets -1."""
        records, places = _describe(strings)
        known: list[Arrays] = []
        labels: list[int] = []
        for number in self.groups:
            members = self._distinct(number)
            known += [self._records[at] for at in members[:: -(-len(members) // MEMBERS_KNOWN)]]
            labels += [number] * (len(known) - len(labels))
        with libraries_on_one_thread():
            found = self._method.place(known, np.array(labels, np.intp), records, self._settings)
        return _by_string(found, places, records, self._method, self._settings)

    def _distinct(self, number: int) -> list[int]:
        return list(dict.fromkeys(self._places[self.groups[number]].tolist()))


def cluster_texts(
    strings: Iterable[str | None],
    n_clusters: int | None = None,
    *,
    by: Literal["language", "script"] = "language",
    n_neighbors: int | Literal["auto"] = "auto",
    resolution: float | Literal["auto"] = "auto",
    bandwidth: int | None = None,
    seed: int = 0,
    n_jobs: int | None = -1,
) -> TextGroups:
    """Group strings by language or script, in memory.

    Parameters
    ----------
    strings
        The texts, such as a list or a column of a table. None and NaN count as empty.
    n_clusters
        The number of groups. By default it is found.
    by
        What the strings of a group share.
    n_neighbors, resolution, bandwidth
        As in `fastclust.GAIC`. `bandwidth` counts places in the order of `strings`.
    seed
        Seeds every random choice.
    n_jobs
        Threads; by default every core.

    Examples
    --------
    >>> found = cluster_texts(["Good morning", "Καλημέρα", "Good night", "42"], by="script")
    >>> found.labels, found.scripts
    (array([ 0,  1,  0, -1]), ['Latin', 'Greek', 'Latin', ''])
    """
    method = (
        texts.SCRIPT if choice(by, "by", ("language", "script")) == "script" else texts.LANGUAGE
    )
    grouping = Grouping(n_clusters, n_neighbors, resolution, bandwidth)
    seed, threads = integer(seed, "seed", 0, MAX_SEED), thread_count(n_jobs)
    records, places = _describe(strings)
    grouping.require(len(records), "different texts that can be grouped")
    order = np.argsort(np.unique(places[places >= 0], return_index=True)[1])
    settings = Settings(**vars(grouping), order=order, random_state=seed, n_jobs=threads)
    with libraries_on_one_thread():
        found = method.group(records, settings)
    sizes = np.bincount(found.labels[places[places >= 0]])
    found = found._replace(labels=np.argsort(np.argsort(-sizes, kind="stable"))[found.labels])
    return _by_string(found, places, records, method, settings)


def _describe(strings: Iterable[str | None]) -> tuple[list[Arrays], Labels]:
    """Return the distinct records in an order of their own, and each string's place, or -1."""
    if isinstance(strings, str | bytes) or hasattr(strings, "columns"):
        raise TypeError(f"expected several strings, such as a list; got a {type(strings).__name__}")
    described = []
    for index, string in enumerate(strings):
        if not isinstance(string, str) and not _is_missing(string):
            raise TypeError(f"text {index} must be a string; got {type(string).__name__}")
        try:
            record = WORDS.describe(str(string) if isinstance(string, str) else "")
            described.append(record["words"].tobytes())
        except FeaturelessError:
            described.append(b"")
    places = {words: place for place, words in enumerate(sorted(set(described) - {b""}))}
    records: list[Arrays] = [{"words": np.frombuffer(words, np.uint8)} for words in places]
    return records, np.array([places.get(words, -1) for words in described], np.intp)


def _is_missing(value: object) -> bool:
    return value is None or repr(value) in ("nan", "<NA>", "np.float64(nan)")


def _by_string(
    found: Groups, places: Labels, records: list[Arrays], method: Method, settings: Settings
) -> TextGroups:
    labels = np.append(found.labels, -1)[places]
    confidence, typicality = (
        np.where(labels < 0, 0.0, np.append(column, 0)[places])
        for column in (found.confidence, found.typicality)
    )
    return TextGroups(labels, confidence, typicality, places, records, method, settings)
