"""Turn a command's options into a call of its ``cluster_*`` function."""

import os
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import fastclust
from fastclust.cli.messages import progress_display, show_summary, summarize
from fastclust.errors import UsageError

KEYWORDS = {"k": "n_clusters", "neighbors": "n_neighbors", "jobs": "n_jobs"}


def launch(job: str, options: dict[str, Any]) -> None:
    """Run a job, showing its progress and summary. Options left out keep the function's default."""
    start = time.monotonic()
    given = {
        KEYWORDS.get(name, name): value for name, value in options.items() if value is not None
    }
    quiet, as_json = given.pop("quiet"), given.pop("as_json")
    require_present(given.get("embeddings"), given.get("names"))
    inputs = given.pop("file", None) or _paths(
        given.pop("paths", []), given.pop("files_from", None), given.get("add", False)
    )
    with ExitStack() as stack:
        given["progress"] = stack.enter_context(progress_display(quiet))
        if address := given.pop("scheduler", None):
            from fastclust.pipelines.workers import dask_executor

            given["executor"] = stack.enter_context(dask_executor(address))
        result = getattr(fastclust, f"cluster_{job}")(inputs, **given)
    summary = summarize(result, job, given["output"], time.monotonic() - start)
    show_summary(summary, given["output"], as_json=as_json, quiet=quiet)


def require_present(*paths: Path | str | None) -> None:
    """Take a path that was typed and is not there for a wrong call."""
    for path in paths:
        if path is not None and not os.path.lexists(path):
            raise UsageError(f"no such file or folder: {path}")


def _paths(named: list[Path], listing: str | None, add: bool) -> list[Path | str]:
    if not named and listing is None and not add:
        raise UsageError("name at least one file or folder, or give --files-from")
    require_present(*named, None if listing == "-" else listing)
    if listing is None:
        return list(named)
    from fastclust.io.tables import read_file_list

    return [*named, *read_file_list(listing)]
