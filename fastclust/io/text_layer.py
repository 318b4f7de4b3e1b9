"""Judge whether the text layer of a PDF says what its page shows.

A font may map its glyphs to no characters or to wrong ones, and OCR may have used the wrong
model. These tests find that without knowing any language: words must be written as words are,
and letters must be drawn as tall as the letters that they claim to be.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

# Below these shares a layer is not trusted, which costs a sound one no more than being rendered.
LEAST_WELL_FORMED = 0.45  # Pages of formulas or code reach 0.5, and unmapped fonts 0.3.
LEAST_IN_WORDS = 0.72  # Fair OCR reaches 0.75, and that of a foreign script seldom 0.7.
LEAST_AGREEMENT = 0.7  # Sound fonts reach 0.95, and chance gives 0.5.
FEWEST_PAIRS = 30  # On fewer, chance could condemn a sound layer.
TALLER = 1.15  # Stems make a letter 1.25 to 1.7 times as high; rounding adds 0.05.

SHORT = "acemnorsuvwxz" + "авгежзиклмнопстхчшъыьэюя" + "αεικνοπστυω"
LONG = "bdghklpqy" + "ABCDEFGHIKLMNOPRSTUVWXYZ" + "бру" + "γδηθλμρχ"
HEIGHTS = dict.fromkeys(SHORT, 0) | dict.fromkeys(LONG, 1)

RULES = re.compile(r"(\S)\1{3,}")  # Leaders, and the blanks of a form.
# In these, each character stands for its class; see `_class_of`.
MALFORMED = re.compile(r"\?|#.*#.|.#.*#|[ae][AE]|^[eE]{4,}\.?$")
WORD = re.compile(r"^[.#]?([aeAE][ae.]+[ae])[.#]*$|(o+)")


def is_well_formed(text: str) -> bool:
    r"""Say whether most of a text is free of unmapped characters, jumbled signs and odd capitals.

    >>> is_well_formed("It costs $5 (or so)."), is_well_formed('!"#$ %&"# \ue001\ue002')
    (True, False)
    """
    tokens = _classes(text)
    sound = sum(len(token) for token in tokens if not MALFORMED.search(token))
    return sound >= LEAST_WELL_FORMED * sum(map(len, tokens))


def is_mostly_words(text: str) -> bool:
    """Say whether most of a text is plain words, where OCR that fails leaves crumbs and capitals.

    >>> is_mostly_words("Все счастливые семьи"), is_mostly_words("Bce cuacT/uBbIe ceMbH")
    (True, False)
    """
    tokens = _classes(text)
    words = sum(len(cased or other) for token in tokens for cased, other in WORD.findall(token))
    return words >= LEAST_IN_WORDS * sum(len(token.strip(".9")) for token in tokens)


def has_true_heights(characters: Sequence[tuple[str, float]]) -> bool:
    """Say whether, from each letter to the next, the height changes as those letters demand."""
    agreements = [
        (after > TALLER * before) - (before > TALLER * after) == HEIGHTS[second] - HEIGHTS[first]
        for (first, before), (second, after) in pairwise(characters)
        if first in HEIGHTS and second in HEIGHTS
    ]
    return len(agreements) < FEWEST_PAIRS or sum(agreements) >= LEAST_AGREEMENT * len(agreements)


def _classes(text: str) -> list[str]:
    text = RULES.sub(" ", text)
    return text.translate({ord(character): _class_of(character) for character in set(text)}).split()


@cache
def _class_of(character: str) -> str:
    """Return a or A for a letter with case, o for another, and 9, . or # for a digit, stop or sign.

    What is no character is ?. Latin-1's accented letters are e or E, since a word of nothing else
    is another code page misread.
    """
    category = unicodedata.category(character)
    if character in " \t\r\n" or category[0] == "Z":
        return " "
    if category in ("Cc", "Cn", "Co", "Cs") or character == "\ufffd":
        return "?"
    if category in ("Ll", "Lu"):
        letter = "e" if "À" <= character <= "ÿ" else "a"
        return letter if category == "Ll" else letter.upper()
    if category[0] == "P" and (character in "-'.,:;" or not character.isascii()):
        return "."
    return {"L": "o", "M": "o", "C": "o", "N": "9"}.get(category[0], "#")
