"""Make the languages of several scripts as many as were asked for."""

import numpy as np

from fastclust.piles.texts.kinship import Kinship
from fastclust.piles.texts.languages import Languages


def recount(scripts: dict[str, Languages], wanted: int) -> dict[str, Languages]:
    """Join the likeliest or cut the least likely to be one language, but keep the scripts apart.

    The samples must hold at least `wanted` texts.
    """
    scripts = dict(scripts)
    while (lacking := wanted - sum(map(len, scripts.values()))) > 0:
        cuts = {script: found.cuts() for script, found in scripts.items()}
        worst = sorted(
            (odds, script, at) for script in cuts for at, odds in enumerate(cuts[script][2])
        )[: (lacking + 1) // 2]
        for script, (halves, pairs, _) in cuts.items():
            chosen = [at for _, its, at in worst if its == script]
            scripts[script] = scripts[script].cut(halves, pairs[chosen])
    if lacking == 0:
        return scripts
    joiners = [_Joiner(found) for found in scripts.values()]
    for _ in range(min(-lacking, wanted - lacking - len(scripts))):
        max(joiners, key=_Joiner.best_odds).join_best()
    return {
        script: Languages(joiner.kinship.sample, joiner.kinship.labels)
        for script, joiner in zip(scripts, joiners, strict=True)
    }


class _Joiner:
    """Joins the groups of one script. The odds of a pair are bounds until it comes to the top."""

    def __init__(self, languages: Languages) -> None:
        self.kinship = Kinship(languages.sample, languages.labels)
        self.odds = self.kinship.all_odds()
        np.fill_diagonal(self.odds, -np.inf)
        self.is_exact = self.odds == -np.inf

    def best_odds(self) -> float:
        while not self.is_exact[pair := self._best()]:
            self.odds[pair] = self.odds[pair[::-1]] = self.kinship.odds(*pair)
            self.is_exact[pair] = self.is_exact[pair[::-1]] = True
        return float(self.odds[pair])

    def join_best(self) -> None:
        kept, gone = self._best()
        self.kinship.join(kept, gone)
        self.odds[gone] = self.odds[:, gone] = -np.inf
        for other in np.flatnonzero(self.odds[kept] > -np.inf).tolist():
            odds = self.kinship.odds(kept, other, least=np.inf)
            self.odds[kept, other] = self.odds[other, kept] = odds
        self.is_exact[kept] = self.is_exact[:, kept] = self.odds[kept] == -np.inf
        self.is_exact[gone] = self.is_exact[:, gone] = True

    def _best(self) -> tuple[int, int]:
        return divmod(int(self.odds.argmax()), len(self.odds))
