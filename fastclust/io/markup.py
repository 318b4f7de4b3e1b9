"""The text that a reader sees in HTML and XML. Nothing that they refer to is opened."""

import re
from collections.abc import Iterable
from typing import Any

from fastclust.errors import UnreadableError

SNIFFED = 1024  # Characters.
OPENS_WITH_TAG = re.compile(r"\s*<[?!A-Za-z]")
HTML = re.compile(r"<(!doctype\s+html|html)[\s>]", re.IGNORECASE)

UNSEEN = ["script", "style", "template", "noscript", "teiHeader", "Metadata", "binary"]
# Tags that may stand inside a word, in HTML and TEI. Every other one parts words.
INLINE = ["a", "abbr", "b", "em", "font", "i", "mark", "small", "span", "strong", "sub", "sup"]
INLINE += ["u", "wbr", "c", "ex", "hi", "supplied", "unclear"]


def visible_text(text: str) -> str:
    """Return `text` as it is, or if it is HTML or XML, what it shows.

    >>> visible_text("<style>p {}</style><p>Caf&eacute;</p><!-- no --><p>n<b>oi</b>r</p>")
    'Café noir'
    """
    if text.find("<", 0, SNIFFED) < 0:
        return text
    if HTML.search(text, 0, SNIFFED) and not text.lstrip().startswith("<?xml"):
        return html_text(text)
    if not OPENS_WITH_TAG.match(text):
        return text
    try:
        root = parse_xml(text.lstrip().encode(errors="replace"), "utf-8")
    except UnreadableError:  # A fragment, a file that breaks off, or XHTML with named entities.
        return html_text(text)
    return text_in(root)


def html_text(text: str) -> str:
    """Return what a browser shows of `text`, however it is malformed."""
    from lxml import etree

    # Without huge_tree, whatever follows 256 unclosed tags is dropped.
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True)
    root = etree.fromstring(text.encode(errors="replace"), parser)
    return "" if root is None else text_in(root)


def parse_xml(data: bytes, encoding: str | None = None) -> Any:
    """Return the root of well-formed XML, expanding only the entities that it defines itself."""
    from lxml import etree

    parser = etree.XMLParser(encoding=encoding, resolve_entities="internal", no_network=True)
    try:
        return etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise UnreadableError(f"damaged XML: {error.msg}") from None


def text_in(root: Any, unseen: Iterable[str] = UNSEEN, inline: Iterable[str] = INLINE) -> str:
    """Return the text below an element, which is changed. Tags match in any namespace."""
    from lxml import etree

    # ALTO keeps its words in an attribute. The HTML parser gives names in lower case.
    words = [
        word.get("CONTENT") or word.get("content") for word in root.iter("{*}String", "string")
    ]
    if any(words):
        return " ".join(filter(None, words))
    hidden = [etree.Comment, etree.ProcessingInstruction, *(f"{{*}}{tag}" for tag in unseen)]
    etree.strip_elements(root, *hidden, with_tail=False)
    etree.strip_tags(root, *(f"{{*}}{tag}" for tag in inline))
    return " ".join(root.itertext()).strip()
