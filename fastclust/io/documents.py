"""The text of a file: plain or marked up, a mail, an office document or a book, or gzip of one."""

import posixpath
import re
import zlib
from contextlib import suppress
from io import BytesIO
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from fastclust.errors import UnreadableError, UsageError
from fastclust.io.formats import GZIP, HEAD_BYTES, TABLE_HINT, ZIP, kind_of
from fastclust.io.markup import html_text, parse_xml, text_in, visible_text
from fastclust.io.text import Text, checked_encoding, decode_text

if TYPE_CHECKING:
    from zipfile import ZipFile

MAX_TEXT_BYTES = 256 * 2**20
TOO_LARGE = f"over the limit of {MAX_TEXT_BYTES >> 20} MiB for a text"

MAIL_HEAD = re.compile(rb"(?:\xef\xbb\xbf)?((?:From \S.*\n)?(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*){2,})")
MAIL_FIELD = re.compile(rb"^(from|received|message-id|mime-version):", re.IGNORECASE | re.MULTILINE)
NEXT_MAIL = re.compile(rb"\n(?=From \S.*\n[!-9;-~]+:)")  # In a mailbox.
MOST_MAILS = 100  # Of a mailbox, which is one row.

# Word's fallbacks repeat a text box, and its instructions are code. Runs break off inside words.
DOCX_UNSEEN = ["Fallback", "instrText", "delText", "rPr", "proofErr", "posOffset", "align"]
DOCX_INLINE = ["r", "t", "ins", "del", "hyperlink", "bookmarkStart", "bookmarkEnd", "softHyphen"]
DOCX_INLINE += ["lastRenderedPageBreak"]
ODT_UNSEEN = ["annotation", "tracked-changes", "scripts", "binary-data"]
ODT_INLINE = ["span", "a", "bookmark", "bookmark-start", "bookmark-end", "soft-page-break"]


def read_document(data: bytes, encoding: str | None = None) -> Text:
    """Return the text of a file's content. `encoding` is for all but mail that names its own."""
    if data.startswith(GZIP):
        data = _gunzip(data)
        if (kind := kind_of(data[:HEAD_BYTES])) != "text":
            raise UnreadableError(TABLE_HINT if kind == "table" else f"a gzipped {kind}: unpack it")
    if data.startswith(ZIP):
        return Text(_package_text(data), "")
    if (head := MAIL_HEAD.match(data, 0, 64 * HEAD_BYTES)) and MAIL_FIELD.search(head[1]):
        return _mail_text(data[head.start(1) :], encoding)
    text, used = decode_text(data, encoding)
    if encoding and "\0" in text[:HEAD_BYTES]:  # Any bytes can be decoded on demand.
        raise UnreadableError(f"not text in {encoding}")
    return Text(visible_text(text), used)


def _gunzip(data: bytes) -> bytes:
    import gzip

    try:
        unpacked = gzip.GzipFile(fileobj=BytesIO(data)).read(MAX_TEXT_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise UnreadableError(f"damaged or truncated gzip: {error}") from None
    if len(unpacked) > MAX_TEXT_BYTES:
        raise UnreadableError(f"{TOO_LARGE} when unpacked")
    return unpacked


def _mail_text(data: bytes, encoding: str | None) -> Text:
    """Return the body of a mail, or the bodies from all over a mailbox, without attachments."""
    from email import message_from_bytes

    mails = NEXT_MAIL.split(data) if data.startswith(b"From ") else [data]
    try:
        chosen = map(message_from_bytes, mails[:: -(-len(mails) // MOST_MAILS)])
        texts = [_body_text(part, encoding) for mail in chosen for part in _bodies(mail)]
    except RecursionError:
        raise UnreadableError("damaged mail: its parts nest too deeply") from None
    return Text("\n".join(text.text for text in texts), texts[0].encoding if texts else "")


def _bodies(part: Any) -> list[Any]:
    if part.get_content_disposition() == "attachment":
        return []
    if not part.is_multipart():
        is_text = part.get_content_type() in ("text/plain", "text/html")
        return [part] if is_text and part.get_payload(decode=True).strip() else []
    found = [bodies for each in part.get_payload() if (bodies := _bodies(each))]
    if part.get_content_subtype() == "alternative":  # The last is the one that people see.
        found = found[-1:]
    return [body for bodies in found for body in bodies]


def _body_text(part: Any, encoding: str | None) -> Text:
    with suppress(UsageError):  # Such as "unknown-8bit".
        named = checked_encoding(part.get_content_charset())
        encoding = encoding if named in (None, "ascii") else named
    text, encoding = decode_text(part.get_payload(decode=True), encoding)
    return Text(html_text(text) if part.get_content_subtype() == "html" else text, encoding)


def _package_text(data: bytes) -> str:
    import zipfile

    try:
        with zipfile.ZipFile(BytesIO(data)) as archive:
            return _Package(archive).text()
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError) as error:
        raise UnreadableError(f"damaged or truncated document: {error}") from None
    except RuntimeError as error:  # A password, or a compression that Python lacks.
        raise UnreadableError(f"cannot unpack it: {error}") from None


class _Package:
    """A DOCX, ODT or EPUB, of which no more is unpacked than the limit for one text."""

    def __init__(self, archive: "ZipFile") -> None:
        self._archive = archive
        self._names = set(archive.namelist())
        self._allowance = MAX_TEXT_BYTES

    def text(self) -> str:
        if "META-INF/container.xml" in self._names:
            return "\n".join(visible_text(decode_text(part).text) for part in self._chapters())
        if "content.xml" in self._names:
            manifest = "META-INF/manifest.xml"
            if manifest in self._names and b"encryption-data" in self._read(manifest):
                raise UnreadableError("encrypted document: it needs a password")
            return text_in(parse_xml(self._read("content.xml")), ODT_UNSEEN, ODT_INLINE)
        # Word on the web calls it document2.xml.
        if names := [name for name in self._names if re.fullmatch(r"word/document\d*\.xml", name)]:
            return text_in(parse_xml(self._read(min(names))), DOCX_UNSEEN, DOCX_INLINE)
        raise UnreadableError("not a DOCX, ODT or EPUB; unpack it, or export it as PDF")

    def _chapters(self) -> list[bytes]:
        (index, *_) = self._values("META-INF/container.xml", "rootfile", "full-path")
        package = parse_xml(self._read(index))
        places = {item.get("id"): item.get("href", "") for item in package.iter("{*}item")}
        names = [
            posixpath.normpath(posixpath.join(posixpath.dirname(index), unquote(place)))
            for place in (places[each.get("idref")] for each in package.iter("{*}itemref"))
        ]
        if "META-INF/encryption.xml" in self._names:  # It may list no more than fonts.
            locked = self._values("META-INF/encryption.xml", "CipherReference", "URI")
            if set(map(unquote, locked)) & set(names):
                raise UnreadableError("encrypted EPUB: its text is locked")
        return [self._read(name) for name in names]

    def _values(self, name: str, tag: str, attribute: str) -> list[str]:
        return [each.get(attribute, "") for each in parse_xml(self._read(name)).iter(f"{{*}}{tag}")]

    def _read(self, name: str) -> bytes:
        member = self._archive.getinfo(name)
        self._allowance -= member.file_size
        if self._allowance < 0:
            raise UnreadableError(f"{TOO_LARGE} when unpacked")
        if member.compress_type not in (0, zlib.DEFLATED):  # Others unpack without bounds.
            raise UnreadableError("cannot unpack it: the format allows no such compression")
        with self._archive.open(member) as stream:
            return stream.read(member.file_size + 1)
