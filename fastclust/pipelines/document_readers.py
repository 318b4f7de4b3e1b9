"""The readers of documents: as text, as page images, and to count their pages."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from io import FileIO
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from fastclust.errors import FeaturelessError, UnreadableError
from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.text import script_of
from fastclust.io.documents import MAX_TEXT_BYTES, TOO_LARGE, read_document
from fastclust.io.markup import visible_text
from fastclust.io.text import Text
from fastclust.pipelines.tasks import WHOLE, File, Reader, as_facts

if TYPE_CHECKING:
    from fastclust.io.pdfs import Layer, Pdf

# Raise these when the same file would be read differently.
TEXT_VERSION, PDF_VERSION, SCAN_VERSION = 1, 1, 1

MAX_PAGES = 20_000
# How many pages, spread through a file, stand for the whole of it.
PAGES_FOR_TEXT = 24
PAGES_FOR_SCANS = 6
EXCERPT_CHARACTERS = 300

# A page is searched for writing that was not typed if images cover this share of it. Lower finds
# smaller scans, and renders more pages that have only a figure.
PICTURED = 0.3
# With more glyphs than this in its images, a page is a scan whatever is typed on it. With fewer,
# they may be a letterhead or the labels of a figure.
PAGE_GLYPHS = 300
FEWEST_OCR_CHARACTERS = 200  # Less hidden text than this has not read the page.

TYPED, SCANNED = "", "no text layer"
GARBLED = "its text layer is garbled; --render compares PDFs as page images"


def text_reader(descriptor: Descriptor[str], encoding: str | None) -> Reader:
    """Return a reader of the files that hold text, whatever wraps it."""
    recipe = f"{descriptor.name}@text-{TEXT_VERSION},{encoding or 'detected'}"
    return _reader_of_text(recipe, _open_text, partial(_decode_text, encoding), descriptor)


def field_reader(descriptor: Descriptor[str]) -> Reader:
    """Return a reader of the texts from tables, each the UTF-8 `content` of a `File`."""
    recipe = f"{descriptor.name}@field-{TEXT_VERSION}"
    return _reader_of_text(recipe, _open_text, _decode_field, descriptor)


def pdf_reader(descriptor: Descriptor[str], *, trust_ocr: bool) -> Reader:
    """Return a reader of text layers. A row whose `read_as` is ``"image"`` has none to trust."""
    recipe = f"{descriptor.name}@pdf-{PDF_VERSION},{'with' if trust_ocr else 'without'}-ocr"
    return _reader_of_text(recipe, _open_pages, partial(_decode_layers, trust_ocr), descriptor)


def scan_reader(descriptor: Descriptor[Any], size: int) -> Reader:
    """Return a reader of pictures and PDFs as gray pages with a longer side of at least `size`."""
    recipe, decode = f"{descriptor.name}@{size},{SCAN_VERSION}", partial(_decode_scans, size)
    return Reader(recipe, _open_pages, decode, descriptor.describe, _scan_facts)


def _reader_of_text(
    recipe: str, open_file: Callable[..., Any], decode: Any, descriptor: Descriptor[str]
) -> Reader:
    return Reader(recipe, open_file, decode, partial(_describe, descriptor.describe), _text_facts)


def _open_text(file: File) -> AbstractContextManager[bytes]:
    if file.stamp.size > MAX_TEXT_BYTES:
        raise UnreadableError(TOO_LARGE)
    if file.content is not None:
        return nullcontext(file.content)
    with FileIO(file.path) as stream:  # A Path and a buffer take longer than reading a short text.
        return nullcontext(stream.readall())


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
    count = _page_count(source)
    return sorted({(2 * stretch + 1) * count // (2 * most) for stretch in range(most)})


def _page_count(source: Any) -> int:
    if not 0 < (count := len(source)) <= MAX_PAGES:
        raise UnreadableError(f"has {count:,} pages; it must have from 1 to {MAX_PAGES:,}")
    return count


def _decode_text(encoding: str | None, content: bytes, page: int) -> tuple[Text, str]:
    return _with_excerpt(read_document(content, encoding))


def _decode_field(content: bytes, page: int) -> tuple[Text, str]:
    return _with_excerpt(Text(visible_text(content.decode()), ""))


def _decode_layers(trust_ocr: bool, pdf: "Pdf", page: int) -> tuple[Text | str, str | None]:
    """Return the text of a PDF, or why not, if its layers miss or garble most of the writing."""
    layers = {at: pdf.layer(at) for at in _chosen(pdf, page, PAGES_FOR_SCANS)}
    letters: Counter[str] = Counter()
    if any(layer.text.strip() for layer in layers.values()):
        for at, layer in layers.items():
            letters += _writing(pdf, at, layer, trust_ocr)
    elif any(layer.pictured or layer.outlines for layer in layers.values()):
        return SCANNED, None
    if letters[TYPED] < letters[SCANNED] + letters[GARBLED]:
        return max(SCANNED, GARBLED, key=letters.__getitem__), None
    chosen = _chosen(pdf, page, PAGES_FOR_TEXT)
    texts = (layers[at].text if at in layers else pdf.text(at) for at in chosen)
    return _with_excerpt(Text("\n".join(texts), ""))


def _writing(pdf: "Pdf", page: int, layer: "Layer", trust_ocr: bool) -> Counter[str]:
    """Say whether the writing on a page is typed, scanned or garbled, and how much there is."""
    characters = len("".join(layer.text.split()))
    if layer.is_hidden and layer.pictured:
        is_read = trust_ocr and layer.is_sound and characters >= FEWEST_OCR_CHARACTERS
        return Counter({TYPED if is_read else SCANNED: characters})
    if glyphs := _untyped(pdf, page, layer)[1]:
        return Counter({SCANNED: glyphs})
    return Counter({TYPED if layer.is_sound else GARBLED: characters})


def _untyped(pdf: "Pdf", page: int, layer: "Layer") -> tuple[Any, int]:
    """Return a scan without what is typed over it, and its number of glyphs; or None and 0."""
    letters = sum(map(str.isalpha, layer.text))
    if layer.pictured > PICTURED or layer.outlines > letters:
        from fastclust.features import pages

        pixels = pdf.pixels(page, pages.WORKING_SIZE, typed=False)
        if (glyphs := pages.count_glyphs(pixels)) > min(letters // 2, PAGE_GLYPHS):
            return pixels, glyphs
    return None, 0


def _with_excerpt(text: Text) -> tuple[Text, str]:
    start = text.text.lstrip()[:EXCERPT_CHARACTERS]
    return text, " ".join(start.split()).encode(errors="replace").decode()


def _describe(describe: Callable[[str], Arrays], text: Text | str) -> Arrays:
    if isinstance(text, str):
        raise FeaturelessError(text)
    return describe(text.text)


def _text_facts(text: Text | str, record: Arrays | None) -> str:
    if isinstance(text, str):
        return as_facts(read_as="image")
    script = script_of(record) if record else ""
    return as_facts(read_as="text", script=script, encoding=text.encoding)


def _decode_scans(size: int, source: Any, page: int) -> tuple[Iterator[Any], bytes]:
    from fastclust.io.pictures import thumbnail

    pages = (_page_image(source, at, size) for at in _chosen(source, page, PAGES_FOR_SCANS))
    first = next(pages)
    return chain([first], pages), thumbnail(first, large=not source.in_browsers)


def _page_image(source: Any, page: int, size: int) -> Any:
    """Return a page, without any stamp: that is seldom in the script of the scan below it."""
    if hasattr(source, "layer") and (layer := source.layer(page)).text and not layer.is_hidden:
        scan, _ = _untyped(source, page, layer)
        if scan is not None:
            return scan
    return source.pixels(page, size, gray=True)


def _scan_facts(pages: Any, record: Arrays | None) -> str:
    from fastclust.piles.pictures import rotation

    return as_facts(read_as="image", rotation=rotation(record) if record else None)


def _decode_count(source: Any, page: int) -> tuple[int, None]:
    return _page_count(source), None


def _count_record(count: int) -> Arrays:
    return {"pages": np.array(count)}


PAGE_COUNTER = Reader("pages-1", _open_pages, _decode_count, _count_record)
"""Counts the ``pages`` of a PDF or picture."""
