from itertools import combinations

import numpy as np
import pytest

from fastclust.piles.pictures.affinity import MOST_OVER_RELIABILITY, SMALL, Panel, join
from fastclust.piles.pictures.placing import FEWEST_ON_PANEL, PANEL, representatives


def noisy_kinds(rng, sizes, noise):
    """Return the likeness of noisy views of some unrelated things, and the thing in each."""
    kinds = np.repeat(np.arange(len(sizes)), sizes)
    rows = rng.normal(size=(len(sizes), 400))[kinds] + noise * rng.normal(size=(len(kinds), 400))
    return np.corrcoef(rows), kinds


def slow_join(likeness, reliability, favor, least, small_favor):
    def within(members):
        pairs = [likeness[a, b] for a in members for b in members if a != b]
        usual = reliability[members].mean()
        return min(np.mean([*pairs, usual]), MOST_OVER_RELIABILITY * usual)

    def closeness(pair):
        between = np.ix_(*pair)
        scale = np.sqrt(within(pair[0]) * within(pair[1]))
        bonus = max(favor[between].mean(), small_favor * (min(map(len, pair)) < SMALL))
        return likeness[between].mean() / scale + bonus

    sets = [[index] for index in range(len(likeness))]
    while len(sets) > 1 and closeness(best := max(combinations(sets, 2), key=closeness)) >= least:
        sets = [members for members in sets if members not in best] + [best[0] + best[1]]
    return sorted(map(sorted, sets))


@pytest.mark.parametrize("least", [0.5, 0.8, 0.9, 2])
def test_joining_equals_the_slow_twin(rng, least):
    rows, sides = rng.random((16, 5)) ** 3, rng.integers(2, size=16)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    given = rows @ rows.T, rng.uniform(0.7, 1, 16), 0.1 * (sides == sides[:, np.newaxis]), least
    labels = join(*given, 0.04).labels
    assert sorted(np.flatnonzero(labels == at).tolist() for at in set(labels)) == slow_join(
        *given, 0.04
    )


@pytest.mark.parametrize("noise", [0.2, 1.5])
def test_affinity_does_not_depend_on_noise(rng, noise):
    likeness, kinds = noisy_kinds(rng, [12, 12, 1], noise)
    reliability = np.full(len(kinds), 1 / (1 + noise**2))
    np.testing.assert_array_equal(join(likeness, reliability, 0 * likeness, 0.6).labels, kinds)
    fit = Panel(likeness, reliability, kinds).own_fit()
    np.testing.assert_allclose(fit.own[:-1], 1, atol=0.3)
    assert np.isnan(fit.own[-1])
    assert fit.rival.max() < 0.4


def test_small_groups_are_on_the_panel_whole():
    labels = np.repeat([0, 1, 2], [5000, 20, 1])
    assert np.bincount(labels[representatives(labels, 0)]).tolist() == [PANEL - 21, 20, 1]
    many = np.arange(5000) % 200
    assert set(np.bincount(many[representatives(many, 0)])) == {FEWEST_ON_PANEL}
