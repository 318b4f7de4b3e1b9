"""Keep records that were made from a misread picture from being used again."""

import re
from collections.abc import Iterable
from pathlib import Path

from fastclust.io.formats import HEAD_BYTES, picture_format
from fastclust.io.state import State
from fastclust.pipelines.tasks import File

DECODING = 2  # Raise it when some pictures come to decode differently, and name them below.
CHANGED_FORMATS = ("TIFF", "PNM", "JPEG 2000")
SIXTEEN_BIT_PNG = re.compile(rb"(?s)\x89PNG.{20}\x10")


def retire_old_decodings(state: State, files: Iterable[File]) -> None:
    """Hide the records of those `files` that decode differently now, once for each state.

    All other pictures keep their records, so an archive of JPEGs is not described again. Hidden
    records stay readable until the run forgets them.
    """
    if state.setting("decoding") == DECODING:
        return
    recorded = {digest for (digest,) in state.execute("SELECT DISTINCT digest FROM records")}
    changed, unread = set(), set()
    for file in files:
        if file.kind == "picture" and file.digest in recorded:
            try:
                with Path(file.path).open("rb") as stream:
                    head = stream.read(HEAD_BYTES)
            except OSError:  # Its disk is not mounted: a later run looks again.
                unread.add(file.digest)
                continue
            if picture_format(head) in CHANGED_FORMATS or SIXTEEN_BIT_PNG.match(head):
                changed.add(file.digest)
    records = state.execute("SELECT id, digest FROM records")
    retired = [(record,) for record, digest in records if digest in changed]
    with state.transaction():
        state.execute_many("UPDATE records SET recipe = 'retired-' || id WHERE id = ?", retired)
        if not unread:
            state.set_setting("decoding", DECODING)
