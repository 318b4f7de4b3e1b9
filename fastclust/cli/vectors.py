"""The options of ``fastclust vectors`` alone."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from fastclust.cli.options import Output


@dataclass
class Vectors:
    """Group the rows of a table of numbers."""

    file: Annotated[
        Path, Argument(metavar="FILE", help="A CSV, TSV, Excel, Parquet or NumPy file.")
    ]
    output: Output = Path("fastclust-vectors")
    metric: Annotated[
        Literal["euclidean", "manhattan", "cosine", "precomputed"],
        Option(help="How rows are compared."),
    ] = "euclidean"
    scale: Annotated[
        Literal["auto", "none", "standard"],
        Option(help="Standardize the columns; 'auto' does if their units plainly differ."),
    ] = "auto"
    drop: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Heading or number of a column to leave out. Repeatable."),
    ] = None
    header: Annotated[
        bool | None, Option(help="Whether the table has a header.", show_default=False)
    ] = None
    id_column: Annotated[
        str | None, Option(metavar="COLUMN", help="Heading or number of the ids, or 'none'.")
    ] = None
    decimal: Annotated[Literal[".", ","] | None, Option(help="The decimal mark.")] = None
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The table's encoding.  [default: detected]")
    ] = None
    order: Annotated[
        Literal["rows", "name"], Option(help="What --bandwidth counts places in: rows, or ids.")
    ] = "rows"
