"""Which characters make words, and of which Unicode script they are."""

import threading
import unicodedata
from functools import cache

from fastclust._ext import words

# Unicode's names of letters begin with their script's, except for these.
RENAMED = {"CJK": "Han", "HIRAGANA": "Japanese", "KATAKANA": "Japanese"}
TWO_WORD_NAMES = {"LINEAR", "MEETEI", "NEW", "OL", "OLD", "TAI"}
# How many letters of an alphabet one character is worth, in choosing a text's script.
WEIGHTS = {"Han": 3, "Japanese": 3, "Yi": 3, "Hangul": 2, "Ethiopic": 2}
UNSPACED = {"Han", "Japanese", "Yi", "Thai", "Lao", "Khmer", "Myanmar"}
CONSONANTAL = {"Arabic", "Hebrew", "Syriac", "Ethiopic"}  # They give a vowel no letter of its own.
FEWEST_BYTES = 40  # A text that has less besides its names keeps them, as a title must.
KANA_SHARE = 0.1  # Japanese is mostly Han in some styles, but always has this much kana.
VOWEL_POINTS = range(10, 36)  # The combining classes of Hebrew's and Arabic's, which are optional.

_names = [""]  # By number, in the order met.
_numbering = threading.Lock()


def main_words(text: str) -> tuple[str, bytes]:
    """Name the script of most of `text`, and return its words in that script.

    They are in lower case and UTF-8, with a space after each. Names belong to no language, so only
    the first of several capitalized words in a row stays. With no letter, both are empty.

    >>> main_words("1. L'an 2024, да!"), main_words("東京へ行く")[0]
    (('Latin', b'l an '), 'Japanese')
    """
    marks = _marks()
    found, weights = _alphabet().split(text, marks, False)
    script = _names[next(iter(weights), 0)]
    if len(weights) > 1:
        named = {_names[number]: weight for number, weight in weights.items()}
        if named.get("Japanese", 0) > KANA_SHARE * named.get("Han", 0):
            named["Japanese"] += named.pop("Han", 0)
        script = max(sorted(named), key=named.__getitem__)
        marks = _marks(script, "Han") if script == "Japanese" else _marks(script)
        found = _alphabet().split(text, marks, False)[0]
    if len(found) < FEWEST_BYTES:
        found = _alphabet().split(text, marks, True)[0]
    if script == "Hangul":  # Its syllables are made of letters, and so are its endings.
        found = unicodedata.normalize("NFD", found.decode()).encode()
    return script, found


def shortest_run(script: str) -> int:
    """Return how many characters say as much as three letters, or 1 where words are not marked."""
    return 1 if script in UNSPACED else 2 if script in CONSONANTAL else 3


@cache
def _alphabet() -> "words.Alphabet":
    return words.Alphabet(_classify)


@cache
def _marks(*scripts: str) -> bytes:
    """Mark some scripts, or else all."""
    numbers = set(map(_number, scripts))
    return bytes(number in numbers or not scripts for number in range(words.SCRIPTS))


def _number(script: str) -> int:
    with _numbering:
        if script not in _names:
            _names.append(script)
        return _names.index(script)


def _classify(character: str) -> tuple[str, int, int]:
    category, name = unicodedata.category(character), unicodedata.name(character, "UNKNOWN")
    first, *rest = name.split()
    is_optional = unicodedata.combining(character) in VOWEL_POINTS or "TATWEEL" in rest
    if is_optional or first == "VARIATION" or (category == "Cf" and "SPACE" not in rest):
        return "", 0, 0
    if category[0] not in "LM":
        return " ", 0, 0
    if category == "Lm" or first == "COMBINING":
        return character, 0, 0
    script = RENAMED.get(first) or " ".join([first, *rest[: first in TWO_WORD_NAMES]]).title()
    return character.lower()[0], _number(script), WEIGHTS.get(script, 1)
