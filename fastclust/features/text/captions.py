"""Say what each group of texts is: its script, and the words that mark it out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain

from fastclust.features.descriptor import Arrays
from fastclust.features.text.scripts import UNSPACED
from fastclust.features.text.words import script_of, text_of

WORDS = 8
TRIED = 200  # A group's most used words, among which they are sought.
TEXTS_READ = 30  # Of each group; more would change little.
WORDS_READ = 600  # Of each text.


def caption_groups(groups: Mapping[int, Sequence[Arrays]]) -> dict[int, tuple[str, list[str]]]:
    """Return the script and the most distinctive words of each group, given some of its texts.

    A word scores the share of the group's texts that use it, less the highest such share in
    another group. Of equal words, the most used come first. In scripts that put no spaces between
    words, pairs of letters stand for them.
    """
    scripts, uses, users = {}, {}, {}
    for group, records in groups.items():
        scripts[group] = Counter(map(script_of, records)).most_common(1)[0][0]
        words = [_words(text_of(record), scripts[group]) for record in records]
        uses[group] = Counter(chain.from_iterable(words))
        users[group] = Counter(chain.from_iterable(map(set, words)))

    candidates = {group: [word for word, _ in uses[group].most_common(TRIED)] for group in groups}
    top_two = dict.fromkeys(chain.from_iterable(candidates.values()), (0.0, 0.0))
    for group, counts in users.items():
        for word in counts.keys() & top_two.keys():
            *_, second, first = sorted([*top_two[word], counts[word] / len(groups[group])])
            top_two[word] = second, first

    captions = {}
    for group, tried in candidates.items():
        lags = (top_two[word][0] - users[group][word] / len(groups[group]) for word in tried)
        ranked = sorted(zip(lags, (-uses[group][word] for word in tried), tried, strict=True))
        captions[group] = scripts[group], [word for lag, _, word in ranked[:WORDS] if lag < 0]
    return captions


def _words(text: str, script: str) -> list[str]:
    if script in UNSPACED:
        pairs = (text[at : at + 2] for at in range(min(len(text) - 1, WORDS_READ)))
        return [pair for pair in pairs if " " not in pair]
    return text.split()[:WORDS_READ]
