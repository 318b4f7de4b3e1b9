import gzip
import zipfile
from email.message import EmailMessage
from io import BytesIO

import pytest

from fastclust.errors import UnreadableError
from fastclust.io import documents
from fastclust.io.documents import read_document
from fastclust.io.formats import kind_of
from tests.samples import text_pdf

WORDS = ["Вчера", "вечером", "мы", "шли", "через", "площадь"]
TEXT = " ".join(WORDS)
SPLIT = "Вче{}ра{} вечером{}мы шли через площадь"  # Takes inline markup, then a break.
CONTAINER = '<container xmlns="urn:c"><rootfile full-path="book/index.opf"/></container>'
INDEX = """<package xmlns="urn:p"><item id="a" href="one%201.html"/><item id="b" href="../2.html"/>
<item id="c" href="unused.html"/><itemref idref="b"/><itemref idref="a"/></package>"""


def packed(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def docx(body):
    document = f'<w:document xmlns:w="urn:w"><w:p><w:r><w:t>{body}</w:t></w:r></w:p></w:document>'
    return {"[Content_Types].xml": "<Types/>", "word/document.xml": document}


def mail(cte, charset="utf-8", html=False):
    message = EmailMessage()
    message["From"], message["Subject"] = "a@example.org", "Minutes of the meeting"
    message.set_content(TEXT, cte=cte, charset=charset)
    if html:
        message.add_alternative(f"<style>p {{}}</style><p>{TEXT}</p>", subtype="html")
        message.add_attachment("an attached text", filename="a.txt")
    return bytes(message)


EPUB = {
    "mimetype": "application/epub+zip",
    "META-INF/container.xml": CONTAINER,
    "book/index.opf": INDEX,
    "book/one 1.html": "<html><body>мы шли через площадь</body></html>",
    "2.html": "<html><style>p {}</style><p>Вчера&nbsp;вечером</p></html>",
    "book/unused.html": "<p>unused</p>",
}
HTML = (
    "<!DOCTYPE html><html><head><style>p {color: red}</style><script>if (a<b) go()</script>"
    f"</head><body><!-- a comment --><p>{SPLIT.format('<b>', '</b>', '<br>')}"
)
XHTML = """<?xml version="1.0"?><!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.1//EN" "xhtml11.dtd">
<html xmlns="urn:h"><head><title/><script src="a.js"/></head><body><p>{}</p></body></html>"""
ALTO = f"""<?xml version="1.0"?><alto xmlns="urn:alto"><fileName>scan</fileName>
{"".join(f'<String ID="w" CONTENT="{word}"/><SP/>' for word in WORDS)}</alto>"""
TEI = f"""<TEI xmlns="urn:tei"><teiHeader><p>Licence</p></teiHeader><?pi no?>
<text>{SPLIT.format("<hi>", "</hi>", "<lb/>")}</text></TEI>"""
ODT = f"""<o:document xmlns:o="urn:o"><o:p>{SPLIT.format("<o:span>", "</o:span>", "<o:s/>")}
<o:annotation>remark</o:annotation></o:p></o:document>"""
RUN = "</w:t></w:r><w:proofErr/><w:r><w:rPr><w:b/></w:rPr><w:instrText>PAGE</w:instrText><w:t>"
FORMS = {
    "html": HTML.encode(),
    "utf-16 html": HTML.encode("utf-16"),
    "declared html": f'<html><meta charset="koi8-r"><p>{TEXT}'.encode("koi8-r"),
    "deep html": f"<html>{'<div>' * 400}{TEXT}".encode(),
    "xhtml": XHTML.format(TEXT).encode(),
    "xhtml with entities": XHTML.format(TEXT.replace(" ", "&nbsp;")).encode(),
    "fragment": f"<p>{TEXT}<p><script>go()</script>".encode(),
    "alto": ALTO.encode(),
    "cut alto": ALTO[:-7].encode(),
    "tei": TEI.encode(),
    "own entity": f'<!DOCTYPE a [<!ENTITY t "{TEXT}">]><a>&t;</a>'.encode(),
    "8bit mail": mail("8bit"),
    "quoted mail": mail("quoted-printable", "koi8-r"),
    "base64 mail": mail("base64").replace(b"\n", b"\r\n"),
    "mail with parts": mail("base64", html=True),
    "mailbox": b"From a@example.org Mon Jan  1 00:00:00 2001\n" + mail("base64"),
    "memo": f"From: Anna\nTo: Boris\n\n{TEXT}".encode(),
    "docx": packed(docx(SPLIT.format(RUN, RUN, "</w:t></w:r></w:p><w:p><w:r><w:t>"))),
    "odt": packed({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": ODT}),
    "epub": packed(EPUB),
}


@pytest.mark.parametrize("wrap", [bytes, gzip.compress])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_words_alone(form, wrap):
    data = wrap(FORMS[form])
    assert kind_of(data[:1024], f"a.{form}") == "text"
    assert read_document(data).text.split() == WORDS


@pytest.mark.parametrize(
    "text", ["1\n00:00:01,000 --> 00:00:02,000\nHello\n", "if a < b: go", "Note: one\nAlso: two\n"]
)
def test_plain_text_is_left_as_it_is(text):
    assert read_document(text.encode()).text == text


def test_mail_keeps_its_own_encoding():
    assert read_document(mail("8bit", "koi8-r"), "cp1252") == (f"{TEXT}\n", "koi8-r")


def test_nothing_that_a_file_refers_to_is_opened(tmp_path):
    (other := tmp_path / "other").write_text("private")
    (rules := tmp_path / "rules.dtd").write_text('<!ENTITY x "private">')
    for doctype in (f'[<!ENTITY x SYSTEM "{other.as_uri()}">]', f'SYSTEM "{rules.as_uri()}"'):
        text = read_document(f"<!DOCTYPE a {doctype}><a>open &x;</a>".encode()).text
        assert "open" in text
        assert "private" not in text


def test_entities_do_not_multiply():
    entities = "".join(f'<!ENTITY e{at + 1} "{f"&e{at};" * 10}">' for at in range(9))
    data = f'<!DOCTYPE a [<!ENTITY e0 "laugh">{entities}]><a>&e9;</a>'.encode()
    assert len(read_document(data).text) < len(data)


@pytest.mark.parametrize("data", [gzip.compress(b"a " * 600), packed(docx("a " * 600))])
def test_unpacking_stops_at_the_limit(data, monkeypatch):
    monkeypatch.setattr(documents, "MAX_TEXT_BYTES", 1000)
    with pytest.raises(UnreadableError, match="over the limit"):
        read_document(data)


LOCK = '<encryption><CipherReference URI="2.html"/></encryption>'
UNREADABLE = {
    "damaged or truncated gzip": gzip.compress(HTML.encode())[:-30],
    "damaged or truncated document": FORMS["docx"][:-30],
    "damaged XML": packed(docx("<unclosed>")),
    "gzipped pdf": gzip.compress(text_pdf(["words"])),
    "--field": gzip.compress(b'{"text": "a"}\n{"text": "b"}'),
    "not a DOCX": packed({"[Content_Types].xml": "", "ppt/presentation.xml": ""}),
    "no such compression": packed(docx(TEXT), zipfile.ZIP_BZIP2),
    "encrypted EPUB": packed(EPUB | {"META-INF/encryption.xml": LOCK}),
    "needs a password": packed({"content.xml": "?", "META-INF/manifest.xml": "<encryption-data>"}),
}


@pytest.mark.parametrize("cause", UNREADABLE)
def test_what_cannot_be_read_is_named(cause):
    with pytest.raises(UnreadableError, match=cause):
        read_document(UNREADABLE[cause])


def test_a_named_encoding_does_not_make_binary_files_text():
    with pytest.raises(UnreadableError, match="not text in cp1252"):
        read_document(bytes(range(256)), "cp1252")


def test_damage_anywhere_gives_a_text_or_a_reason(rng):
    outcomes = set()
    for data in [*FORMS.values(), gzip.compress(FORMS["html"])] * 20:
        damaged = bytearray(data)
        damaged[rng.integers(len(data))] = rng.integers(256)
        try:
            outcomes.add(type(read_document(bytes(damaged)).text))
        except UnreadableError:
            outcomes.add(UnreadableError)
    assert outcomes == {str, UnreadableError}
