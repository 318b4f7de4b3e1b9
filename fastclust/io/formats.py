"""Tell a file's format from its first bytes. Its name counts only where they cannot tell."""

import re
from collections.abc import Callable
from typing import Literal

from fastclust.errors import UnreadableError

Kind = Literal["picture", "pdf", "text", "table"]
"""A text may be wrapped: in markup, a mail, an office document or gzip."""

HEAD_BYTES = 1024
GZIP, ZIP, PRINT_JOB = b"\x1f\x8b", b"PK\x03\x04", b"\x1b%-12345X"
TABLE_HINT = "holds many records: --field NAME makes a row of the text in each"

PICTURES = {
    # RAW comes first, as some looks like TIFF or HEIC. More is told from TIFF only by its tags.
    "RAW": (
        rb"II\*\0....CR\x02|(IIR[OS]|MMOR|IIU\0)(.\0\0\0|\0\0\0.)|FUJIFILMCCD-RAW|FOVb.\0|\0MRM"
        rb"|II\x1a\0|....ftypcrx "
    ),
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "WebP": rb"RIFF....WEBP",
    "AVIF": rb"....ftyp(avi[fs]|m(if|sf)1(....){1,6}avi[fs])",
    "HEIC": rb"....ftyp(he[iv][cxms]|m(if|sf)1)",
    "JPEG 2000": rb"\0\0\0\x0cjP  |\xffO\xffQ",
    "JPEG XL": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "GIF": rb"GIF8[79]a",
    "BMP": rb"BM....\0\0\0\0",
    "PNM": rb"P[1-6]\s+(#[^\n]*\n\s*)*\d+\s+\d+\s",
}
REFUSED = {
    "empty file": rb"\Z",
    "video and sound are not supported": (
        rb"\0...(ftyp|moov|mdat|wide)|RIFF....(AVI |WAVE)|\x1aE\xdf\xa3|\0\0\x01[\xb3\xba]"
        rb"|OggS\0|fLaC|ID3[\2-\4]|FLV\x01|0&\xb2u"
    ),
    "an archive, or an office file other than DOCX and ODT; unpack it, or export it as PDF": (
        rb"PK\x03\x04|7z\xbc\xaf|Rar!\x1a|\xd0\xcf\x11\xe0|\{\\rtf"
    ),
    "DjVu is not supported; export it as PDF": rb"AT&TFORM",
}
# Anything may come before a PDF's header. A text that quotes the header has no object after it.
PDF = re.compile(rb"\A[^\w]{0,64}%PDF-\d|%PDF-\d\.\d\s++(%[^\r\n]*+\s++)*+\d+ \d+ obj")
CONTROL = re.compile(rb"[\0-\x08\x0e-\x1a]")
# A DOCX, ODT or EPUB most often starts with a member whose name gives it away.
PACKAGE = re.compile(rb"\0(mimetype|word/|\[Content_Types\].xml)")
PACKAGE_NAMES = (".docx", ".docm", ".odt", ".epub")
JSON_LINES = re.compile(rb'(\xef\xbb\xbf)?\{\s*"[^"\n]*"\s*:.*(\}\s*\n\s*\{"|.{900}\Z)')
# Prose has commas too, so nothing but its name makes a file a table.
TABLES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx", ".parquet")


def _matcher(signatures: dict[str, bytes]) -> Callable[[bytes], str | None]:
    names = {f"n{at}": name for at, name in enumerate(signatures)}
    choices = (b"(?P<%s>%s)" % (group.encode(), signatures[name]) for group, name in names.items())
    pattern = re.compile(b"|".join(choices), re.DOTALL)
    return lambda head: names[found.lastgroup or ""] if (found := pattern.match(head)) else None


picture_format = _matcher(PICTURES)
"""Returns the name of the picture format that begins with the given bytes, if there is one."""
_refusal = _matcher(REFUSED)


def kind_of(head: bytes, name: str = "") -> Kind:
    """Say how to read a file that begins with `head`. What has no signature is tried as text."""
    name = name.lower()
    if picture_format(head) and not _is_prose(head):  # First, as HEIC looks like video.
        return "picture"
    if (head and name.removesuffix(".gz").endswith(TABLES)) or JSON_LINES.match(head):
        return "table"
    if head.startswith(ZIP) and (name.endswith(PACKAGE_NAMES) or PACKAGE.search(head)):
        return "text"
    if (refusal := _refusal(head)) and not _is_prose(head):
        raise UnreadableError(refusal)
    is_pdf = head.startswith(PRINT_JOB) or (b"%PDF-" in head and PDF.search(head))
    return "pdf" if is_pdf else "text"


def _is_prose(head: bytes) -> bool:
    """Say whether a signature is only the first word of a text, as in "GIF89a was ..."."""
    return head[:4].isalnum() and not CONTROL.search(head)
