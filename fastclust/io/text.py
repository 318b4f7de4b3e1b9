"""Bytes to text."""

import chardet

from fastclust.errors import UnreadableError

# With DOS and ISO encodings among the candidates, some Windows-1252 files are misread.
ERA = chardet.EncodingEra.MODERN_WEB


def decode(data: bytes) -> str:
    """Return the text of a file in whichever encoding it has, without any byte order mark."""
    guess = chardet.detect(data, encoding_era=ERA, max_bytes=len(data) or 1, compat_names=False)
    if guess["encoding"] is None:
        raise UnreadableError("not text, or not a supported format")
    return data.decode(guess["encoding"], errors="replace")
