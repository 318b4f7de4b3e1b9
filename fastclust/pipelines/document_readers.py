"""The readers of documents: as text, as page images, and to see what a file holds."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from fastclust.errors import UnreadableError
from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.io.text import decode
from fastclust.pipelines.tasks import WHOLE, File, Reader

MAX_PAGES = 20_000
MAX_TEXT_BYTES = 256 * 2**20
# How many pages, spread through a file, stand for the whole of it.
PAGES_FOR_TEXT = 24
PAGES_FOR_SCANS = 6
STAMP_LETTERS = 200  # Beside an image, less text than this may be only a stamp on a scan.
EXCERPT_CHARACTERS = 300


def text_reader(descriptor: Descriptor[str]) -> Reader:
    """Return a reader of text files and of the text layer of PDFs."""
    return Reader(descriptor.name, _open, _decode_text, descriptor.describe)


def scan_reader(descriptor: Descriptor[Any], size: int) -> Reader:
    """Return a reader of pictures and PDFs as gray pages with a longer side of at least `size`."""
    decode_pages = partial(_decode_scans, size=size)
    return Reader(f"{descriptor.name}@{size}", _open, decode_pages, descriptor.describe)


def _open(file: File) -> AbstractContextManager[Any]:
    """Open a text file as its text, and any other as a sequence of pages."""
    if file.kind != "text":
        return _open_pages(file)
    if file.stamp.size > MAX_TEXT_BYTES:
        raise UnreadableError(f"over the limit of {MAX_TEXT_BYTES >> 20} MiB for a text file")
    return nullcontext(decode(Path(file.path).read_bytes()))


@contextmanager
def _open_pages(file: File) -> Iterator[Any]:
    # Imported here, so that a job on plain texts waits for neither PDFium nor OpenCV.
    opened: AbstractContextManager[Any]
    if file.kind == "pdf":
        from fastclust.io.pdfs import open_pdf

        opened = open_pdf(file.path)
    else:
        from fastclust.io.pictures import open_picture

        opened = open_picture(file.path)
    with opened as pages:
        yield pages


def _chosen(source: Any, page: int, most: int) -> list[int]:
    """Return the index of `page`, or for a whole file the middles of `most` equal stretches."""
    if page != WHOLE:
        return [page - 1]
    count = len(source)
    if not 0 < count <= MAX_PAGES:
        raise UnreadableError(f"has {count:,} pages; it must have from 1 to {MAX_PAGES:,}")
    return sorted({(2 * stretch + 1) * count // (2 * most) for stretch in range(most)})


def _decode_text(source: Any, page: int) -> tuple[str, str]:
    text = source
    if not isinstance(source, str):
        text = "\n".join(map(source.text, _chosen(source, page, PAGES_FOR_TEXT)))
    excerpt = " ".join(text.lstrip()[: 2 * EXCERPT_CHARACTERS].split())[:EXCERPT_CHARACTERS]
    return text, excerpt.encode(errors="replace").decode()


def _decode_scans(source: Any, page: int, *, size: int) -> tuple[Iterator[Any], bytes]:
    from fastclust.io.pictures import thumbnail

    pages = (source.pixels(at, size, gray=True) for at in _chosen(source, page, PAGES_FOR_SCANS))
    first = next(pages)
    return chain([first], pages), thumbnail(first)


def _survey(source: Any) -> Arrays:
    chosen = _chosen(source, WHOLE, PAGES_FOR_TEXT)
    written = drawn = 0
    for page in chosen if hasattr(source, "text") else ():
        letters = sum(map(str.isalpha, source.text(page)))
        is_drawn = letters < STAMP_LETTERS and source.has_images(page, or_outlines=not letters)
        drawn += is_drawn
        written += letters > 0 and not is_drawn
    return {"pages": np.array(len(source)), "scanned": np.array(drawn > written)}


def _as_it_is(source: Any, page: int) -> tuple[Any, None]:
    return source, None


SURVEY = Reader("survey-1", _open, _as_it_is, _survey)
"""Counts the ``pages`` of a PDF or picture, and says if a PDF is ``scanned``, with no text."""
