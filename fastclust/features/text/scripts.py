"""Which characters make words, and of which Unicode script they are."""

import threading
import unicodedata
from functools import cache, partial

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
HANGUL_LETTERS = range(0x1100, 0x1200)

_names = [""]  # By number, in the order met.
_numbering = threading.Lock()


def main_words(text: str) -> tuple[str, bytes]:
    """Name the script of most of `text`, and return its words in that script.

    They are normalized, in lower case and UTF-8, with a space after each. Names belong to no
    language, so only the first of several capitalized words in a row stays. With no letter, both
    are empty.

    >>> main_words("1. L'an 2024, да!"), main_words("東京へ行く")[0]
    (('Latin', b'l an '), 'Japanese')
    """
    alphabet = _alphabet()
    weights, is_unstable = alphabet.weigh(text)
    if is_unstable:  # Word by word, since most pass a quick check that the whole would fail.
        text = " ".join(map(partial(unicodedata.normalize, "NFKC"), text.split(" ")))
        weights, _ = alphabet.weigh(text)
    script = _heaviest(weights) if len(weights) > 1 else _names[next(iter(weights), 0)]
    found = alphabet.split(text, _marks(script), False)
    if len(found) < FEWEST_BYTES:
        found = alphabet.split(text, _marks(script), True)
    if script == "Hangul":  # Its syllables are made of letters, and so are its endings.
        found = unicodedata.normalize("NFD", found.decode()).encode()
    return script, found


def shortest_run(script: str) -> int:
    """Return how many characters say as much as three letters, or 1 if words are not marked."""
    return 1 if script in UNSPACED else 2 if script in CONSONANTAL else 3


@cache
def _alphabet() -> "words.Alphabet":
    return words.Alphabet(_classify)


def _heaviest(weights: dict[int, int]) -> str:
    named = {_names[number]: weight for number, weight in weights.items()}
    if named.get("Japanese", 0) > KANA_SHARE * named.get("Han", 0):
        named["Japanese"] += named.pop("Han", 0)
    return max(sorted(named), key=named.__getitem__)


@cache
def _marks(script: str) -> bytes:
    """Mark the numbers of the letters that a script's words are made of."""
    numbers = {_number(script), _number("Han" if script == "Japanese" else script)} - {0}
    return bytes(number in numbers for number in range(words.SCRIPTS))


def _number(script: str) -> int:
    with _numbering:
        if script not in _names:
            _names.append(script)
        return _names.index(script)


def _classify(character: str) -> tuple[str, int, int, bool]:
    """Normalizing takes longer than all else, so say too whether it could change the words."""
    normal = unicodedata.normalize("NFKC", character)
    combines = unicodedata.category(character)[0] == "M" or ord(character) in HANGUL_LETTERS
    changes = normal != character and any(_letter(each)[0] != " " for each in character + normal)
    return *_letter(character), combines or changes


def _letter(character: str) -> tuple[str, int, int]:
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
