import pytest

from fastclust.features.text.letters import count_runs, keep_letters
from tests.twins import letters as twin

pytestmark = pytest.mark.usefixtures("instruction_set")


def test_words_are_those_of_the_twin(rng):
    characters = [*"abЖ字ि𐌰  \n1.\u00ad\u200d", "\0", "\ud800"]
    for length in [0, 1, 2, 3, 50] * 20:
        text = "".join(characters[at] for at in rng.integers(len(characters), size=length))
        assert keep_letters(text) == twin.keep_letters(text)


@pytest.mark.parametrize("passage", [1, 7, 300])
def test_runs_are_those_of_the_twin(rng, passage):
    text = keep_letters("".join(rng.choice([*"abж𐌰 "], 4000)))
    counts, total = count_runs(text, passage, 20)  # With so many columns, no two runs share one.
    assert sorted(counts[counts > 0]) == sorted(twin.count_runs(text, passage).values())
    assert total == counts.sum()
