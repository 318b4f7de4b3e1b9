"""Each PDF is read as text or as an image, on its own evidence."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from fastclust import cluster_documents
from fastclust.io import pdfs
from fastclust.pipelines.stage import MOST_TASKS_PER_FILE
from tests.samples import lines_of, prose, scan, text_pdf

LETTERS = [*range(65, 91), *range(97, 123)]


def page_pdf(text, *, image=None, mapping=None, hidden=False, turned=False):
    """Return a page of typed `text` over an `image`, with a `mapping` of its codes to Unicode."""

    def stream(data, more=""):
        return f"<<{more}/Length {len(data)}>>stream\n".encode() + data + b"\nendstream"

    shown = " ".join(f"<{line.encode('latin-1').hex()}>Tj T*" for line in lines_of(text, 100))
    place = "0 1 -1 0 20 20" if turned else "1 0 0 1 20 630"
    content = f"BT /F 7 Tf {3 * hidden} Tr 8 TL {place} Tm {shown} ET"
    font = "/Type/Font/Subtype/Type1/BaseFont/Times-Roman/Encoding/WinAnsiEncoding"
    uses, extra = "", b"null"
    if image:
        content, uses = f"q 450 0 0 585 25 0 cm/I Do Q {content}", "/XObject<</I 5 0 R>>"
        form = "/Subtype/Image/ColorSpace/DeviceGray/BitsPerComponent 8"
        extra = stream(image.tobytes(), f"{form}/Width {image.width}/Height {image.height}")
    elif mapping:
        pairs = " ".join(f"<{code:02X}><{mapping(code):04X}>" for code in LETTERS)
        font += "/ToUnicode 5 0 R"
        extra = stream(f"begincmap {len(LETTERS)} beginbfchar {pairs} endbfchar endcmap".encode())
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 500 650]/Contents 4 0 R"
        + f"/Resources<</Font<</F<<{font}>>>>{uses}>>>>".encode(),
        stream(content.encode()),
        extra,
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % each for each in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>"  # PDFium builds the missing index.


def ways(folder, files, *arguments, **options):
    for name, content in files.items():
        (folder / name).write_bytes(content)
    result = cluster_documents(folder, *arguments, n_jobs=1, **options)
    return {Path(row.name).name: row.read_as for row in result.rows}


def test_each_pdf_is_judged_by_itself(tmp_path, rng):
    text, page = prose(0, 0), scan(prose(0, 1))
    backdrop = Image.fromarray(rng.integers(200, 256, (4, 3), np.uint8)).resize((300, 400))
    scrambled = dict(zip(LETTERS, rng.permutation(LETTERS[26:] * 2), strict=True))
    crumbs = " ".join(word[: 1 + at % 3].upper() for at, word in enumerate(text.split()))
    as_text = {
        "typed": page_pdf(text),
        "turned": page_pdf(text, turned=True),
        "capitals": page_pdf(text.upper()),
        "slide": page_pdf(text[:90], image=backdrop),
        "ocr": page_pdf(text, image=page, hidden=True),
        "print job": b"\x1b%-12345X" + b"@PJL COMMENT padding\r\n" * 90 + text_pdf([text]),
    }
    as_image = {
        "scan": page_pdf("", image=page),
        "short stamp": page_pdf(text[:40], image=page),
        "long stamp": page_pdf(prose(0, 2, 700), image=page),
        "hidden stamp": page_pdf(text[:90], image=page, hidden=True),
        "failed ocr": page_pdf(crumbs, image=page, hidden=True),
        "shifted": page_pdf(text, mapping=lambda code: code + 1),
        "glyph numbers": page_pdf(text, mapping=lambda code: code - 29),
        "scrambled": page_pdf(text, mapping=scrambled.get, turned=True),
        "private use": page_pdf(text, mapping=lambda code: 0xF000 + code),
        "wrong code page": page_pdf(text, mapping=lambda code: 0xE0 + code % 23),
        "wrong script": page_pdf(text, mapping=lambda code: 0x430 + code % 32),
    }
    expected = dict.fromkeys(as_text, "text") | dict.fromkeys(as_image, "image")
    assert ways(tmp_path, as_text | as_image) == expected


@pytest.mark.parametrize(
    ("options", "typed", "ocr"),
    [
        ({}, "text", "text"),
        ({"by": "script"}, "text", "image"),
        ({"render": True}, "image", "image"),
        ({"n_clusters": 1}, "image", "image"),
    ],
)
def test_options_have_more_pdfs_rendered(tmp_path, options, typed, ocr):
    page = scan(prose(0, 1))
    files = {
        "typed": text_pdf([prose(0, 0)]),
        "ocr": page_pdf(prose(0, 1), image=page, hidden=True),
        "scan": page_pdf("", image=page),
    }
    assert ways(tmp_path, files, **options) == {"typed": typed, "ocr": ocr, "scan": "image"}


def test_a_garbled_pdf_joins_scans_but_does_not_repeat_a_group_of_texts(tmp_path):
    (tmp_path / "garbled").write_bytes(page_pdf(prose(0, 0), mapping=lambda code: code + 1))
    assert cluster_documents(tmp_path).labels.tolist() == [0]
    (tmp_path / "typed").write_bytes(page_pdf(prose(0, 1)))
    garbled, typed = cluster_documents(tmp_path).rows
    assert (garbled.status, typed.status) == ("unmatched", "ok")
    assert "--render" in garbled.reason
    scan(prose(0, 2)).save(tmp_path / "scan.png")
    assert (cluster_documents(tmp_path).labels >= 0).all()


def test_a_scan_is_described_without_its_stamp(tmp_path):
    page = scan(prose(0, 1))
    for name, stamp in {"bare": "", "stamped": prose(1, 0)}.items():
        (tmp_path / name).write_bytes(page_pdf(stamp, image=page))
    result = cluster_documents(tmp_path)
    bare, stamped = result._state.previews([row.record for row in result.rows])
    assert bare == stamped


def test_each_page_is_judged_where_pages_are_rows(tmp_path):
    book = pdfs.pdfium.PdfDocument(text_pdf([prose(0, 0), prose(0, 1)]))
    book.import_pages(pdfs.pdfium.PdfDocument(page_pdf("", image=scan(prose(0, 2)))), index=1)
    book.save(tmp_path / "book.pdf")
    rows = cluster_documents(tmp_path, per_page=True).rows
    assert [(row.page, row.read_as) for row in rows] == [(1, "text"), (2, "image"), (3, "text")]
    assert [row.read_as for row in cluster_documents(tmp_path).rows] == ["text"]


def test_a_longer_file_is_not_opened_more_often(tmp_path, monkeypatch):
    (tmp_path / "long.pdf").write_bytes(text_pdf([""] * 3000))
    opened, open_pdf = [], pdfs.open_pdf
    monkeypatch.setattr(pdfs, "open_pdf", lambda path: opened.append(path) or open_pdf(path))
    assert len(cluster_documents(tmp_path, per_page=True, n_jobs=1).rows) == 3000
    assert len(opened) <= MOST_TASKS_PER_FILE + 2
