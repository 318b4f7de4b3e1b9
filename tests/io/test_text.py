import pytest

from fastclust.errors import UnreadableError, UsageError
from fastclust.io.text import checked_encoding, decode_text

FRENCH = "L'été dernier, les élèves sont allés à la rivière près du château pour y pêcher. "
CZECH = "Včera večer jsme šli přes náměstí k řece a dívali se, jak lodě připlouvají k břehu. "
RUSSIAN = "Вчера вечером мы шли через площадь к реке и смотрели, как лодки подходят к берегу. "
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]


@pytest.mark.parametrize(
    ("text", "encodings"),
    [
        (FRENCH, ["cp1252", "cp850", "mac-roman"]),
        (CZECH, ["cp1250", "iso8859-2", "cp852"]),
        (RUSSIAN, ["cp1251", "koi8-r", "iso8859-5", "cp866", "mac-cyrillic"]),
    ],
)
def test_a_text_reads_the_same_however_it_is_saved(text, encodings):
    for encoding in UNICODE + encodings:
        data = (4 * text).encode(encoding)
        found = decode_text(data)
        assert found.text == 4 * text == data.decode(found.encoding), encoding


def test_a_named_encoding_is_obeyed():
    assert decode_text(b"Espa\xf1a", "cp1252") == ("España", "cp1252")
    assert decode_text(b"Espa\xf1a", "cp1250").text == "Espańa"
    assert decode_text("é".encode("utf-8-sig"), "utf-8").text == "é"


@pytest.mark.parametrize("text", [FRENCH, CZECH, RUSSIAN])
@pytest.mark.parametrize("stray", [b"\xe9", b"\x92", b"\xff"])
def test_utf8_with_a_stray_byte_is_refused_and_not_garbled(text, stray):
    data = f"{text}\n".encode() + stray + f" {text}".encode()
    with pytest.raises(UnreadableError, match="stray byte in line 2; --encoding utf-8"):
        decode_text(data)
    assert decode_text(data, "utf-8").text == f"{text}\n\ufffd {text}"


@pytest.mark.parametrize("name", ["klingon", "base64", "", 8])
def test_an_unknown_encoding_is_a_wrong_call(name):
    with pytest.raises(UsageError, match="unknown encoding"):
        checked_encoding(name)
