"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

Inputs = Annotated[
    list[Path] | None,
    Argument(metavar="PATH", help="Files, and folders to search.", readable=False),
]
Output = Annotated[
    Path, Option("-o", "--output", metavar="DIR", help="Folder for the results and the state.")
]
Jobs = Annotated[
    int | None, Option("-j", "--jobs", min=1, metavar="N", help="Threads.  [default: every core]")
]
Seed = Annotated[
    int, Option(min=0, max=2**32 - 1, metavar="N", help="Seed of every random choice.")
]
Quiet = Annotated[bool, Option("-q", "--quiet", help="Show no progress and no summary.")]
Json = Annotated[bool, Option("--json", help="Print the summary as JSON on standard output.")]

SortInto = Annotated[
    Path | None, Option(metavar="DIR", help="Make a folder of links for each group.")
]
Copy = Annotated[bool, Option("--copy", help="Fill --sort-into with copies instead of links.")]
FilesFrom = Annotated[
    str | None, Option(metavar="LIST", help="Read paths from a file, one a line; - for stdin.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Send the work on each file to this Dask scheduler.")
]

Count = Annotated[
    int | None, Option("-k", min=1, metavar="K", help="Number of groups.  [default: found]")
]
Resolution = Annotated[
    float | None, Option(min=0, metavar="R", help="Higher gives smaller groups.  [default: found]")
]
Neighbors = Annotated[
    int | None, Option(min=1, metavar="H", help="Neighbors of each item.  [default: by size]")
]
Bandwidth = Annotated[
    int | None, Option(min=1, metavar="T", help="Join only items at most T places apart.")
]
Order = Annotated[Literal["name", "time"], Option(help="What --bandwidth counts places in.")]
Descriptor = Annotated[
    Literal["default", "published"] | None,
    Option(help="'published' uses the paper's own descriptors."),
]
Like = Annotated[
    Path | None, Option(metavar="OLD_DIR", help="Place files in the groups of an earlier result.")
]
