"""Pack thumbnails, excerpts and matched points: into the page, and what is left beside it."""

import hashlib
import itertools
import json
from base64 import b64encode
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from fastclust.io.owned import OwnedFolder
from fastclust.io.report.contents import OVERVIEW, Contents

FOLDER = "report-previews"
PAGE_BYTES = 16_000_000  # Of previews in the page itself, which stays small enough to mail.
PACK_ITEMS = 128  # The items that share a file in FOLDER.
DRAWN_MATCHES = 32
LEFTOVERS_ON_SHOW = 24


class Previews(NamedTuple):
    """JSON for the previews in the page, and the name of the file for each run of other items."""

    inline: str
    packs: dict[int, str]


def to_json(value: Any) -> str:
    """Write JSON that cannot end the ``<script>`` element around it, and that is valid UTF-8."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=np.generic.item)
    return text.replace("<", "\\u003c").encode(errors="backslashreplace").decode()


def write_previews(contents: Contents, owned: OwnedFolder) -> Previews:
    """Fill the page's allowance with what is seen first, and write the rest as scripts.

    A page opened from disk may not fetch files, but it may load scripts. They are named by their
    content, so a page never shows the pictures of another run.
    """
    rows = contents.outcome.rows
    waiting = {item for item, index in enumerate(contents.items) if rows[index].record is not None}
    inline, size = [], 0
    for item in itertools.chain(_seen_first(contents), sorted(waiting)):
        if size >= PAGE_BYTES:
            break
        if item in waiting:
            waiting.remove(item)
            inline.append(_entry(contents, item))
            size += len(inline[-1].encode())

    packs = {}
    for pack, items in itertools.groupby(sorted(waiting), lambda item: item // PACK_ITEMS):
        entries = ",".join(_entry(contents, item) for item in items)
        script = f"addPreviews({{{entries}}});\n".encode()
        packs[pack] = f"{FOLDER}/{hashlib.sha256(script).hexdigest()[:16]}.js"
        with owned.writing(packs[pack]) as partial:
            partial.write_bytes(script)
    return Previews(f"{{{','.join(inline)}}}", packs)


def _seen_first(contents: Contents) -> Iterator[int]:
    *groups, unmatched, _ = contents.sections
    yield from range(unmatched.start, unmatched.stop)[:LEFTOVERS_ON_SHOW]
    for group in groups:
        typical, doubtful = OVERVIEW[group.look]
        items = range(group.start, group.stop)
        yield from (*items[:typical], *items[-doubtful:])


def _entry(contents: Contents, item: int) -> str:
    """Return ``"item":{...}`` with the item's `jpeg` or `text`, and the `points` of its tie."""
    outcome, index = contents.outcome, contents.items[item]
    record = outcome.rows[index].record
    preview = None if record is None else outcome.preview(record)
    fields = []
    if isinstance(preview, bytes):
        fields.append(f'"jpeg":"{b64encode(preview).decode()}"')
    elif preview is not None:
        fields.append(f'"text":{to_json(preview)}')
    if tie := contents.ties.get(index):
        link = outcome.links[tie.link]
        points = link.points[:: max(-(-len(link.points) // DRAWN_MATCHES), 1)].astype(np.float32)
        if link.first != index:
            points = points[:, [2, 3, 0, 1]]
        # A byte a coordinate is finer than a thumbnail's pixels.
        packed = (points.clip(0, 1) * 255 + 0.5).astype(np.uint8).tobytes()
        fields.append(f'"points":"{b64encode(packed).decode()}"')
    return f'"{item}":{{{",".join(fields)}}}'
