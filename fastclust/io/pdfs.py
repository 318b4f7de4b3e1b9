"""Read the text layer of PDFs, or render their pages."""

import math
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from ctypes import c_double, c_float
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray
from pypdfium2 import raw

from fastclust.errors import UnreadableError
from fastclust.io.formats import HEAD_BYTES
from fastclust.io.text_layer import has_true_heights, is_mostly_words, is_well_formed

LOCKED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
LONGEST_PRINTER_HEADER = 2**16
RUNS_SAMPLED, RUN_LENGTH = 10, 30  # Of a page's characters, which cost a few calls each.

# PDFium is not thread-safe, even across documents, so every object lives and dies in this lock.
_pdfium = threading.RLock()


class Layer(NamedTuple):
    """The text layer of a page, and what else is on the page."""

    text: str
    is_sound: bool
    """Whether the text passes for what the page shows."""
    is_hidden: bool
    """Whether most of it is invisible, as OCR leaves it."""
    pictured: float
    """The share of the page that images may cover."""
    outlines: int
    """How many paths are drawn, each of which may be a letter."""


class Pdf:
    """An open PDF, whose pages are counted from 0."""

    in_browsers = False

    def __init__(self, document: Any) -> None:
        self._document = document

    def __len__(self) -> int:
        with _pdfium:
            return len(self._document)

    def text(self, page: int) -> str:
        """Return the text layer of a page."""
        with self._page(page) as sheet, closing(sheet.get_textpage()) as layer:
            return _text(layer)

    def layer(self, page: int) -> Layer:
        """Return the text layer of a page, with the evidence for and against trusting it."""
        with self._page(page) as sheet, closing(sheet.get_textpage()) as layer:
            text, (heights, is_hidden) = _text(layer), _sample(layer)
            is_sound = is_well_formed(text) and (
                is_mostly_words(text) if is_hidden else has_true_heights(heights)
            )
            return Layer(text, is_sound, is_hidden, *_graphics(sheet))

    def pixels(
        self, page: int, size: int, *, gray: bool = True, typed: bool = True
    ) -> NDArray[np.uint8]:
        """Render a page with a longer side of `size` pixels, with or without its `typed` text."""
        with self._page(page) as sheet:
            for text in () if typed else sheet.get_objects([raw.FPDF_PAGEOBJ_TEXT]):
                raw.FPDFTextObj_SetTextRenderMode(text, raw.FPDF_TEXTRENDERMODE_INVISIBLE)
            scale = size / max(*sheet.get_size(), 1)
            with closing(sheet.render(scale, grayscale=gray, rev_byteorder=True)) as bitmap:
                return np.array(bitmap.to_numpy())

    @contextmanager
    def _page(self, page: int) -> Iterator[Any]:
        with _calling(), closing(self._document[page]) as sheet:
            yield sheet


@contextmanager
def open_pdf(path: str) -> Iterator[Pdf]:
    """Open a PDF without reading its pages."""
    with Path(path).open("rb") as file:
        start = file.read(LONGEST_PRINTER_HEADER).find(b"%PDF-")
        file.seek(max(start, 0))
        with _calling():  # PDFium looks for the start itself, but only nearby.
            document = pdfium.PdfDocument(file if start < HEAD_BYTES else file.read())
        try:
            yield Pdf(document)
        finally:
            with _pdfium:
                document.close()


def _text(layer: Any) -> str:
    # PDFium marks a hyphen that ends a line with one of these.
    return layer.get_text_range().replace("\ufffe", "").replace("\x02", "")


def _sample(layer: Any) -> tuple[list[tuple[str, float]], bool]:
    """Return some runs of characters with their drawn heights, and whether most are invisible."""
    count, handle = layer.count_chars(), layer.raw
    left, right, bottom, top = box = [c_double() for _ in range(4)]
    heights, modes = [], []
    for start in range(0, count, max(count // RUNS_SAMPLED, RUN_LENGTH)):
        is_level = abs(math.sin(raw.FPDFText_GetCharAngle(handle, start))) < math.sqrt(0.5)
        low, high = (bottom, top) if is_level else (left, right)
        for index in range(start, min(start + RUN_LENGTH, count)):
            raw.FPDFText_GetCharBox(handle, index, *box)
            code = min(raw.FPDFText_GetUnicode(handle, index), sys.maxunicode)
            heights.append((chr(code), high.value - low.value))
        heights.append((" ", 0.0))
        # The spaces and line ends that PDFium adds belong to no object.
        owners = (raw.FPDFText_GetTextObject(handle, start + ahead) for ahead in range(3))
        modes += [raw.FPDFTextObj_GetTextRenderMode(owner) for owner in owners if owner]
    return heights, 2 * modes.count(raw.FPDF_TEXTRENDERMODE_INVISIBLE) > len(modes)


def _graphics(sheet: Any) -> tuple[float, int]:
    """Return the share of the page under objects that hold an image, and the number of paths."""
    area, outlines = 0.0, 0
    left, bottom, right, top = box = [c_float() for _ in range(4)]
    for index in range(raw.FPDFPage_CountObjects(sheet.raw)):
        item = raw.FPDFPage_GetObject(sheet.raw, index)
        kinds = _kinds(item)
        outlines += kinds.count(raw.FPDF_PAGEOBJ_PATH)
        if raw.FPDF_PAGEOBJ_IMAGE in kinds and raw.FPDFPageObj_GetBounds(item, *box):
            area += (right.value - left.value) * (top.value - bottom.value)
    return area / max(math.prod(sheet.get_size()), 1), outlines


def _kinds(item: Any) -> list[int]:
    """Return the kind of an object, or of each that a form holds."""
    kind = raw.FPDFPageObj_GetType(item)
    if kind != raw.FPDF_PAGEOBJ_FORM:
        return [kind]
    parts = (
        raw.FPDFFormObj_GetObject(item, at) for at in range(raw.FPDFFormObj_CountObjects(item))
    )
    return [kind for part in parts for kind in _kinds(part)]


@contextmanager
def _calling() -> Iterator[None]:
    with _pdfium:
        try:
            yield
        except pdfium.PdfiumError as error:
            locked = error.err_code in LOCKED
            reason = "encrypted PDF: it needs a password" if locked else "damaged or truncated PDF"
            raise UnreadableError(reason) from None
