"""Join the data with the assets, and write the page."""

import hashlib
import os
import re
from pathlib import Path

from fastclust.io.outcome import Outcome
from fastclust.io.owned import OwnedFolder
from fastclust.io.report import previews
from fastclust.io.report.contents import Contents

REPORT = "report.html"

_ASSETS = Path(__file__).with_name("assets")
_SLOT = re.compile(rb"\{\{ ([\w.]+) \}\}")  # Names an asset, or a part that is made here.


def write_report(outcome: Outcome, folder: str | os.PathLike[str]) -> Path:
    """Write ``report.html``, and return its path.

    Previews that do not fit into the page go into ``report-previews`` beside it.
    """
    contents = Contents(outcome)
    data = previews.to_json(contents.data())
    with OwnedFolder(folder, outcome.permissions) as owned:
        owned.check(REPORT)
        inline, packs = previews.write_previews(contents, owned)
        parts = {
            "data": [data],
            # The corrections that a browser keeps hold only for the data that they were made on.
            "edition": [hashlib.sha256(data).hexdigest()[:16].encode()],
            "previews": inline,
            "packs": [previews.to_json(packs)],
        }
        markup = iter(_SLOT.split((_ASSETS / REPORT).read_bytes()))
        with owned.writing(REPORT) as partial, partial.open("wb") as file:
            file.write(next(markup))
            for slot, following in zip(markup, markup, strict=True):
                name = slot.decode()
                file.writelines(parts[name] if name in parts else [(_ASSETS / name).read_bytes()])
                file.write(following)
        owned.prune(previews.FOLDER)
    return Path(folder) / REPORT
