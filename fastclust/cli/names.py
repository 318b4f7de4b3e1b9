"""``fastclust names``: list and drop the names that an output folder keeps."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from fastclust.cli.messages import counted, printable, say


def names(
    folder: Annotated[Path, Argument(metavar="DIR", help="The output folder of a run.")],
    drop: Annotated[
        list[str] | None, Option(metavar="NAME", help="Drop this name. Repeatable.")
    ] = None,
    drop_item: Annotated[
        list[str] | None, Option(metavar="PATH", help="Drop the name of this path or id.")
    ] = None,
    drop_all: Annotated[bool, Option("--drop-all", help="Drop every name.")] = False,
) -> None:
    """List the names that were given, as a table for --names, or drop some."""
    from fastclust.io.results import names_table
    from fastclust.pipelines.naming import drop_names, job_in, list_names

    if drop or drop_item or drop_all:
        count = drop_names(folder) if drop_all else drop_names(folder, drop, items=drop_item)
        say(f"Dropped the names of {counted(count, 'input')}. The groups change at the next run.")
        return
    table = names_table(list_names(folder), job_in(folder))
    if sys.stdout.isatty():  # A terminal would obey the control characters in a path or name.
        print(*map(printable, table.splitlines()), sep="\n")
    else:
        sys.stdout.buffer.write(table.encode())
