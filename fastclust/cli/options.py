"""The options that several commands share. Each class is a group of them, a field for each."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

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


@dataclass
class Common:
    """For every job."""

    names: Annotated[
        Path | None,
        Option(metavar="SOURCE", help="Name some inputs: a path,name table, or named subfolders."),
    ] = None
    forget: Annotated[
        bool, Option("--forget", help="Drop the earlier inputs that this run lacks.")
    ] = False
    jobs: Jobs = None
    seed: Seed = 0
    quiet: Quiet = False
    as_json: Json = False


@dataclass
class Files:
    """For the jobs on files."""

    paths: Annotated[
        list[Path] | None,
        Argument(metavar="PATH", help="Files, and folders to search.", readable=False),
    ] = None
    add: Annotated[bool, Option("--add", help="Keep the earlier inputs in as well.")] = False
    exclude: Annotated[
        list[str] | None,
        Option(metavar="GLOB", help="Leave out matching files and folders. Repeatable."),
    ] = None
    sort_into: Annotated[
        Path | None, Option(metavar="DIR", help="Make a folder of links for each group.")
    ] = None
    copy: Annotated[
        bool, Option("--copy", help="Fill --sort-into with copies instead of links.")
    ] = False
    files_from: Annotated[
        str | None, Option(metavar="LIST", help="Read paths from a file, one a line; - for stdin.")
    ] = None
    scheduler: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Send the work on each file to this Dask scheduler."),
    ] = None


@dataclass
class GroupOptions:
    """For the jobs that end in GAIC."""

    k: Annotated[
        int | None, Option("-k", min=1, metavar="K", help="Number of groups.  [default: found]")
    ] = None
    resolution: Annotated[
        float | None,
        Option(min=0, metavar="R", help="Higher gives smaller groups.  [default: found]"),
    ] = None
    neighbors: Annotated[
        int | None, Option(min=1, metavar="H", help="Neighbors of each item.  [default: by size]")
    ] = None
    bandwidth: Annotated[
        int | None, Option(min=1, metavar="T", help="Join only items at most T places apart.")
    ] = None


@dataclass
class Described:
    """For the jobs that describe each file and group the descriptions."""

    like: Annotated[
        Path | None,
        Option(metavar="OLD_DIR", help="Place files in the groups of an earlier result."),
    ] = None
    descriptor: Annotated[
        Literal["default", "published"] | None,
        Option(help="'published' uses the paper's own descriptors."),
    ] = None
    order: Annotated[Literal["name", "time"], Option(help="What --bandwidth counts places in.")] = (
        "name"
    )
