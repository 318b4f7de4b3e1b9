"""Tell a file's format from its first bytes, whatever its name says."""

import re
from collections.abc import Callable
from typing import Literal

from fastclust.errors import UnreadableError

Kind = Literal["picture", "pdf", "text"]

HEAD_BYTES = 1024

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
    "archives and office files are not supported; unpack it, or export it as PDF": (
        rb"PK\x03\x04|\x1f\x8b|7z\xbc\xaf|Rar!\x1a|\xd0\xcf\x11\xe0|\{\\rtf"
    ),
    "DjVu is not supported; export it as PDF": rb"AT&TFORM",
}
# Readers of PDF accept a few stray bytes before the header.
PDF = re.compile(rb"[^\w]{0,64}%PDF-\d")


def _matcher(signatures: dict[str, bytes]) -> Callable[[bytes], str | None]:
    names = {f"n{at}": name for at, name in enumerate(signatures)}
    choices = (b"(?P<%s>%s)" % (group.encode(), signatures[name]) for group, name in names.items())
    pattern = re.compile(b"|".join(choices), re.DOTALL)
    return lambda head: names[found.lastgroup or ""] if (found := pattern.match(head)) else None


picture_format = _matcher(PICTURES)
"""Returns the name of the picture format that begins with the given bytes, if there is one."""
_refusal = _matcher(REFUSED)


def kind_of(head: bytes) -> Kind:
    """Say how to read a file that begins with `head`. What has no signature is tried as text."""
    if picture_format(head):  # Before the refusals, since HEIC looks like video.
        return "picture"
    if refusal := _refusal(head):
        raise UnreadableError(refusal)
    return "pdf" if PDF.match(head) else "text"
