"""Make the languages of several scripts as many as were asked for."""

from typing import Any

import numpy as np

from fastclust.piles.texts.kinship import Kinship
from fastclust.piles.texts.languages import Languages
from fastclust.piles.texts.sample import Floats


def recount(scripts: dict[str, Languages], wanted: int) -> dict[str, Languages]:
    """Cut or join groups until there are `wanted`, or one for each script.

    The samples must hold at least `wanted` texts.
    """
    while (lacking := wanted - sum(map(len, scripts.values()))) > 0:
        scripts = _cut(scripts, (lacking + 1) // 2)
    if lacking == 0:
        return scripts
    joiners = {script: _Joiner(found) for script, found in scripts.items()}
    for _ in range(min(-lacking, wanted - lacking - len(scripts))):
        min(joiners.values(), key=_Joiner.least_cost).join_cheapest()
    return {script: joiner.languages() for script, joiner in joiners.items()}


def _cut(scripts: dict[str, Languages], count: int) -> dict[str, Languages]:
    """Make the `count` cuts whose halves are least likely to be one language."""
    cuts = {script: found.cuts() for script, found in scripts.items()}
    offers = ((odds, script, at) for script in cuts for at, odds in enumerate(cuts[script][2]))
    chosen = sorted(offers)[:count]
    return {
        script: scripts[script].cut(halves, pairs[[at for _, its, at in chosen if its == script]])
        for script, (halves, pairs, _) in cuts.items()
    }


class _Joiner:
    """Joins the groups of one script. A pair's spelling is compared only when its turn comes."""

    def __init__(self, languages: Languages) -> None:
        self.kinship = Kinship(languages.sample, languages.labels)
        groups, self.sizes = np.arange(len(languages)), languages.sizes.copy()
        self.costs = self._costs(groups[:, np.newaxis], groups, self.kinship.all_odds())
        np.fill_diagonal(self.costs, np.inf)
        self.is_exact = np.zeros(self.costs.shape, bool)

    def least_cost(self) -> float:
        while self.costs[pair := self._cheapest()] < np.inf and not self.is_exact[pair]:
            self.costs[pair] = self.costs[pair[::-1]] = self._costs(*pair, self.kinship.odds(*pair))
            self.is_exact[pair] = self.is_exact[pair[::-1]] = True
        return float(self.costs[pair])

    def join_cheapest(self) -> None:
        kept, gone = self._cheapest()
        self.kinship.join(kept, gone)
        self.sizes[kept] += self.sizes[gone]
        self.costs[gone] = self.costs[:, gone] = np.inf
        others = np.flatnonzero(self.costs[kept] < np.inf)
        odds = [self.kinship.odds(kept, other, least=np.inf) for other in others.tolist()]
        self.costs[kept, others] = self.costs[others, kept] = self._costs(kept, others, odds)
        self.is_exact[kept] = self.is_exact[:, kept] = False

    def languages(self) -> Languages:
        return Languages(self.kinship.sample, self.kinship.labels)

    def _costs(self, first: Any, second: Any, odds: Any) -> Floats:
        """Weigh the surprise at a pair's being one language by the texts that it may misplace."""
        return np.logaddexp(0, np.negative(odds)) / (1 / self.sizes[first] + 1 / self.sizes[second])

    def _cheapest(self) -> tuple[int, int]:
        return divmod(int(self.costs.argmin()), len(self.costs))
