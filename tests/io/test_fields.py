import gzip
import json

import pytest

from fastclust.errors import UnreadableError
from fastclust.io import fields
from fastclust.io.fields import read_field

TEXTS = ['Il a dit : "déjà, là"', "two\nlines; déjà été à côté"]
RECORDS = [{"id": at, "text": text} for at, text in enumerate(TEXTS)]
LINES = "\n".join(map(json.dumps, RECORDS))
CSV = 'id{0}text\r\n0{0}"Il a dit : ""déjà, là"""\r\n1{0}"two\nlines; déjà été à côté"\r\n'
FORMS = {
    "lines": LINES.encode(),
    "windows lines": (LINES.replace("\n", "\r\n\r\n") + "\r\n").encode("utf-8-sig"),
    "powershell lines": LINES.encode("utf-16"),
    "array": json.dumps(RECORDS).encode(),
    "indented array": json.dumps(RECORDS, indent=2, ensure_ascii=False).encode(),
    "commas": CSV.format(",").encode(),
    "semicolons": CSV.format(";").encode("utf-8-sig"),
    "tabs": CSV.format("\t").encode("utf-16"),
}


def read(tmp_path, data, field="text", encoding=None):
    (tmp_path / "table").write_bytes(data)
    return read_field(str(tmp_path / "table"), field, encoding).texts


@pytest.mark.parametrize("wrap", [bytes, gzip.compress])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_texts(tmp_path, form, wrap):
    assert read(tmp_path, wrap(FORMS[form])) == [text.encode() for text in TEXTS]


def test_a_bad_record_keeps_its_place(tmp_path):
    data = b'{"cut\n{"a": {"b": "deep"}}\n{"a": 1}\n{"a.b": "flat"}\n{"a": {"b": null}}'
    lacking = "has no text under 'a.b'"
    assert read(tmp_path, data, "a.b") == ["not a JSON object", b"deep", lacking, b"flat", lacking]


@pytest.mark.parametrize("form", ["lines", "commas"])
def test_a_wrong_field_names_the_right_ones(tmp_path, form):
    with pytest.raises(UnreadableError, match=r"'body'.*'id', 'text'"):
        read(tmp_path, FORMS[form], "body")


def test_json_in_a_code_page_needs_its_name(tmp_path):
    with pytest.raises(UnreadableError, match="--encoding"):
        read(tmp_path, b'{"text": "caf\xe9"}')
    assert read(tmp_path, b'{"text": "caf\xe9"}', encoding="cp1252") == ["café".encode()]


@pytest.mark.parametrize("wrap", [bytes, gzip.compress])
def test_the_size_is_limited(tmp_path, monkeypatch, wrap):
    monkeypatch.setattr(fields, "MAX_TABLE_BYTES", 2000)
    with pytest.raises(UnreadableError, match="over the limit"):
        read(tmp_path, wrap(f"{LINES}\n".encode() * 50))
