"""Some texts of one script, and naive Bayes models of the runs of letters in groups of them."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastclust._ext import runs
from fastclust.features.text.ngrams import index_words
from fastclust.features.text.scripts import shortest_run
from fastclust.piles.method import Labels

Floats = NDArray[np.float64]
Rows = NDArray[np.float32]

# Any run is granted one use in a group of the usual size, as a share within this range. Less trusts
# rare runs, which tell close languages apart, but favors the larger group, which has seen more.
RARE_RUNS = 2.5e-5, 1e-4
CHANCE_RUNS = 10  # Pairs of equal runs, granted to each group so that a few words expect something.
PHRASE = 3  # Words in a row that seldom recur unless they were copied.
# Each of n copies weighs n to minus this power. At 0, a form letter or a quotation passes for a
# language of its own. At 1, the names filled into form letters outweigh their language.
DISCOUNT = 0.65
ENDINGS = 2**13  # The columns that endings are hashed to.
# Those of a profile. Fewer are compared sooner, and blur close languages.
PROFILE_RUN_BITS, PROFILE_ENDINGS = 11, 2**10


class Models(NamedTuple):
    """A model of each group of a sample."""

    tables: list[Rows]
    expected: Floats
    """Each group's mean score for one of its own runs."""
    left_out: Floats
    """The score of each text of the sample by the other texts of its group."""


class Sample:
    """Texts of one script, each as the words that `main_words` gives.

    `words` numbers the words of one text after another, `endings` hashes the last three letters
    of each, and `lengths` says how many each text has.
    """

    def __init__(self, texts: list[bytes], script: str) -> None:
        self.texts, self.script = texts, script
        self.corpus = index_words(texts, script)
        # In an alphabet, a letter by itself is as often a symbol or an initial as a word.
        self.words, self.lengths = self.corpus.list_words(2 if shortest_run(script) == 3 else 1)
        self.places, endings = self.corpus.vocabulary()
        self.endings = (endings // (runs.COLUMNS // ENDINGS)).take(self.words)

    def __len__(self) -> int:
        return len(self.texts)

    def learn(self, labels: Labels) -> Models:
        """Model each group."""
        groups, totals = members(labels), np.bincount(labels, self.corpus.n_runs)
        rare = float(np.clip(1 / np.median(totals), *RARE_RUNS))
        batches = (groups[at : at + runs.LANES] for at in range(0, len(groups), runs.LANES))
        learned = [self.corpus.learn(batch, rare) for batch in batches]
        tables, expected, left_out = zip(*learned, strict=True)
        chance = CHANCE_RUNS / totals * np.log1p(1 / (rare * totals))
        return Models(list(tables), np.concatenate(expected) + chance, np.sum(left_out, axis=0))

    def score(self, models: Models, own: Labels | None = None) -> Rows:
        """Return each text's log likelihood by each model, up to a constant for the text.

        Give the `own` labels of texts that the models were learned from, to leave each out.
        """
        scores = np.hstack([self.corpus.score(table) for table in models.tables])
        if own is not None:
            scores[np.arange(len(self)), own] = models.left_out
        return scores[:, : len(models.expected)]

    def ending_keys(self, labels: Labels) -> Labels:
        """Return for each word its place in a flat table of groups by endings."""
        return (labels * ENDINGS).repeat(self.lengths) + self.endings

    def means(self, values: Rows) -> Floats:
        """Return each text's mean of `values`, which has one for each word."""
        return np.add.reduceat(values, self.lengths.cumsum() - self.lengths) / self.lengths

    @cached_property
    def repeats(self) -> Labels:
        """For each word, how many of its text's have the same ending."""
        return _multiplicities(self.ending_keys(np.arange(len(self))))

    @cached_property
    def weights(self) -> Rows:
        """For each word, how much it counts, which is less the more copies its phrase has."""
        keys, copies = np.zeros(len(self.words), np.intp), np.ones(len(self.words), np.float32)
        for shift in range(PHRASE):
            keys = keys * len(self.places) + np.roll(self.words, -shift)
        starting = _multiplicities(keys) if len(keys) > PHRASE else copies
        for shift in range(PHRASE):
            np.maximum(copies, np.roll(starting, shift), out=copies)
        return copies**-DISCOUNT

    @cached_property
    def profiles(self) -> Rows:
        """A row for each text. Their products tell how much more alike two are than most.

        Runs tell close languages apart, and endings keep a text from its own translation.
        """
        keys = self.ending_keys(np.arange(len(self))) // (ENDINGS // PROFILE_ENDINGS)
        endings = np.zeros((len(self), PROFILE_ENDINGS), np.float32)
        np.add.at(endings.ravel(), keys, np.float32(1))
        roots = self.corpus.count(PROFILE_RUN_BITS)
        halves = np.sqrt(roots, out=roots), endings
        for half in halves:
            _scale_to_unit(half)
            half -= half.mean(axis=0)
            _scale_to_unit(half)
        return np.hstack(halves)


def members(labels: Labels) -> list[Labels]:
    """Return the indices that have each label, in order."""
    return np.split(np.argsort(labels, kind="stable"), np.bincount(labels).cumsum()[:-1])


def renumbered(labels: Labels) -> Labels:
    """Close the gaps in `labels`."""
    return np.unique(labels, return_inverse=True)[1]


def _multiplicities(keys: Labels) -> Labels:
    _, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return counts[places]


def _scale_to_unit(rows: Rows) -> None:
    rows *= (np.einsum("ij,ij->i", rows, rows) + 1e-9)[:, np.newaxis] ** -0.5
