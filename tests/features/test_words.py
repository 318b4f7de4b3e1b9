"""The compiled loops over words, against their twins."""

from collections import Counter

import numpy as np
import pytest

from fastclust._ext import runs, spelling, words
from tests.twins import words as twin

PAUSES = np.array([3, 3, 3, 3, 9], np.int32)
RARE = 1e-3


def random_texts(rng, count=20, letters="abжд東𐌰", longest=40):
    lexicon = ["".join(rng.choice(list(letters), size)) for size in rng.geometric(0.3, 60)]
    lexicon.append(letters[0] * longest)
    return [" ".join(rng.choice(lexicon, rng.integers(1, 80))) + " " for _ in range(count)]


def index(texts, shortest):
    return runs.Corpus([text.encode() for text in texts], shortest, PAUSES)


def classify(character):
    special = {" ": (" ", 0, 0), "-": ("", 0, 0), "\u0301": ("\u0301", 0, 0)}
    letter = character.lower(), 1 + (character > "z"), 1 + (character > "я")
    return *special.get(character, letter), character == "\u0301"


@pytest.mark.parametrize("letters", ["aB -", "aaBжЖ  -\u0301", "aB東𐌰  \u0301"])
def test_splitting(instruction_set, rng, letters):
    alphabet = words.Alphabet(classify)
    for size in range(60):
        text = "".join(rng.choice(list(letters), size))
        wanted, names = [{1}, {2}, {1, 2}][size % 3], size % 4 == 0
        marks = bytes(script in wanted for script in range(words.SCRIPTS))
        kept, weights = twin.split(text, classify, wanted, names)
        assert alphabet.weigh(text) == (weights, "\u0301" in text)
        assert alphabet.split(text, marks, names) == kept


@pytest.mark.parametrize("shortest", [1, 2, 3])
def test_listing_words_and_runs(instruction_set, rng, shortest):
    texts = random_texts(rng)
    corpus = index(texts, shortest)
    (numbers, lengths), (places, _) = corpus.list_words(1), corpus.vocabulary()
    spelled = [corpus.joined[place:].decode().split()[0] for place in places]
    listed = [spelled[number][: 1 if shortest == 1 else None] for number in numbers]
    counted = [twin.counted_words(text, shortest, PAUSES) for text in texts]
    assert listed == [word for each in counted for word in each]
    assert lengths.tolist() == list(map(len, counted))

    wanted = [[run for word in each for run in twin.runs_of(word, shortest)] for each in counted]
    assert corpus.n_runs.tolist() == list(map(len, wanted))
    # Columns are hashes, so compare what does not depend on them. A few runs may collide.
    distinct = sorted({run for each in wanted for run in each})
    exact, hashed = (
        np.array([[each.count(run) for run in distinct] for each in wanted]),
        corpus.count(16),
    )
    assert abs(hashed @ hashed.T - exact @ exact.T).sum() <= 0.01 * (exact @ exact.T).sum()


def test_an_ending_is_the_last_three_letters():
    corpus = index(["nation motion notion nations on i "], 3)
    endings = corpus.vocabulary()[1]
    assert np.unique(endings, return_counts=True)[1].max() == 3 == len(set(endings)) - 1
    assert corpus.list_words(2)[1].tolist() == [5]


def test_learning_and_scoring(instruction_set, rng):
    corpus = index(random_texts(rng), 3)
    counts, groups = corpus.count(16).astype(float), np.split(rng.permutation(20), [1, 8])
    table, expected, left_out = corpus.learn(groups, RARE)
    scores = corpus.score(table)
    for lane, members in enumerate(groups):
        model = counts[members].sum(axis=0)
        np.testing.assert_allclose(scores[:, lane], twin.score(counts, model, RARE), rtol=1e-4)
        assert expected[lane] == pytest.approx(twin.expected(model, RARE), rel=1e-4)
        others = [twin.score(counts[at], model - counts[at], RARE) for at in members]
        np.testing.assert_allclose(left_out[members], others, rtol=1e-6)


def test_changes_of_spelling(instruction_set, rng):
    lexicon = sorted({"".join(rng.choice(list("aeж"), size)) for size in rng.integers(2, 8, 150)})
    corpus = index([" ".join(lexicon) + " "], 3)
    places = corpus.vocabulary()[0]
    found = spelling.changes(corpus.joined, places[::2].copy(), places[1::2].copy())
    found, wanted = Counter(found.tolist()), twin.changes(lexicon[::2], lexicon[1::2])
    assert len(wanted) > 10
    assert sorted((n, found[c >> 32 | c % 2**32 << 32]) for c, n in found.items()) == sorted(
        (count, wanted[change[::-1]]) for change, count in wanted.items()
    )
