"""Names for the folders and entries of a sorted folder, which every file system accepts."""

import itertools
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from fastclust.io.finding import LITTER
from fastclust.io.state import STATE_NAME

NAME_BYTES = 255  # The longest file name that common file systems take.
FOLDER_BYTES = 120  # Windows allows 260 characters for the whole path.
SUFFIX_BYTES = 16  # A longer ending is not an extension.

RESULT_FOLDERS = ("colmap", "report-previews")
"""What a folder holds besides groups, if it is an output folder too."""

_UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f<>:"/\\|?*\ud800-\udfff]|^\.|[. ]$')
_RESERVED = re.compile(
    r"(con|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\..*)?|(clusters.*|links)\.csv|report\.html"
    rf"|{'|'.join(RESULT_FOLDERS)}|{STATE_NAME}.*",
    re.IGNORECASE,
)


def unnamed(number: int) -> str:
    """Return what a group without a name goes by."""
    return f"group-{number}"


def folder_names(numbers: Iterable[int], names: Mapping[int, str]) -> dict[int, str]:
    """Return a different folder name for each group.

    >>> folder_names(range(5), {1: "AC/DC", 2: "ac:dc", 3: "..", 4: "aux"})
    {0: 'group-0', 1: 'AC_DC', 2: 'ac_dc (2)', 3: '__', 4: '_aux'}
    """
    folders, taken = {}, set()
    for number in sorted(numbers):
        wanted = _safe(names[number]) if number in names else unnamed(number)
        folders[number] = next(name for name in numbered(wanted) if folded(name) not in taken)
        taken.add(folded(folders[number]))
    return folders


def folded(name: str) -> str:
    """Return what is left of a name where case and the composing of accents do not count."""
    return unicodedata.normalize("NFC", name).casefold()


def numbered(name: str) -> Iterator[str]:
    """Yield ``a.jpg``, ``a (2).jpg``, ``a (3).jpg`` and so on, shortened where need be."""
    yield name
    suffix = Path(name).suffix
    if len(os.fsencode(suffix)) > SUFFIX_BYTES:
        suffix = ""
    stem = name.removesuffix(suffix)
    for number in itertools.count(2):
        while len(os.fsencode(spelling := f"{stem} ({number}){suffix}")) > NAME_BYTES:
            stem = stem[:-1]
        yield spelling


def _safe(name: str) -> str:
    short = name.encode(errors="replace")[:FOLDER_BYTES].decode(errors="ignore")
    safe = _UNSAFE.sub("_", short)
    return f"_{safe}" if _RESERVED.fullmatch(safe) or LITTER.fullmatch(safe) else safe
