"""From the pieces of a sample to its languages, and from those to the language of any text."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from fastclust.piles.method import Labels
from fastclust.piles.texts.kinship import Kinship
from fastclust.piles.texts.pieces import halve
from fastclust.piles.texts.sample import Floats, Models, Rows, Sample, renumbered

RESTLESS = 0.03  # While a larger share of the texts moves, groups are too mixed to be judged.
MOST_PASSES = 40
IDLE_PASSES = 3  # Without a join. Some texts swap groups for ever.
# A cut is chosen to be the worst for its group, so the odds against the halves must be this long.
CUT_ODDS = -1.0
AXES = 2  # Across which each group is cut on trial. The first may be one of genre.
# Runs overlap and words go together, so a text of n runs holds as much evidence as this times the
# root of n would, were they independent.
INDEPENDENT_RUNS = 2.0
# Odds of being in the right group, over those of being in its language rather than any other.
SURE = 1.5


class Verdicts(NamedTuple):
    """What the languages of a sample say of some texts."""

    labels: Labels
    lead: Floats
    """The chance that the label is the right one, if any is."""
    evidence: Floats
    """The log odds that the text is in that language, by its words alone."""
    prior: Floats


class Languages:
    """The groups of a sample."""

    def __init__(self, sample: Sample, labels: Labels) -> None:
        self.sample, self.labels = sample, renumbered(labels)
        self.sizes = np.bincount(self.labels)

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def models(self) -> Models:
        """Each group's model of runs."""
        return self.sample.learn(self.labels)

    @cached_property
    def kinship(self) -> Kinship:
        """Each group's endings."""
        return Kinship(self.sample, self.labels)

    @cached_property
    def scores(self) -> Rows:
        """Each model's score for each text of the sample."""
        return self.sample.score(self.models, self.labels)

    def judge(self, texts: Sample) -> Verdicts:
        """Find the likeliest group of each text. Those of the sample itself keep theirs."""
        is_own = texts is self.sample
        scores = self.scores if is_own else texts.score(self.models)
        labels = self.labels if is_own else scores.argmax(axis=1)
        weights = np.minimum(INDEPENDENT_RUNS / np.sqrt(texts.corpus.n_runs), 1)[:, np.newaxis]
        chances = np.exp((scores - scores.max(axis=1, keepdims=True)) * weights)
        lead = chances[np.arange(len(texts)), labels] / chances.sum(axis=1)
        by_runs = scores[np.arange(len(texts)), labels] / texts.corpus.n_runs
        evidence = self.kinship.evidence(texts, labels, by_runs / self.models.expected[labels])
        if is_own and (is_alone := self.sizes[labels] == 1).any():
            odds = self.kinship.all_odds()
            np.fill_diagonal(odds, -np.inf)
            lead[is_alone], evidence[is_alone] = 1, -odds.max(axis=1)[labels[is_alone]] - SURE
        return Verdicts(labels, lead, evidence, self.kinship.prior(labels))

    def settled(self) -> "Languages":
        """Join the groups that are one language, and part those that are not."""
        found = self._joined()
        for rank in range(AXES):
            halves, pairs, odds = found.cuts(rank)
            if (odds < CUT_ODDS).any():
                found = found.cut(halves, pairs[odds < CUT_ODDS])._joined()
        verdicts = found.judge(self.sample)
        strays = (verdicts.evidence + verdicts.prior < 0) & (found.sizes[found.labels] > 1)
        if strays.any():
            alone = np.where(strays, len(found) + np.arange(len(strays)), found.labels)
            found = Languages(self.sample, alone)._joined()
        return found

    def cuts(self, rank: int = 0) -> tuple[Labels, Labels, Floats]:
        """Return what `halve` does, and the odds that each pair of halves is one language."""
        halves, pairs = halve(self.sample, self.labels, rank)
        kinship = Kinship(self.sample, halves)
        return halves, pairs, np.array([kinship.odds(*pair) for pair in pairs])

    def cut(self, halves: Labels, pairs: Labels) -> "Languages":
        """Part some `pairs` of halves."""
        return Languages(self.sample, np.where(np.isin(halves, pairs), halves, self.labels))

    def _joined(self) -> "Languages":
        """In turn, move each text to the group that predicts it best, and join the closest."""
        found, has_rested, idle = self, False, 0
        for _ in range(MOST_PASSES):
            if len(found) == 1:
                break
            is_alone = found.sizes[found.labels] == 1
            moved = np.where(is_alone, found.labels, found.scores.argmax(axis=1))
            has_rested = not has_rested and np.mean(moved != found.labels) > RESTLESS
            into = np.arange(len(found)) if has_rested else found._join_some()
            idle = idle + 1 if len(set(into)) == len(found) else 0
            if (into[moved] == found.labels).all():
                break
            found = Languages(self.sample, into[moved])
            if idle == IDLE_PASSES:
                break
        return found

    def _join_some(self) -> Labels:
        """Join up to half of the groups to others of their language; return where each went.

        Those join first that lose the least likelihood by it, as in Ward's method. So the pieces
        of one language meet before they meet its sister, and are then enough to tell the two apart.
        """
        kinship, into = Kinship(self.sample, self.labels), np.arange(len(self))
        runs = np.bincount(self.labels, self.sample.corpus.n_runs)
        means = np.zeros((len(self), len(self)))
        np.add.at(means, self.labels, self.scores / runs[self.labels, np.newaxis])
        losses = 1 - (means + means.T) / np.add.outer(self.models.expected, self.models.expected)
        is_open = (kinship.all_odds() >= 0) & (into != into[:, np.newaxis])
        costs = np.where(is_open, losses / np.sqrt(np.add.outer(1 / runs, 1 / runs)), np.inf)
        joins = 0
        while joins < len(self) / 2 and costs.min() < np.inf:
            pair = kept, gone = divmod(int(costs.argmin()), len(self))
            if kinship.odds(kept, gone, least=0) < 0:
                costs[pair] = costs[gone, kept] = np.inf
                continue
            kinship.join(kept, gone)
            into[into == gone], joins = kept, joins + 1
            losses[kept] = losses[:, kept] = np.average(losses[pair,], 0, runs[pair,])
            runs[kept] += runs[gone]
            is_near = (costs[pair,] < np.inf).any(axis=0)
            joined = np.where(is_near, losses[kept] / np.sqrt(1 / runs + 1 / runs[kept]), np.inf)
            costs[kept] = costs[:, kept] = joined
            costs[gone] = costs[:, gone] = costs[kept, kept] = np.inf
        return into


def confidence(verdicts: Verdicts) -> Floats:
    """Return the chance that each text is in the right group."""
    return verdicts.lead * (0.5 + 0.5 * np.tanh((verdicts.evidence + verdicts.prior + SURE) / 2))
