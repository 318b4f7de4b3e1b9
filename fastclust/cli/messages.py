"""Progress and summaries for the terminal."""

import json
import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fastclust.io.outcome import Row
    from fastclust.pipelines.result import Result

SECONDS_BETWEEN_LINES = 5  # Of progress, where standard error is a log and not a terminal.
GROUPS_SHOWN = 12
REASONS_SHOWN = 4


def say(line: str) -> None:
    """Print one line on standard error, with any control character in it spelled out."""
    print(printable(line), file=sys.stderr)


def printable(text: str) -> str:
    """Spell out the control characters in `text`."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


@contextmanager
def progress_display(quiet: bool) -> Iterator[Callable[[str, int, int], None] | None]:
    """Yield a job's ``progress``: a bar on a terminal, and now and then a line elsewhere."""
    if quiet or not sys.stderr.isatty():
        yield None if quiet else _progress_lines()
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn

    columns = SpinnerColumn(), *Progress.get_default_columns(), TextColumn("{task.fields[count]}")
    with Progress(*columns, console=Console(stderr=True), transient=True) as bars:
        tasks = {"": bars.add_task("Starting", total=None, count="")}

        def show(step: str, done: int, total: int) -> None:
            if step not in tasks:
                bars.remove_task(tasks.popitem()[1])
                tasks[step] = bars.add_task(step, total=None, count="")
            if total > 1:
                bars.update(tasks[step], completed=done, total=total, count=f"{done:,}/{total:,}")

        yield show


def _progress_lines() -> Callable[[str, int, int], None]:
    last = time.monotonic()

    def show(step: str, done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > SECONDS_BETWEEN_LINES and 0 < done < total:
            last = time.monotonic()
            say(f"{step}: {done:,} of {total:,}")

    return show


def summarize(result: "Result", job: str, output: Path, seconds: float) -> dict[str, Any]:
    """Return what ``--json`` prints."""
    statuses = Counter(row.status for row in result.rows)
    groups = []
    for cluster, rows in result.groups.items():
        caption = result.captions.get(cluster)
        groups.append(
            {
                "cluster": cluster,
                "name": result.names.get(cluster, ""),
                "size": len(rows),
                "most_typical": _name(rows[0]),
                "most_doubtful": _name(rows[-1]),
                **(caption._asdict() if caption else {}),
            }
        )
    return {
        "job": job,
        "output": str(output.absolute()),
        "rows": len(result.rows),
        **{status: statuses[status] for status in ("ok", "unmatched", "skipped")},
        "groups": groups,
        "unmatched_because": _reasons(result, "unmatched"),
        "skipped_because": _reasons(result, "skipped"),
        "notes": result.notes,
        "colmap_commands": result.colmap_commands,
        "colmap_command": result.colmap_command,
        "seconds": round(seconds, 2),
    }


def show_summary(summary: dict[str, Any], output: Path, *, as_json: bool, quiet: bool) -> None:
    """End a job with a few lines on what it found and where that is."""
    if as_json:
        print(json.dumps(summary, indent=2))
    if not quiet:
        _say_summary(summary, output)
    if summary["colmap_command"] and not as_json:
        if not quiet:
            say("To reconstruct every scene with COLMAP, run:")
        # As bytes, since a path may be in no encoding.
        sys.stdout.buffer.write(os.fsencode(summary["colmap_command"] + "\n"))
        sys.stdout.flush()


def _say_summary(summary: dict[str, Any], output: Path) -> None:
    groups, noun = summary["groups"], "scene" if summary["job"] == "scenes" else "group"
    say(
        f"Found {counted(len(groups), noun)} in {summary['seconds']:.1f} s: {summary['ok']:,} "
        f"grouped, {summary['unmatched']:,} unmatched, {summary['skipped']:,} skipped."
    )
    for group in groups[:GROUPS_SHOWN]:
        about = "such as " + _short(group["most_typical"], summary["job"])
        if "script" in group:
            about = f"{group['script']}: {' '.join(group['words'])}"
        if group["name"]:
            about = f"{group['name']} ({about})"
        say(f"{group['cluster']:5}  {group['size']:7,}  {about}")
    if len(groups) > GROUPS_SHOWN:
        say(f"       and {len(groups) - GROUPS_SHOWN:,} more")
    for status in ("unmatched", "skipped"):
        for reason, count in list(summary[f"{status}_because"].items())[:REASONS_SHOWN]:
            say(f"{status.title()} {count:,}: {reason}")
    for note in summary["notes"]:
        say(note)
    say(f"Open {output / 'report.html'}; every row is in {output / 'clusters.csv'}.")


def _reasons(result: "Result", status: str) -> dict[str, int]:
    return dict(Counter(row.reason for row in result.rows if row.status == status).most_common())


def counted(count: int, noun: str) -> str:
    """Return a number of things in words."""
    return f"{count:,} {noun}{'s' * (count != 1)}" if count else f"no {noun}s"


def _name(row: "Row") -> str:
    return f"{row.name}#page={row.page}" if row.page else row.name


def _short(name: str, job: str) -> str:
    return name if job == "vectors" else str(Path(*Path(name).parts[-2:]))
