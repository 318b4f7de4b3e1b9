"""Bytes to text."""

import chardet

from fastclust.errors import UnreadableError


def decode(data: bytes) -> str:
    """Return the text of a file in whichever encoding it has, without any byte order mark."""
    guess = chardet.detect(data, max_bytes=max(len(data), 1), compat_names=False)
    if guess["encoding"] is None:
        raise UnreadableError("not text, or not a supported format")
    return data.decode(guess["encoding"], errors="replace")
