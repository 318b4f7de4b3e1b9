"""The odds that two groups of texts are one language, on a scale that no pile changes.

Distance alone cannot tell: news and law in Russian lie farther apart than Serbian and Croatian.
But a topic changes the stems of words, and another language changes how they end. So a group's
*affinity* to another is how well the other predicts its endings, over how well the other predicts
its own. That is about 1 within a language, however many texts there are and however short.

Sister languages may share their endings too. They spell the same words differently in a regular
way, as in *mesto* and *mjesto*, *dete* and *dijete*, which genres do not.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastclust._ext import spelling
from fastclust.features.text.scripts import shortest_run
from fastclust.piles.method import Labels
from fastclust.piles.texts.sample import ENDINGS, Floats, Rows, Sample

RARE_ENDING = 2e-3  # The share that any ending is granted. Less trusts rare ones, and the topic.
# The affinities at even odds, of two groups and of one text to a group. Higher ones part close
# languages, and then genres.
SAME_GROUPS, SAME_TEXT = 0.89, 0.75
# A narrow genre fits a broad one but not the reverse, so the better direction gets this weight.
ONE_WAY = 0.55
# An affinity from n words is uncertain by these over the root of n, but never by less than from
# `GENRE_WORDS`, since genres do differ.
NOISE, TEXT_NOISE, GENRE_WORDS = 0.85, 0.4, 700
# The power of the ratio of two groups' sizes that multiplies their odds. More keeps a large group's
# odd members in it, and also a lone text in a close language.
PRIOR = 0.5
# Texts were put in groups by these very words, which lowers the affinity of any two groups by about
# this over the words in a text of each. More joins close languages where texts are short.
CHOICE = 1.0
# Pairs of equal endings that each group is granted, so that a few words expect something; and how
# many more in choosing the better direction, which would else be the luckier one.
CHANCE_PAIRS, WARY_PAIRS = 2, 4
# In standard deviations, how much more often one group has a spelling where the other has a second
# than the reverse. Genres reach 2.5; Serbian and Croatian about 4.5 with twenty texts each.
REGULAR = 3.0
FEWEST_WORDS = 800  # Of each group. Fewer show no change often enough.
MOST_WORDS = 3000  # Of those that only one group uses. More let chance reach `REGULAR`.
ODDS_PER_DEVIATION = 3.0


class Kinship:
    """The endings of each group of a sample. Odds are logarithms."""

    def __init__(self, sample: Sample, labels: Labels) -> None:
        self.sample, self.labels = sample, labels.copy()
        self.novelty = sample.means(sample.weights)
        self.sizes = np.bincount(labels, self.novelty).clip(1)
        self.totals = np.bincount(labels, self.novelty * sample.lengths).clip(1)
        self.counts = np.zeros((len(self.sizes), ENDINGS), np.float32)
        np.add.at(self.counts.ravel(), sample.ending_keys(labels), sample.weights)
        self.scores, self.expected = np.zeros_like(self.counts), np.empty(len(self.sizes))
        for group in range(len(self.sizes)):
            self._model(group)

    def _model(self, group: int) -> None:
        used, total = np.flatnonzero(self.counts[group] > 0), self.totals[group]
        counts = self.counts[group, used]
        self.scores[group, used] = _score(counts, total)
        self.expected[group] = counts @ _score((counts - 1).clip(0), total) / total + _chance(total)

    def join(self, group: int, other: int) -> None:
        """Add `other` to `group`."""
        self.labels[self.labels == other] = group
        for sums in (self.counts, self.totals, self.sizes):
            sums[group] += sums[other]
        self._model(group)

    def all_odds(self) -> Floats:
        """Return the odds of each pair of groups, by their endings alone."""
        there, groups = self.counts @ self.scores.T, np.arange(len(self.sizes))
        return self._odds(groups[:, np.newaxis], groups, there, there.T)

    def odds(self, first: int, second: int, least: float = -np.inf) -> float:
        """Return the odds of two groups, or any below `least` if they are below it."""
        there, back = (
            self.counts[a] @ self.scores[b] for a, b in [(first, second), (second, first)]
        )
        odds = float(self._odds(first, second, there, back))
        if odds < least:
            return odds
        beyond = regularity(self.sample, self.labels == first, self.labels == second) - REGULAR
        return odds if beyond < 0 else min(odds, -ODDS_PER_DEVIATION * (1 + beyond))

    def _odds(self, first: Any, second: Any, there: Any, back: Any) -> Floats:
        there, back = there / self.totals[first], back / self.totals[second]
        both = (there + back) / (self.expected[first] + self.expected[second])
        wary = self.expected + _chance(self.totals, WARY_PAIRS)
        better = np.maximum(there / wary[second], back / wary[first])
        brevity = self.sizes[first] / self.totals[first] + self.sizes[second] / self.totals[second]
        return _weigh(
            (1 - ONE_WAY) * both + ONE_WAY * better - SAME_GROUPS + CHOICE * brevity,
            np.minimum(self.totals[first], self.totals[second]),
        ) + PRIOR * abs(np.log(self.sizes[first] / self.sizes[second]))

    def evidence(self, texts: Sample, labels: Labels, by_runs: Floats) -> Floats:
        """Return the odds, by its words alone, that each text is in the language of its label.

        One text has few endings, so its affinity `by_runs` counts as much. The texts of the
        sample itself must have their own labels.
        """
        counts, totals = self.counts.take(texts.ending_keys(labels)), self.totals[labels]
        if texts is self.sample:  # No text may vouch for itself.
            counts = (counts - texts.repeats * texts.weights).clip(0)
            totals = (totals - self.novelty * texts.lengths).clip(1)
        scores = _score(counts, totals.astype(np.float32).repeat(texts.lengths))
        affinities = (texts.means(scores) / self.expected[labels] + by_runs) / 2
        return _weigh(affinities - SAME_TEXT, texts.lengths, TEXT_NOISE)

    def prior(self, labels: Labels) -> Floats:
        """Return the odds that any text is in the language of each label."""
        return PRIOR * np.log(self.sizes[labels])


def pair_odds(sample: Sample, others: Labels) -> Floats:
    """Return the odds that each text is in the language of each in its row of `others`."""
    texts, lengths = np.arange(len(sample)), sample.lengths
    totals = lengths.astype(np.float32).repeat(lengths)
    scores = np.zeros(len(sample) * ENDINGS, np.float32)
    scores[sample.ending_keys(texts)] = _score(sample.repeats, totals)
    expected = sample.means(_score(sample.repeats - 1, totals)) + _chance(lengths)
    there = np.array([sample.means(scores.take(sample.ending_keys(each))) for each in others.T])
    affinities = 2 * there / (expected + expected[others.T])
    return _weigh(affinities - SAME_GROUPS, np.minimum(lengths, lengths[others.T])).T


def regularity(sample: Sample, first: NDArray[np.bool_], second: NDArray[np.bool_]) -> float:
    """Score the most one-sided change of spelling between the words of two sets of texts.

    First and last letters are left alone, since inflection changes those within any language.
    """
    words = [sample.words[texts.repeat(sample.lengths)] for texts in (first, second)]
    if shortest_run(sample.script) < 3 or min(map(len, words)) < FEWEST_WORDS:
        return 0.0
    uses = [np.bincount(used, minlength=len(sample.places)) for used in words]
    vocabularies = []
    for ours, theirs in (uses, uses[::-1]):
        own = np.flatnonzero((ours > 0) & (theirs == 0))
        vocabularies.append(sample.places[own[np.argsort(-ours[own], kind="stable")[:MOST_WORDS]]])
    found = spelling.changes(sample.corpus.joined, *vocabularies)
    found.sort()
    changes, counts = np.unique(found, return_counts=True)
    reverses = changes << 32 | changes >> 32
    back = found.searchsorted(reverses, "right") - found.searchsorted(reverses)
    return float(((counts - back) / np.sqrt(counts + back)).max(initial=0))


def _score(counts: Any, total: Any) -> Rows:
    return np.log(1 + counts / (RARE_ENDING * total), dtype=np.float32)


def _chance(total: Any, pairs: int = CHANCE_PAIRS) -> Floats:
    return pairs * _score(1, total) / total


def _weigh(lead: Any, words: Any, noise: float = NOISE) -> Floats:
    return lead / (noise * np.sqrt(1 / words + 1 / GENRE_WORDS))
