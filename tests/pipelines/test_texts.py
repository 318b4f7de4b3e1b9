"""Grouping texts, through `cluster_texts` and in invented languages."""

from functools import cache

import numpy as np
import pytest

from fastclust import cluster_texts
from fastclust.errors import UsageError
from fastclust.features.text import WORDS
from fastclust.piles import texts
from fastclust.piles.method import Settings
from fastclust.piles.texts import census
from tests.samples import CYRILLIC, LATIN, prose

GREEK = "αβγδεζηθικλμνξοπρστυφχψω"


@cache
def corpus(language, letters):
    return prose(language, 0, 30_000, letters).split()


def write(language, count, words=200, letters=LATIN, start=0):
    stream = corpus(language, letters)
    return [" ".join(stream[at * words :][:words]) for at in range(start, start + count)]


def pile(*groups):
    truth = np.repeat(range(len(groups)), list(map(len, groups)))
    return [text for group in groups for text in group], truth


def assert_found(labels, truth):
    assert len(set(labels)) == len(set(truth)) == len(set(zip(labels, truth, strict=True)))


def respell(text):
    return " ".join(f"{w[:3]}j{w[3:]}" if len(w) > 7 else w for w in text.split())


@pytest.mark.parametrize("sizes", [(1,), (2,), (1, 1), (60,), (90, 1), (40, 5, 2, 1, 1), (3,) * 30])
def test_piles_of_any_balance(sizes):
    strings, truth = pile(*(write(language, size) for language, size in enumerate(sizes)))
    found = cluster_texts(strings)
    assert_found(found.labels, truth)
    assert np.median(found.confidence) > 0.9


def test_length_does_not_outweigh_language():
    strings, truth = pile(*(write(at, 30, 12) + write(at, 10, 1500, start=1) for at in range(3)))
    assert_found(cluster_texts(strings).labels, truth)


def test_a_text_that_says_little_is_placed_with_little_confidence():
    found = cluster_texts([*write(0, 10), *write(1, 10), "x", "", None, float("nan")])
    assert found.labels[20] in (0, 1)
    assert found.confidence[20] < 0.7
    assert found.labels[21:].tolist() == [-1] * 3


@pytest.mark.parametrize("n_clusters", [None, 3])
def test_genres_are_joined_and_sister_languages_are_not(n_clusters):
    jargon = prose(7, 0, words=20)
    genre = [f"{text} {jargon}" for text in write(0, 20, start=20)]
    sister = list(map(respell, write(0, 40, start=40)))
    strings, truth = pile(write(0, 20) + genre, sister, write(1, 20))
    assert_found(cluster_texts(strings, n_clusters).labels, truth)


@pytest.mark.parametrize("n_clusters", range(1, 12))
def test_scripts_share_a_group_only_if_k_forces_it(n_clusters):
    strings = write(0, 4) + write(1, 4) + write(0, 2, letters=CYRILLIC) + write(0, 1, letters=GREEK)
    found = cluster_texts(strings, n_clusters)
    assert set(found.labels) == set(range(n_clusters))
    assert len(set(zip(found.labels, found.scripts, strict=True))) == max(n_clusters, 3)


@pytest.mark.parametrize("n_clusters", [None, 5])
def test_a_large_pile_shows_what_its_first_sample_missed(monkeypatch, n_clusters):
    monkeypatch.setattr(census, "WHOLE", 20)
    monkeypatch.setattr(census, "DRAWN", 20)
    monkeypatch.setattr(census, "BATCH", 64)
    strings, truth = pile(
        write(0, 140), write(1, 100), write(2, 3), write(3, 1), write(0, 1, letters=GREEK)
    )
    found = cluster_texts(strings, n_clusters, n_jobs=1)
    assert_found(found.labels, truth)
    again = cluster_texts(strings[::-1], n_clusters, n_jobs=2)
    assert again.labels[::-1].tolist() == found.labels.tolist()
    assert again.confidence[::-1].tolist() == found.confidence.tolist()


@pytest.mark.parametrize("words", [25, 200])
def test_placing_refuses_strangers(words):
    found = cluster_texts(write(0, 20) + write(1, 10))
    later = [write(at, 5, words, start=160 if words < 99 else 20)[:5] for at in range(3)]
    strings, truth = pile(*later, write(0, 5, letters=GREEK))
    assert found.place(strings).labels.tolist() == np.where(truth < 2, truth, -1).tolist()


def test_by_script():
    strings = write(0, 2) + write(1, 2) + write(0, 2, letters=CYRILLIC) + write(0, 1, letters=GREEK)
    found = cluster_texts(strings, by="script")
    assert found.labels.tolist() == [0, 0, 0, 0, 1, 1, 2]
    assert found.captions[2].script == "Greek"
    assert found.place(["да", "שלום"]).labels.tolist() == [1, -1]
    assert cluster_texts(strings, 2, by="script").labels.tolist() == [0, 0, 0, 0, 1, 1, 1]
    with pytest.raises(UsageError, match="only 3 different scripts"):
        cluster_texts(strings, 4, by="script")


@pytest.mark.parametrize("options", [{"n_neighbors": 3}, {"resolution": 0.3}, {"bandwidth": 50}])
def test_the_settings_of_gaic(options):
    strings, truth = pile(write(0, 15), write(1, 15), write(0, 1, letters=GREEK))
    assert_found(cluster_texts(strings, **options).labels, truth)


def test_copies_count_once_and_groups_list_their_members():
    found = cluster_texts(write(0, 3) + write(1, 1) * 5)
    assert {at: sorted(group) for at, group in found.groups.items()} == {
        0: [3, 4, 5, 6, 7],
        1: [0, 1, 2],
    }


@pytest.mark.parametrize("by", ["language", "script"])
@pytest.mark.parametrize("strings", [[], ["1", ""]])
def test_nothing_to_group(strings, by):
    found = cluster_texts(strings, by=by)
    assert (found.labels.tolist(), found.groups, found.captions) == ([-1] * len(strings), {}, {})
    assert found.place(["word"]).labels.tolist() == [-1]


@pytest.mark.parametrize("strings", ["one text", [b"bytes"], [3]])
def test_only_strings_are_taken(strings):
    with pytest.raises(TypeError, match="string"):
        cluster_texts(strings)


def test_similarities_link_texts_of_one_language():
    records = list(map(WORDS.describe, write(0, 20) + write(1, 20)))
    graph = texts.LANGUAGE.group(records, Settings()).similarities(np.arange(2, 38)).toarray()
    assert graph[:18, 18:].sum() < 0.01 * graph.sum()


def test_copied_passages_are_no_language_of_their_own(rng):
    passages = [write(language, 25, 12) for language in range(2)]
    strings, truth = pile(*([" ".join(rng.choice(own, 2)) for _ in range(200)] for own in passages))
    assert_found(cluster_texts(strings).labels, truth)
