import numpy as np
import pytest

from fastclust import OSOM
from fastclust.features import indexing
from fastclust.osom.competition import Competition
from tests.osom.photos import photo


@pytest.fixture(autouse=True)
def small_index(monkeypatch):
    monkeypatch.setattr(indexing, "INDEXED", 12)
    monkeypatch.setattr(indexing, "AXES", 12)


def weights(rng, count, columns):
    """Rows that vary mostly along ten axes."""
    axes = np.random.default_rng(1).normal(size=(10, columns))
    return (
        (8 * rng.normal(size=(count, 10)) @ axes + rng.normal(0, 3, (count, columns)))
        .clip(-128, 127)
        .astype(np.int8)
    )


def exact(competition, rows, count):
    squares = ((competition.weights.astype(int) - rows[:, np.newaxis]) ** 2).sum(axis=2)
    return np.take(
        competition.names, np.argsort(squares, axis=1, kind="stable")[:, :count]
    ).tolist()


@pytest.mark.parametrize("columns", [25, 64, 101])
def test_a_shortlist_of_all_neurons_gives_the_exact_winners(rng, columns):
    competition, rows = Competition(), rng.integers(-128, 128, (50, columns), np.int8)
    competition.add(range(40), rows[:40])
    indexing.refresh_index(competition)
    assert competition.index
    assert competition.winners(rows, 9, center=False, n_jobs=2) == exact(competition, rows, 9)


def test_the_index_follows_births_lessons_and_removals(rng):
    competition, queries = Competition(), weights(rng, 40, 100)
    competition.add(range(1500), weights(rng, 1500, 100))
    indexing.refresh_index(competition)

    def recall():
        found = competition.winners(queries, 10, center=False, n_jobs=1)
        pairs = zip(found, exact(competition, queries, 10), strict=True)
        return np.mean([len({*a} & {*b}) for a, b in pairs]) / 10, [each[0] for each in found[:2]]

    assert recall()[0] > 0.95
    competition.add([1500], queries[:1])
    competition.move(7, queries[1])
    assert recall()[1] == [1500, 7]
    competition.remove(set(range(8, 500)))
    assert recall()[0] > 0.95
    assert recall()[1] == [1500, 7]


def test_a_saved_index_goes_on_as_the_unbroken_one(tmp_path):
    stream = [photo(scene, seed) for seed in range(2) for scene in range(16)]
    stream = [((x * 500).clip(-127, 127).astype(np.int8), *rest) for x, *rest in stream]
    whole = OSOM(2, batch_size=4).fit(stream)
    OSOM(2, batch_size=4).fit(stream[:20]).save(tmp_path / "model")
    resumed = OSOM.load(tmp_path / "model").partial_fit(stream[20:])
    assert [model._network.competition.index.fitted for model in (whole, resumed)] == [24, 24]
    np.testing.assert_array_equal(resumed.links_, whole.links_)
    assert len(whole.links_) > 12
