"""Tell groups of texts that differ in language from those that differ only in genre or topic.

Distance alone cannot: news and product reviews in German lie farther apart than Serbian and
Croatian. But sister languages spell the same words differently in a regular way, as in
*mesto* and *mjesto*, *dete* and *dijete*, and genres do not. So two groups are one language if
they are close and no such correspondence runs between their words.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from fastclust.features.descriptor import Arrays
from fastclust.features.text.ngrams import RAREST, letter_counts
from fastclust.features.text.words import text_of

# Chi-squared distances between groups' runs of letters. Most genres of one language lie under the
# first, and old and modern Italian between the two. Spanish and Portuguese lie just beyond both.
SURELY_ONE, PERHAPS_ONE = 0.125, 0.2
# In standard deviations, how much more often one group has a spelling where the other has a second
# than the reverse. Genres reach 2.5; Serbian and Croatian about 5 with twenty texts each.
REGULAR = 3.0
LONGEST_CHANGE = 2
SHORTEST_REST = 4  # Letters that two words must share.
MOST_WORDS = 4000


def join_genres(
    groups: Sequence[Sequence[Arrays]], sizes: NDArray[np.intp], wanted: int | None
) -> NDArray[np.intp]:
    """Return the number of each group's language, given some of its texts and its size.

    Groups come largest first. They are joined until `wanted` remain, or without that number for
    as long as they are surely one language.
    """
    counts = np.array([sum(letter_counts(record)[0] for record in group) for group in groups])
    distances = np.array([_distances(counts, own) for own in range(len(groups))])
    languages, weights = np.arange(len(groups)), sizes.astype(float)
    is_open = np.triu(np.ones(distances.shape, bool), 1)
    corresponds = np.zeros_like(is_open)

    @cache
    def words(group: int) -> set[str]:
        used = Counter(word for record in groups[group] for word in text_of(record).split())
        return {word for word, _ in used.most_common(MOST_WORDS)}

    while len(set(languages)) > (wanted or 1):
        apart = distances + PERHAPS_ONE * corresponds
        likely = is_open & (apart < (PERHAPS_ONE if wanted else SURELY_ONE))
        if not (wanted or likely.any()):
            break
        # Ward's rule: the join that costs the least likelihood.
        costs = apart / np.add.outer(1 / weights, 1 / weights)
        costs[~(likely if likely.any() else is_open)] = np.inf
        first, second = map(int, np.unravel_index(costs.argmin(), costs.shape))
        is_untested = likely[first, second] and not corresponds[first, second]
        if is_untested and regularity(words(first), words(second)) >= REGULAR:
            corresponds[first, second] = True
            continue
        languages[languages == second] = first
        is_open[second] = is_open[:, second] = False
        counts[first] += counts[second]
        weights[first] += weights[second]
        distances[first] = distances[:, first] = _distances(counts, first)
    return np.unique(languages, return_inverse=True)[1]


def regularity(first: set[str], second: set[str]) -> float:
    """Score the most one-sided change of spelling between two vocabularies.

    First and last letters are left alone, since inflection changes those within any language.

    >>> regularity({"mesto", "pesma", "vera", "deca"}, {"mjesto", "pjesma", "vjera", "djeca"})
    2.0
    """
    ours, theirs = _gaps(first - second), _gaps(second - first)
    changes = Counter(
        (old, new)
        for around in ours.keys() & theirs.keys()
        for old, new in product(ours[around], theirs[around])
        if not (old and new and (old[0] == new[0] or old[-1] == new[-1]))
    )
    leads = (
        (count - changes[new, old]) / (count + changes[new, old]) ** 0.5
        for (old, new), count in changes.items()
    )
    return max(leads, default=0.0)


def _distances(counts: NDArray[np.float32], own: int) -> NDArray[np.float32]:
    """Return the chi-squared distance of each group from one, less what chance would give."""
    totals = counts.sum(axis=1, keepdims=True)
    shares = counts / totals
    beyond_chance = (shares - shares[own]) ** 2 - shares / totals - shares[own] / totals[own]
    return (beyond_chance / ((shares + shares[own]) / 2 + RAREST)).sum(axis=1)


def _gaps(words: set[str]) -> dict[tuple[str, str], list[str]]:
    """Map the two ends of a word to the few letters, or none, that stand between them."""
    fillings = defaultdict(list)
    for word in words:
        for length in range(min(LONGEST_CHANGE, len(word) - SHORTEST_REST) + 1):
            for start in range(1, len(word) - length):
                fillings[word[:start], word[start + length :]].append(word[start : start + length])
    return fillings
