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

# The share of a language's runs that any run is granted. Less trusts rare runs, which tell close
# languages apart, but favors the larger group, which has seen more of them.
RARE_RUN = 1e-4
CHANCE_RUNS = 10  # Pairs of equal runs, granted to each group so that a few words expect something.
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
        groups = members(labels)
        batches = (groups[at : at + runs.LANES] for at in range(0, len(groups), runs.LANES))
        learned = [self.corpus.learn(batch, RARE_RUN) for batch in batches]
        tables, expected, left_out = zip(*learned, strict=True)
        totals = np.bincount(labels, self.corpus.n_runs)
        chance = CHANCE_RUNS / totals * np.log1p(1 / (RARE_RUN * totals))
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
        keys = self.ending_keys(np.arange(len(self)))
        _, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
        return counts[places]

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


def _scale_to_unit(rows: Rows) -> None:
    rows *= (np.einsum("ij,ij->i", rows, rows) + 1e-9)[:, np.newaxis] ** -0.5
