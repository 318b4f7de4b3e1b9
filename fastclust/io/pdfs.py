"""Read the text layer of PDFs, or render their pages."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray

from fastclust.errors import UnreadableError

LOCKED = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)

# PDFium is not thread-safe, even across documents, so every object lives and dies in this lock.
_pdfium = threading.RLock()


class Pdf:
    """An open PDF, whose pages are counted from 0."""

    def __init__(self, document: Any) -> None:
        self._document = document

    def __len__(self) -> int:
        with _pdfium:
            return len(self._document)

    def text(self, page: int) -> str:
        """Return the text layer of a page."""
        with self._page(page) as sheet, closing(sheet.get_textpage()) as layer:
            # PDFium marks a hyphen that ends a line with one of these.
            return layer.get_text_range().replace("\ufffe", "").replace("\x02", "")

    def has_images(self, page: int, *, or_outlines: bool) -> bool:
        """Say whether a page holds images, or on request outlines. Either may be writing."""
        kinds = [pdfium.raw.FPDF_PAGEOBJ_IMAGE] + [pdfium.raw.FPDF_PAGEOBJ_PATH] * or_outlines
        with self._page(page) as sheet:
            return any(True for _ in sheet.get_objects(kinds))

    def pixels(self, page: int, size: int, *, gray: bool = True) -> NDArray[np.uint8]:
        """Render a page with a longer side of `size` pixels."""
        with self._page(page) as sheet:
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
        with _calling():
            document = pdfium.PdfDocument(file)
        try:
            yield Pdf(document)
        finally:
            with _pdfium:
                document.close()


@contextmanager
def _calling() -> Iterator[None]:
    with _pdfium:
        try:
            yield
        except pdfium.PdfiumError as error:
            locked = error.err_code in LOCKED
            reason = "encrypted PDF: it needs a password" if locked else "damaged or truncated PDF"
            raise UnreadableError(reason) from None
