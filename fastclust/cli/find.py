"""The command ``fastclust find``."""

import csv
import io
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fastclust.cli.launching import require_present
from fastclust.cli.messages import say
from fastclust.cli.options import Jobs
from fastclust.errors import FastclustError


def find(
    folder: Annotated[Path, Argument(metavar="DIR", help="The output folder of fastclust scenes.")],
    photos: Annotated[
        list[Path], Argument(metavar="PHOTO", help="Files, and folders to search.", readable=False)
    ],
    top: Annotated[int, Option(min=1, metavar="N", help="The most hits for each photo.")] = 10,
    embeddings: Annotated[
        Path | None,
        Option(metavar="FILE", help="Your own vector for each PHOTO, if DIR was made with such."),
    ] = None,
    jobs: Jobs = None,
) -> None:
    """List the photos of an archive that show the same place as others, as CSV."""
    from fastclust.io.results import escape
    from fastclust.pipelines import find as search

    require_present(embeddings)
    skipped = []

    def skip(path: str, reason: str) -> None:
        skipped.append(path)
        say(f"Skipped {path}: {reason}")

    hits = search.find(
        folder, photos, top=top, embeddings=embeddings, n_jobs=jobs or -1, on_skip=skip
    )
    if skipped and not hits:
        raise FastclustError("none of the photos could be searched for")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # A pipe on Windows would lose most scripts.
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(search.Hit._fields)
    writer.writerows(
        (escape(query), escape(path), cluster, escape(name), matches, str(verified).lower())
        for query, path, cluster, name, matches, verified in hits
    )
