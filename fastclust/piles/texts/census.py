"""The languages of a pile of any size, from samples that grow only where they must.

A sample's languages place all the other texts, a batch at a time. Those that fit worst, and more
of any language that was seen too little, then join the sample, until it shows nothing new.
"""

from collections.abc import Sequence

import numpy as np

from fastclust.features.descriptor import Arrays
from fastclust.features.text.words import by_script
from fastclust.piles.method import Labels, Settings
from fastclust.piles.texts.counts import recount
from fastclust.piles.texts.languages import Languages, Verdicts
from fastclust.piles.texts.pieces import find_pieces
from fastclust.piles.texts.sample import Sample, members
from fastclust.threads import map_threads, spans

WHOLE = 2000  # A pile of up to so many texts is its own sample. Comparing them takes their square.
DRAWN = 600  # From a larger one at first, and at most so many misfits of a script in each round.
ENOUGH = 24  # Texts of a group, for it to show whether it is two sister languages.
DOUBTFUL = 1.0  # The log odds below which a text is a misfit.
ROUNDS = 6
BATCH = 2000


class Census:
    """The script of each record, and what that script's languages say of it.

    A record's script is its index in `languages`, whose groups the labels number.
    """

    def __init__(self, records: Sequence[Arrays], settings: Settings) -> None:
        self.records, self.settings = records, settings
        self.languages: dict[str, Languages] = {}
        self.sampled: dict[str, Labels] = {}
        self.scripts = np.full(len(records), -1)
        self.verdicts = Verdicts(np.full(len(records), -1), *np.zeros((3, len(records))))

    def discover(self) -> None:
        """Find the languages, and place every record."""
        count, wanted = len(self.records), self.settings.n_clusters
        self._rng = np.random.default_rng(self.settings.random_state)
        size = count if count <= WHOLE else max(DRAWN, 2 * (wanted or 0))
        drawn = np.sort(self._rng.permutation(count)[:size])
        for turn in range(ROUNDS + 1 if count else 0):
            known = sum(map(len, self.languages.values()))
            self._learn(drawn)
            self.place()
            drawn = np.flatnonzero(self.verdicts.labels < 0)
            if turn == ROUNDS or (
                sum(map(len, self.languages.values())) <= known and not len(drawn)
            ):
                break
            if not len(drawn := self._next_draw()):
                break
        if wanted:
            for script, found in recount(self.languages, wanted).items():
                self._revise(script, found)
            self.place()

    def place(self) -> None:
        """Judge the records that have no label yet. One in an unknown script gets none."""
        waiting = np.flatnonzero(self.verdicts.labels < 0)
        for found in self.languages.values():
            found.models, found.kinship  # noqa: B018  Made once, and not by each thread.

        def place_batch(span: tuple[int, int]) -> None:
            batch = waiting[slice(*span)]
            for script, (at, texts) in by_script(self._read(batch)).items():
                if script in self.languages:
                    self._note(script, batch[at], Sample(texts, script))

        map_threads(place_batch, spans(len(waiting), BATCH), self.settings.n_jobs)

    def labels(self) -> Labels:
        """Return each record's group, numbered through all the scripts."""
        starts = np.cumsum([0, *map(len, self.languages.values())])
        return starts[self.scripts] + self.verdicts.labels

    def _learn(self, drawn: Labels) -> None:
        """Add some records to the samples of their scripts."""
        for script, (at, texts) in by_script(self._read(drawn)).items():
            sample = Sample(texts, script)
            labels = find_pieces(sample, self.settings)
            if known := self.languages.get(script):
                sample = Sample(known.sample.texts + texts, script)
                labels = np.concatenate([known.labels, len(known) + labels])
            self.sampled[script] = np.append(self.sampled.get(script, drawn[:0]), drawn[at])
            self._revise(script, Languages(sample, labels).settled())

    def _revise(self, script: str, found: Languages) -> None:
        """Take new languages for a script, and forget the labels that they put in doubt."""
        known, labels = self.languages.get(script), self.verdicts.labels
        self.languages[script] = found
        if known and known is not found:
            successors = np.array([_successor(found.labels[at]) for at in members(known.labels)])
            placed = (self.scripts == list(self.languages).index(script)) & (labels >= 0)
            labels[placed] = np.where(self._misfits()[placed], -1, successors[labels[placed]])
        self._note(script, self.sampled[script], found.sample)

    def _note(self, script: str, indices: Labels, texts: Sample) -> None:
        self.scripts[indices] = list(self.languages).index(script)
        for column, found in zip(self.verdicts, self.languages[script].judge(texts), strict=True):
            column[indices] = found

    def _misfits(self) -> Labels:
        return self.verdicts.evidence + self.verdicts.prior < DOUBTFUL

    def _next_draw(self) -> Labels:
        is_free = np.ones(len(self.records), bool)
        is_free[np.concatenate(list(self.sampled.values()))] = False
        labels, odds = self.verdicts.labels, self.verdicts.evidence + self.verdicts.prior
        drawn = [self._rng.permutation(np.flatnonzero(labels < 0))[:DRAWN]]
        for number, found in enumerate(self.languages.values()):
            free = np.flatnonzero(is_free & (self.scripts == number))
            worst = free[np.argsort(odds[free], kind="stable")[:DRAWN]]
            drawn.append(worst[odds[worst] < DOUBTFUL])
            for group in np.flatnonzero(found.sizes < ENOUGH):
                others = self._rng.permutation(free[labels[free] == group])
                drawn.append(others[: 2 * ENOUGH - found.sizes[group]])
        return np.unique(np.concatenate(drawn))

    def _read(self, indices: Labels) -> Sequence[Arrays]:
        """Return the records at sorted `indices`, by one slice if they are most of it."""
        start, stop = int(indices[0]), int(indices[-1]) + 1
        source = self.records
        if stop - start <= 2 * len(indices):
            source, indices = source[start:stop], indices - start
        return [source[index] for index in indices.tolist()]


def _successor(labels: Labels) -> int:
    """Return the label that all of a group's texts now have, or -1 if they differ."""
    return int(labels[0]) if (labels == labels[0]).all() else -1
