"""The options of ``fastclust documents`` alone."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from fastclust.cli.options import Output


@dataclass
class Documents:
    """Group texts, scans and PDFs by language or script."""

    output: Output = Path("fastclust-documents")
    by: Annotated[
        Literal["language", "script"] | None,
        Option(help="[default: language for text, script for scans]"),
    ] = None
    per_page: Annotated[
        bool, Option("--per-page", help="Make each page of a PDF or TIFF a row.")
    ] = False
    render: Annotated[
        bool, Option("--render", help="Compare all PDFs as page images, even typed ones.")
    ] = False
    field: Annotated[
        str | None,
        Option(metavar="NAME", help="Make a row of each record's NAME in JSON Lines and tables."),
    ] = None
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="Encoding of the text files.  [default: detected]")
    ] = None
