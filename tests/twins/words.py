"""Slow, obvious twins of the loops over words."""

from collections import Counter
from itertools import product

import numpy as np


def split(text, classify, wanted, names):
    words, weights = [[]], Counter()
    for character in text:
        written, script, weight, _ = classify(character)
        weights[script] += weight
        if script in wanted or (not script and written.strip() and words[-1]):
            words[-1].append((written, character.isupper()))
        elif written:
            words.append([])
    kept, follows_title = [], False
    for word in filter(None, words):
        letters, capitals = zip(*word, strict=True)
        if names or not (capitals[0] and follows_title):
            kept.append("".join(letters))
        follows_title = capitals[0] and (follows_title if len(word) == 1 else not capitals[-1])
    return "".join(f"{word} " for word in kept).encode(), dict(+weights)


def runs_of(word, shortest):
    padded = f" {word} "
    sizes = (shortest, shortest + 1)
    every = [padded[at : at + size] for size in sizes for at in range(len(padded) - size + 1)]
    return every if shortest > 1 else [word]


def counted_words(text, shortest, pauses):
    due, counted = {}, []
    for now, word in enumerate(text.split() if shortest > 1 else text.replace(" ", "")):
        if due.get(word, 0) <= now:
            due[word] = now + pauses[min(len(runs_of(word, shortest)), len(pauses) - 1)]
            counted.append(word)
    return counted


def score(counts, model, rare):
    return counts @ np.log1p(model / (rare * max(model.sum(), 1)))


def expected(counts, rare):
    return counts @ np.log1p((counts - 1).clip(0) / (rare * counts.sum())) / counts.sum()


def changes(ours, theirs):
    found = Counter()
    for one, other in product(ours, theirs):
        for start, end in product(range(1, len(one)), repeat=2):
            old, new = one[start:-end], other[start:-end]
            if (
                4 <= start + end <= min(len(one), len(other))
                and max(len(old), len(new)) <= 2
                and (one[:start], one[-end:]) == (other[:start], other[-end:])
                and old[:1] != new[:1]
                and old[-1:] != new[-1:]
            ):
                found[old, new] += 1
    return found
