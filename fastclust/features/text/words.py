"""A text's record: its words, in a form that does not depend on how it was typed or saved."""

import re
import unicodedata
from collections import Counter

import numpy as np

from fastclust.errors import FeaturelessError
from fastclust.features.descriptor import Arrays
from fastclust.features.text.letters import keep_letters

MOST_CHARACTERS = 12_000  # More adds nothing to the sense of a text's language.
MOST_SEARCHED = 1_200_000  # For those characters, which may lie among figures and markup.
PASSAGES = 12
FEWEST_LETTERS = 40
ADDRESSES_AND_TAGS = re.compile(r"://\S+|@[\w.]+|</?[a-z][^<>]{0,300}>|&\w{2,8};")
# Unicode's names of letters begin with their script's, except for these.
SCRIPT_NAMES = {"CJK": "Han", "HIRAGANA": "Japanese", "KATAKANA": "Japanese", "HANGUL": "Hangul"}
KANA_SHARE = 0.1  # Japanese is mostly Han in some styles, but always has this much kana.


def spread_sample(text: str, most: int) -> str:
    """Return a short text whole, and passages from all over a long one."""
    if len(text) <= most:
        return text
    length = most // PASSAGES
    starts = np.linspace(0, len(text) - length, PASSAGES).astype(int)
    return " ".join(text[start : start + length].strip() for start in starts)


def words_in(text: str) -> str:
    """Return the words of a sample of `text`, composed, without digits, addresses or markup."""
    text = unicodedata.normalize("NFKC", spread_sample(text, MOST_SEARCHED))
    if any(sign in text for sign in ("://", "@", "<", "&")):
        text = ADDRESSES_AND_TAGS.sub(" ", text)
    words = spread_sample(keep_letters(text), MOST_CHARACTERS)
    if (letters := len(words) - words.count(" ")) < FEWEST_LETTERS:
        raise FeaturelessError(
            f"too little text: {letters} letters, of {FEWEST_LETTERS} needed"
            if words
            else "no text"
        )
    return words


def describe_words(text: str) -> Arrays:
    """Return the record of a text."""
    return {"words": np.frombuffer(words_in(text).lower().encode(), np.uint8)}


def text_of(record: Arrays) -> str:
    """Return the words of a record, with a space between each two."""
    return record["words"].tobytes().decode()


def main_script(text: str) -> str:
    """Name the Unicode script of most of the letters of `text`.

    >>> main_script("привет world мир"), main_script("東京へ行く")
    ('Cyrillic', 'Japanese')
    """
    scripts: Counter[str] = Counter()
    for letter, count in Counter(text).items():
        if letter.isalpha():
            first = unicodedata.name(letter, "Unknown").replace("OLD ", "OLD_").split()[0]
            scripts[SCRIPT_NAMES.get(first, first.replace("_", " ").title())] += count
    if scripts["Japanese"] > KANA_SHARE * scripts["Han"]:
        scripts["Japanese"] += scripts.pop("Han", 0)
    return max(sorted(scripts), key=scripts.__getitem__, default="Unknown")


def script_of(record: Arrays) -> str:
    """Name the script of a text, or return "" if its record holds no words."""
    return main_script(text_of(record)) if "words" in record else ""


def upgrade_record(record: Arrays) -> Arrays:
    """Return today's form of a text's record as release 0.1.0 stored it."""
    return record
