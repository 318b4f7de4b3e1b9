"""A text's record: its script and words, in a form that does not depend on how it was saved.

The one array is UTF-8, such as ``Latin:a few words `` with a space after each word.
"""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from fastclust.errors import FeaturelessError
from fastclust.features.descriptor import Arrays
from fastclust.features.text.scripts import main_words

MOST_CHARACTERS = 6000  # More adds time and disk, and nothing to the sense of a text's language.
MOST_SEARCHED = 1_200_000  # For those characters, which may lie among figures and markup.
PASSAGES = 12
ADDRESSES_AND_TAGS = re.compile(r"(?:https?)?://\S+|@[\w.]+|</?[a-z][^<>]{0,300}>|&\w{2,8};")


def spread_sample(text: str, most: int) -> str:
    """Return a short text whole, and passages from all over a long one."""
    if len(text) <= most:
        return text
    length = most // PASSAGES
    starts = (at * (len(text) - length) // (PASSAGES - 1) for at in range(PASSAGES))
    return " ".join(text[start : start + length].strip() for start in starts)


def plain(text: str) -> str:
    """Return a sample of `text`, without addresses or markup."""
    text = spread_sample(text, MOST_SEARCHED)
    if "<" in text or "@" in text or "&" in text or ("/" in text and "://" in text):
        return ADDRESSES_AND_TAGS.sub(" ", text)
    return text


def describe_words(text: str) -> Arrays:
    """Return the record of a text.

    >>> describe_words("<b>Été 2024</b>")["words"].tobytes().decode()
    'Latin:été '
    """
    script, words = main_words(plain(text))
    if not words:
        raise FeaturelessError("no text")
    if len(words) > MOST_CHARACTERS:
        words = f"{spread_sample(words[:-1].decode(), MOST_CHARACTERS)} ".encode()
    return {"words": np.frombuffer(b"%b:%b" % (script.encode(), words), np.uint8)}


def upgrade_record(record: Arrays) -> Arrays:
    """Return today's form of a text's record as release 0.1.0 stored it."""
    if "words" not in record:
        return record
    try:
        return describe_words(record["words"].tobytes().decode())
    except FeaturelessError:  # It held only marks, which that release took for letters.
        return {"words": np.frombuffer(b"Unknown:%b " % record["words"].tobytes(), np.uint8)}


def script_of(record: Arrays) -> str:
    """Name the script of a text, or return "" if its record holds no words."""
    return record["words"].tobytes().partition(b":")[0].decode() if "words" in record else ""


def text_of(record: Arrays) -> str:
    """Return the words of a record, with a space between each two."""
    return unicodedata.normalize("NFC", record["words"].tobytes().partition(b":")[2][:-1].decode())


def by_script(records: Iterable[Arrays]) -> dict[str, tuple[NDArray[np.intp], list[bytes]]]:
    """Return for each script, in order, the indices of its texts and the words of each."""
    found: dict[bytes, tuple[list[int], list[bytes]]] = {}
    for index, record in enumerate(records):
        script, _, words = record["words"].tobytes().partition(b":")
        indices, texts = found.setdefault(script, ([], []))
        indices.append(index)
        texts.append(words)
    return {script.decode(): (np.array(at), texts) for script, (at, texts) in sorted(found.items())}
