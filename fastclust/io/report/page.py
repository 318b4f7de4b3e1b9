"""Fill the template and write the page."""

import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from fastclust.io.outcome import Outcome
from fastclust.io.owned import OwnedFolder
from fastclust.io.report import previews
from fastclust.io.report.contents import Contents

if TYPE_CHECKING:
    from jinja2 import Template

REPORT = "report.html"

_NOUNS = {"scenes": "photo", "documents": "document", "images": "image", "vectors": "vector"}


def write_report(outcome: Outcome, folder: str | os.PathLike[str]) -> Path:
    """Write ``report.html``, and return its path.

    Previews that do not fit into the page go into ``report-previews`` beside it.
    """
    contents = Contents(outcome)
    *groups, unmatched, skipped = contents.sections
    nouns = {
        "item": "page" if _is_by_page(outcome) else _NOUNS[outcome.job],
        "group": "scene" if outcome.job == "scenes" else "group",
    }
    with OwnedFolder(folder) as owned:
        owned.check(REPORT)
        inline, packs = previews.write_previews(contents, owned)
        packing = {"packs": packs, "packItems": previews.PACK_ITEMS}
        data = contents.data() | packing | {"leftoversOnShow": previews.LEFTOVERS_ON_SHOW}
        page = _template().generate(
            outcome=outcome,
            nouns=nouns,
            groups=groups,
            unmatched=unmatched,
            skipped=skipped,
            listed=len(contents.items),
            folder=data["folder"],
            has_map=data["map"] is not None,
            preview_folder=previews.FOLDER if packs else None,
            data=previews.to_json(data | {"nouns": nouns}),
            previews=inline,
        )
        with (
            owned.writing(REPORT) as partial,
            partial.open("w", encoding="utf-8", errors="backslashreplace") as file,
        ):
            file.writelines(page)
        owned.prune(previews.FOLDER)
    return Path(folder) / REPORT


def _is_by_page(outcome: Outcome) -> bool:
    return outcome.job == "documents" and any(row.page for row in outcome.rows)


@cache
def _template() -> "Template":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "assets"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["number"] = "{:,}".format
    return environment.get_template("report.html")
