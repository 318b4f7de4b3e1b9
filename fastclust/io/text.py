"""Bytes to text."""

import codecs
from typing import NamedTuple

from fastclust.errors import UnreadableError, UsageError

NOT_TEXT = "not text, or not a supported format"
# Other encodings pass for UTF-8 by chance in at most every second character beyond ASCII.
SOUND_PER_STRAY = 4


class Text(NamedTuple):
    """A decoded text, and Python's name for the encoding that it had."""

    text: str
    encoding: str


def checked_encoding(name: str | None) -> str | None:
    """Return Python's own name for the encoding that a user named, if any.

    >>> checked_encoding("Windows-1252")
    'cp1252'
    """
    if name is None:
        return None
    try:
        b"\0\0\0\0".decode(name, errors="replace")  # Refuses such codecs as base64, too.
    except (LookupError, TypeError, ValueError):
        raise UsageError(f"unknown encoding {name!r}; try utf-8, cp1252 or the like") from None
    return codecs.lookup(name).name


def decode_text(data: bytes, encoding: str | None = None) -> Text:
    """Decode `data` from `encoding`, or from the one detected, and drop any byte order mark."""
    encoding = encoding or _detect(data)
    return Text(data.decode(encoding, errors="replace").removeprefix("\ufeff"), encoding)


def _detect(data: bytes) -> str:
    import chardet

    encoding = chardet.detect(
        data, encoding_era=chardet.EncodingEra.ALL, max_bytes=len(data) or 1, compat_names=False
    )["encoding"]
    if encoding is None:
        raise UnreadableError(NOT_TEXT)
    if not encoding.startswith(("utf", "ascii")):
        _refuse_damaged_utf8(data)
    return encoding


def _refuse_damaged_utf8(data: bytes) -> None:
    """Detectors take UTF-8 with a stray byte for a code page, which garbles all the rest."""
    text = data.decode(errors="replace")
    strays = text.count("\ufffd")
    sound = len(text) - len(text.encode("ascii", errors="ignore")) - strays
    if 0 < SOUND_PER_STRAY * strays <= sound:
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        raise UnreadableError(
            f"UTF-8 but for a stray byte in line {line:,}; --encoding utf-8 reads the rest"
        )
