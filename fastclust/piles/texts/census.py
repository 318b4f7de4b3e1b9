"""The languages of a pile of any size, from samples that grow only where they must.

A sample's languages place all the other texts, a batch at a time. Those that fit worst, and more
of any language that was seen too little, then join the sample, until it shows nothing new.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fastclust.features.descriptor import Arrays
from fastclust.features.text.words import by_script
from fastclust.piles.method import Labels, Settings
from fastclust.piles.texts.counts import recount
from fastclust.piles.texts.languages import Languages, Verdicts
from fastclust.piles.texts.pieces import find_pieces
from fastclust.piles.texts.sample import Floats, Sample, members
from fastclust.threads import map_threads, spans

WHOLE = 2000  # A pile of up to so many texts is its own sample. Comparing them takes their square.
DRAWN = 600  # From a larger one at first, and at most so many misfits of a script in each round.
MISFIT = 0.0  # Log odds. More finds rare languages that are close to common ones, in more rounds.
# A group is filled up to so many words, which show whether it is two sister languages, if it has
# under half of them. But a sample is not filled beyond so many texts, which take memory.
ENOUGH_WORDS, MOST_TEXTS = 7000, 8000
CLEAR, CLEAR_LEAD = 2.0, 0.99  # A text that was placed on less is placed anew when groups change.
ROUNDS = 6
MOST_LANGUAGES = 600  # No more are sought beyond these, since each takes half a megabyte.
BATCH = 2000


class Census:
    """The script of each record, and what that script's languages say of it.

    A record's script is its index in `languages`, whose groups the labels number.
    """

    def __init__(self, records: Sequence[Arrays], settings: Settings) -> None:
        self.records, self.settings = records, settings
        self.languages: dict[str, Languages] = {}
        self.scripts = np.full(len(records), -1)
        self.verdicts = Verdicts(np.full(len(records), -1), *np.zeros((3, len(records))))
        self._sampled: dict[str, Labels] = {}
        self._rng = np.random.default_rng(settings.random_state)

    def discover(self) -> None:
        """Find the languages, and place every record."""
        count, wanted = len(self.records), self.settings.n_clusters
        size = count if count <= WHOLE else max(DRAWN, 2 * (wanted or 0))
        drawn, rounds = np.sort(self._rng.permutation(count)[:size]), 0
        while len(drawn):
            before, rounds = self._count(), rounds + 1
            self._learn(drawn)
            self.place()
            drawn = self._draw(np.flatnonzero(self.scripts < 0), DRAWN)
            if rounds < ROUNDS and before < self._count() < MOST_LANGUAGES:
                drawn = np.concatenate([drawn, *self._telling()])
        if wanted:
            for script, found in recount(self.languages, wanted).items():
                self._revise(script, found)
            self.place()

    def place(self) -> None:
        """Judge the records that have no label yet. One in an unknown script gets none."""
        waiting = np.flatnonzero(self.verdicts.labels < 0)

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
        """Add some records to the samples of their scripts. Those that fit no group form pieces."""
        drawn = np.unique(drawn)
        for script, (at, texts) in by_script(self._read(drawn)).items():
            added = drawn[at]
            if known := self.languages.get(script):
                labels = self.verdicts.labels[added]
                if len(misfits := np.flatnonzero(self._odds()[added] < MISFIT)):
                    strangers = Sample([texts[index] for index in misfits], script)
                    labels[misfits] = len(known) + find_pieces(strangers, self.settings)
                sample = Sample(known.sample.texts + texts, script)
                labels, added = np.r_[known.labels, labels], np.r_[self._sampled[script], added]
            else:
                sample = Sample(texts, script)
                labels = find_pieces(sample, self.settings)
            self._sampled[script] = added
            self._revise(script, Languages(sample, labels).settled())

    def _revise(self, script: str, found: Languages) -> None:
        """Take new languages for a script, and forget the labels that they put in doubt."""
        known, labels = self.languages.get(script), self.verdicts.labels
        self.languages[script] = found
        if known and known is not found:
            successors = np.array([_successor(found.labels[at]) for at in members(known.labels)])
            placed = self._in(script) & (labels >= 0)
            in_doubt = (self.verdicts.evidence < CLEAR) | (self.verdicts.lead < CLEAR_LEAD)
            labels[placed] = np.where(in_doubt[placed], -1, successors[labels[placed]])
        self._note(script, self._sampled[script], found.sample)

    def _note(self, script: str, indices: Labels, texts: Sample) -> None:
        self.scripts[indices] = list(self.languages).index(script)
        for column, found in zip(self.verdicts, self.languages[script].judge(texts), strict=True):
            column[indices] = found

    def _telling(self) -> list[Labels]:
        """Return the records that the samples would learn most from."""
        drawn, odds = [], self._odds()
        for script, found in self.languages.items():
            is_free = self._in(script)
            is_free[self._sampled[script]] = False
            misfits = np.flatnonzero(is_free & (odds < MISFIT))
            drawn.append(misfits[np.argsort(odds[misfits], kind="stable")[:DRAWN]])
            words = np.bincount(found.labels, found.sample.lengths)
            fitting = np.flatnonzero(is_free & (odds >= MISFIT))
            lacking = np.where(
                words < ENOUGH_WORDS / 2, (ENOUGH_WORDS / words - 1) * found.sizes, 0
            )
            lacking *= min(max(MOST_TEXTS - len(found.sample), 0) / (lacking.sum() + 1), 1)
            for group, others in enumerate(members(self.verdicts.labels[fitting])):
                drawn.append(self._draw(fitting[others], int(lacking[group])))
        return drawn

    def _count(self) -> int:
        return sum(map(len, self.languages.values()))

    def _odds(self) -> Floats:
        return self.verdicts.evidence + self.verdicts.prior

    def _in(self, script: str) -> NDArray[np.bool_]:
        return self.scripts == list(self.languages).index(script)

    def _draw(self, indices: Labels, most: int) -> Labels:
        return self._rng.choice(indices, min(most, len(indices)), replace=False)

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
