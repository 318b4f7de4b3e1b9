import pytest

from fastclust.io.formats import kind_of
from tests.samples import text_pdf


@pytest.mark.parametrize(
    "text",
    [
        "MMORPG players",
        "IIRS is an institute",
        "GIF89a added animation",
        "fLaC is a codec",
        "A PDF starts with\n%PDF-1.7\nand goes on",
        "Odd %PDF-1.7" + " %" * 200,
        "{braces} and, commas\nin, prose",
    ],
)
def test_prose_is_text_whatever_it_starts_with(text):
    assert kind_of(text.encode()) == "text"


@pytest.mark.parametrize(
    "header", [b"", b"\xef\xbb\xbf\n", b"\x1b%-12345X@PJL JOB\n", b"HTTP/1.1 200 OK\r\n\r\n"]
)
def test_a_pdf_is_found_behind_a_header(header):
    assert kind_of(header + text_pdf(["words"])) == "pdf"


def test_tables_are_known_by_name_and_json_lines_by_content_too():
    assert kind_of(b"id,text\n1,a", "A.CSV") == kind_of(b"\x1f\x8b", "a.jsonl.gz") == "table"
    assert kind_of(b'{"text": "a"}\n{"text": "b"}\n', "dump") == "table"
    assert kind_of(b"\x89PNG\r\n\x1a\n", "a.csv") == "picture"
