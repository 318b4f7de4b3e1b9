import numpy as np
import pytest

from fastclust import score


def test_a_worked_example():
    # Groups: {a, a, b}, {b, b, distractor}, a alone, a distractor alone.
    scores = score(["a", "a", "b", "b", "b", "", "a", None], [0, 0, 0, 1, 1, 1, -1, -1])
    assert scores.precision == pytest.approx((4 * 2 / 3 + 1 / 3 + 1) / 6)
    assert scores.recall == pytest.approx((4 * 2 / 3 + 2 * 1 / 3) / 6)
    assert scores.accuracy_rate == pytest.approx(2 / 3)
    assert scores.loss_rate == pytest.approx(1 / 3)
    assert scores.distractors_alone == 0.5


def test_b_cubed_follows_its_definition(rng):
    truth, clusters = rng.integers(5, size=60), rng.integers(7, size=60)
    same_label, same_group = truth[:, None] == truth, clusters[:, None] == clusters
    both = (same_label & same_group).sum(axis=1)
    scores = score(truth.tolist(), clusters)
    assert scores.precision == pytest.approx(np.mean(both / same_group.sum(axis=1)))
    assert scores.recall == pytest.approx(np.mean(both / same_label.sum(axis=1)))


def test_a_perfect_grouping():
    assert score(list("aabb"), [5, 5, 2, 2]) == (1, 1, 1, 1, 1, 1, 0, None)


def test_a_part_is_scored_among_the_rest():
    assert score(list("aabb"), [0, 0, 0, 0], over=[1, 1, 0, 0]).precision == 0.5


def test_nothing_to_score():
    with pytest.raises(ValueError, match="no item has a label"):
        score(["", ""], [0, 0])


def test_nan_marks_a_distractor():
    expected = score(["a", "a", "", ""], [0, 0, 1, 1])
    assert score(["a", "a", np.nan, np.nan], [0, 0, 1, 1]) == expected
    assert score(np.array([7, 7, np.nan, np.nan]), [0, 0, 1, 1]) == expected


@pytest.mark.parametrize(
    ("clusters", "over", "message"),
    [
        (["x", "x", "y"], None, "real numbers"),
        ([0, 0, np.nan], None, "NaN"),
        ([0, 0, 1], [0, 1, 2], "True or False"),
        ([0, 0, 1], [True], "True or False"),
    ],
)
def test_what_would_be_misread_is_refused(clusters, over, message):
    with pytest.raises(ValueError, match=message):
        score("aab", clusters, over=over)
