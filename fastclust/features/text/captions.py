"""Say what each group of texts is: its script, and the words that mark it out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain

from fastclust.features.descriptor import Arrays
from fastclust.features.text.scripts import UNSPACED
from fastclust.features.text.words import script_of, text_of

WORDS = 8
TEXTS_READ = 30  # Of each group; more would change little.
WORDS_READ = 600  # Of each text.


def caption_groups(groups: Mapping[int, Sequence[Arrays]]) -> dict[int, tuple[str, list[str]]]:
    """Return the script and the most distinctive words of each group, given some of its texts.

    A word scores the share of the group's texts that use it, less the highest such share in
    another group. Of equal words, the most used come first. In scripts that put no spaces between
    words, pairs of letters stand for them.
    """
    scripts, shares, uses = {}, {}, {}
    for group, records in groups.items():
        texts = [text_of(record) for record in records]
        scripts[group] = Counter(map(script_of, records)).most_common(1)[0][0]
        words = [_words(text, scripts[group]) for text in texts]
        uses[group] = Counter(chain.from_iterable(words))
        users = Counter(chain.from_iterable(map(set, words)))
        shares[group] = {word: count / len(texts) for word, count in users.items()}

    top_two: dict[str, list[float]] = {}
    for used in shares.values():
        for word, share in used.items():
            top_two[word] = sorted([*top_two.get(word, [0]), share])[-2:]

    captions = {}
    for group, used in shares.items():
        leads = sorted((top_two[word][0] - used[word], -uses[group][word], word) for word in used)
        captions[group] = scripts[group], [word for lag, _, word in leads[:WORDS] if lag < 0]
    return captions


def _words(text: str, script: str) -> list[str]:
    if script in UNSPACED:
        pairs = (text[at : at + 2] for at in range(min(len(text) - 1, WORDS_READ)))
        return [pair for pair in pairs if " " not in pair]
    return text.split()[:WORDS_READ]
