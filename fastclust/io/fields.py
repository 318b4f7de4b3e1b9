"""The text of one field in each record of a JSON Lines file or a table."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from fastclust.errors import FastclustError, UnreadableError
from fastclust.io.formats import GZIP, HEAD_BYTES

MAX_TABLE_BYTES = 2**30
TOO_LARGE = f"over the limit of {MAX_TABLE_BYTES >> 30} GiB for a table, unpacked; split it"
KEYS_NAMED = 12
JSON_NAME = re.compile(r"\.(json|jsonl|ndjson)(\.gz)?$", re.IGNORECASE)
JSON_START = re.compile(r'[\ufeff\s[]*\{\s*"')


class Field(NamedTuple):
    """The UTF-8 text of each record, or as a `str` why it has none; and the encoding read."""

    texts: list[bytes | str]
    encoding: str


def read_field(path: str, field: str, encoding: str | None = None) -> Field:
    """Read the column or key `field`. In JSON, ``a.b`` is also the key ``b`` within ``a``."""
    try:
        head = _checked_head(path)
        json_encoding = encoding or json.detect_encoding(head)
        start = head.decode(json_encoding, errors="ignore")
        if JSON_NAME.search(path) or JSON_START.match(start):
            found = _json_field(path, field, json_encoding, "replace" if encoding else "strict")
        else:
            found = _column(path, field, encoding)
    except (OSError, EOFError, zlib.error) as error:
        raise UnreadableError(f"cannot read: {getattr(error, 'strerror', '') or error}") from None
    if not found.texts:
        raise UnreadableError("holds no records")
    return found


def _open(path: str) -> Any:
    with Path(path).open("rb") as file:
        is_packed = file.read(len(GZIP)) == GZIP
    return gzip.open(path) if is_packed else Path(path).open("rb")


def _checked_head(path: str) -> bytes:
    """Return the first bytes of a table that is not too large."""
    with _open(path) as file:
        head = file.read(HEAD_BYTES)
        file.seek(MAX_TABLE_BYTES)  # Unpacks up to there, keeping nothing.
        if file.read(1):
            raise UnreadableError(TOO_LARGE)
    return head


def _column(path: str, field: str, encoding: str | None) -> Field:
    from fastclust.io.tables import read_records

    try:
        table = read_records(path, field, encoding=encoding)
    except FastclustError as error:
        raise UnreadableError(str(error).removeprefix(f"{path}: ")) from None
    return Field([row.at(table.column).encode() for row in table.rows], table.encoding)


def _json_field(path: str, field: str, encoding: str, errors: str) -> Field:
    texts: list[bytes | str] = []
    keys: list[str] = []
    lacking = f"has no text under {field!r}"
    with io.TextIOWrapper(_open(path), encoding, errors) as file:
        try:
            for record in _json_records(file):
                if not isinstance(record, dict):
                    texts.append("not a JSON object")
                    continue
                keys, text = keys or list(record), _value(record, field)
                texts.append(text.encode(errors="replace") if isinstance(text, str) else lacking)
        except UnicodeError:
            raise UnreadableError(
                f"JSON that is not {encoding}; --encoding names another"
            ) from None
    if texts and not any(isinstance(text, bytes) for text in texts):
        named = ", ".join(repr(key[:40]) for key in keys[:KEYS_NAMED])
        raise UnreadableError(
            f"no record has text under {field!r}; the first has {named or 'no keys'}"
        )
    return Field(texts, encoding)


def _json_records(file: io.TextIOWrapper) -> Iterator[Any]:
    """Yield what each line holds, or the items of a file that is one array or object."""
    lines = (line.removeprefix("\ufeff") for line in file if not line.isspace())
    if not isinstance(first := _parsed(start := next(lines, "")), dict):
        rest = list(lines)
        if isinstance(whole := _parsed("".join([start, *rest])), list | dict):
            yield from whole if isinstance(whole, list) else [whole]
            return
        lines = (line for line in rest)
    yield first
    yield from map(_parsed, lines)


def _parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return None


def _value(record: Any, field: str) -> Any:
    if field in record:
        return record[field]
    for key in field.split("."):
        record = record.get(key) if isinstance(record, dict) else None
    return record
