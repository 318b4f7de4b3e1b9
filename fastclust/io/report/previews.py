"""Pack thumbnails, excerpts and matched points: into the page, and what is left beside it."""

import hashlib
import json
from base64 import b64encode
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from fastclust.io.owned import OwnedFolder
from fastclust.io.report.contents import LEFTOVERS_ON_SHOW, OVERVIEW, Contents

FOLDER = "report-previews"
PAGE_BYTES = 16_000_000  # Of previews in the page itself, which stays small enough to mail.
PACK_BYTES = 1_000_000  # Of a file in FOLDER: fewer files against a longer wait for each.
FETCHED_AT_ONCE = 256
DRAWN_MATCHES = 16

Preview = bytes | str | None


class Previews(NamedTuple):
    """JSON for the previews in the page, in pieces; and each other pack's first item and file."""

    inline: list[bytes]
    packs: list[tuple[int, str]]


def to_json(value: Any) -> bytes:
    """Write JSON that cannot end the ``<script>`` element around it, and that is valid UTF-8."""
    text = json.dumps(
        value,
        ensure_ascii=False,
        check_circular=False,
        separators=(",", ":"),
        default=np.generic.item,
    )
    return text.encode(errors="backslashreplace").replace(b"<", b"\\u003c")


def write_previews(contents: Contents, owned: OwnedFolder) -> Previews:
    """Fill the page's allowance with what is seen first, and write the rest as scripts.

    A page opened from disk may not fetch files, but it may load scripts. They are named by their
    content, so a page never shows the pictures of another run.
    """
    waiting = {item for item, row in enumerate(contents.rows) if row.record is not None}
    by_need = dict.fromkeys([*_seen_first(contents), *sorted(waiting)])
    inline, size = [], 0
    for items, pack in _packs(contents, [item for item in by_need if item in waiting]):
        size += len(pack)
        if size > PAGE_BYTES:
            break
        waiting.difference_update(items)
        inline += [b",", pack]

    packs = []
    for items, pack in _packs(contents, sorted(waiting)):
        name = f"{FOLDER}/{hashlib.sha256(pack).hexdigest()[:16]}.js"
        packs.append((items[0], name))
        with owned.writing(name) as partial:
            partial.write_bytes(b"addPreviews(%b);\n" % pack)
    return Previews([b"[", *inline[1:], b"]"], packs)


def _seen_first(contents: Contents) -> Iterator[int]:
    *groups, unmatched, _ = contents.sections
    yield from range(unmatched.start, unmatched.stop)[:LEFTOVERS_ON_SHOW]
    for group in sorted(groups, key=lambda group: -group.size):
        typical, doubtful = OVERVIEW[group.look]
        items = range(group.start, group.stop)
        yield from (*items[:typical], *items[-doubtful:])


def _packs(contents: Contents, items: list[int]) -> Iterator[tuple[list[int], bytes]]:
    """Yield runs of `items` with their JSON, each run of about `PACK_BYTES`."""
    run: dict[int, Preview] = {}
    size = 0
    for start in range(0, len(items), FETCHED_AT_ONCE):
        batch = items[start : start + FETCHED_AT_ONCE]
        for item, preview in zip(batch, contents.previews(batch), strict=True):
            run[item] = preview
            size += len(preview or "")
            if size >= PACK_BYTES or item == items[-1]:
                yield list(run), _pack(contents, run)
                run, size = {}, 0


def _pack(contents: Contents, run: dict[int, Preview]) -> bytes:
    """Return JSON with the `text`, the `jpeg` and the matched `points` of items, by item."""
    texts = {item: preview for item, preview in run.items() if isinstance(preview, str)}
    jpegs = {item: preview for item, preview in run.items() if isinstance(preview, bytes)}
    points = {item: _points(contents, item) for item in jpegs if item in contents.ties}
    parts = (to_json(texts), _to_base64_json(jpegs), _to_base64_json(points))
    return b'{"text":%b,"jpeg":%b,"points":%b}' % parts


def _to_base64_json(values: dict[int, bytes]) -> bytes:
    """Write JSON by hand: base64 needs no escapes, and the search for them takes most time."""
    return b"{%b}" % b",".join(b'"%d":"%b"' % (key, b64encode(values[key])) for key in values)


def _points(contents: Contents, item: int) -> bytes:
    """Return some matches of an item's tie, its own photo first, at a byte a coordinate."""
    link = contents.outcome.links[contents.ties[item].link]
    points = link.points[:: max(-(-len(link.points) // DRAWN_MATCHES), 1)].astype(np.float32)
    if link.first != contents.items[item]:
        points = points[:, [2, 3, 0, 1]]
    return (points.clip(0, 1) * 255 + 0.5).astype(np.uint8).tobytes()
