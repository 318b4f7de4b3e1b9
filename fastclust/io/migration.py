"""Bring a state of format 1, which release 0.1.0 wrote, up to date."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from fastclust.errors import FastclustError, UnreadableError
from fastclust.io.formats import HEAD_BYTES, kind_of
from fastclust.io.inputs import Inputs
from fastclust.io.outcome import Row
from fastclust.io.results import read_clusters
from fastclust.io.roster import Roster, id_keys, keys_of, record_keys
from fastclust.io.state import FACTS_COLUMN, NAMES_TABLE, State

USABLE_RECORDS = """SELECT id FROM records WHERE reason = '' AND instr(recipe || '@', ?) = 1
    ORDER BY digest, page"""

_Files = dict[str, tuple[bytes, str]]  # The digest and kind of each path.


def upgrade(state: State) -> None:
    """Change the tables of format 1 to those of format 2. The caller holds a transaction."""
    state.execute(f"ALTER TABLE records ADD COLUMN {FACTS_COLUMN}")
    state.execute(NAMES_TABLE)
    first_roster(state).write(state)
    first_inputs(state).write(state)
    if state.path and (state.path.parent / "colmap").is_dir():
        from fastclust.io.colmap.export import first_export  # Loads OpenCV.

        state.set_setting("colmap", first_export(state.path.parent))
    # What had no signature was taken for text, and more formats are told apart now.
    state.execute("UPDATE files SET stamp = '' WHERE kind = 'text'")


def first_roster(state: State) -> Roster:
    """Gather the group numbers of format 1, which only scenes kept in the state by record."""
    job = state.setting("job")
    if job == "scenes":
        has_table = state.execute("SELECT 1 FROM sqlite_master WHERE name = 'scenes'")
        numbers = dict(state.execute("SELECT photo, scene FROM scenes")) if has_table else {}
        known = {record for (record,) in state.scan("SELECT id FROM records")}
        numbers = {record: numbers[record] for record in numbers.keys() & known}
        return Roster.of_records(state, numbers, state.setting("unused scene") or 0)

    rows = _last_rows(state)
    unused = max((row.cluster for row in rows), default=-1) + 1
    if job == "vectors":
        labels = np.array([row.cluster for row in rows], np.int32)
        return Roster(id_keys(row.name for row in rows), labels, unused)
    inputs = first_inputs(state)
    digests = dict(zip(inputs.paths, inputs.digests, strict=True))
    rows = [row for row in rows if row.name in digests]
    keys = [keys_of((digests[row.name] for row in rows), [row.page or 0 for row in rows])]
    clusters = [np.array([row.cluster for row in rows], np.int32)]
    # What --like read fills the gaps, where it has a label for every record.
    for kind, descriptor in (state.setting("groups") or {}).get("descriptors", {}).items():
        groups = state.arrays(f"groups/{kind}") or {}
        unused = max(unused, int(groups["numbers"].max()) + 1)
        records = [record for (record,) in state.scan(USABLE_RECORDS, [f"{descriptor}@"])]
        if len(records) == len(groups["labels"]):
            keys.append(record_keys(state, records)[0])
            clusters.append(groups["numbers"][groups["labels"]])
    distinct, firsts = np.unique(np.concatenate(keys), return_index=True)
    return Roster(distinct, np.concatenate(clusters)[firsts], unused)


def _last_rows(state: State) -> list[Row]:
    with suppress(FastclustError):
        return read_clusters(state.path.parent) if state.path else []
    return []


def first_inputs(state: State) -> Inputs:
    """Gather the inputs of format 1, which kept no sources: each file stands for itself."""
    files: _Files = {
        os.fsdecode(path): (digest, kind)
        for path, digest, kind in state.scan("SELECT path, digest, kind FROM files")
    }
    rows = [] if state.setting("job") == "vectors" else _last_rows(state)
    # That table lacks the files that were under two seconds old.
    for path in {row.name for row in rows if row.status != "skipped"} - files.keys():
        if os.path.isfile(path):  # noqa: PTH113 (it does not raise in a closed folder)
            with suppress(OSError, UnreadableError), Path(path).open("rb") as file:
                kind = kind_of(file.read(HEAD_BYTES))
                file.seek(0)
                files[path] = hashlib.file_digest(file, "sha256").digest(), kind
    files |= _by_order(state, rows, files)
    paths = [path for path in dict.fromkeys([*(row.name for row in rows), *files]) if path in files]
    digests, kinds = [files[path][0] for path in paths], [files[path][1] for path in paths]
    return Inputs(paths, digests, kinds, sources=paths)


def _by_order(state: State, rows: list[Row], files: _Files) -> _Files:
    """Identify the young files that have moved since: records were made in the order of rows."""
    paths = list(
        dict.fromkeys(r.name for r in rows if r.status != "skipped" and r.name not in files)
    )
    recipes = state.execute("SELECT DISTINCT recipe FROM records") if paths else []
    if len(recipes) != 1:
        return {}
    known = {digest for digest, _ in files.values()}
    records = state.scan("SELECT digest FROM records ORDER BY id")
    digests = list(dict.fromkeys(digest for (digest,) in records if digest not in known))
    kind = "picture" if "@" in recipes[0][0] else "text"
    pairs = zip(paths, digests, strict=True) if len(paths) == len(digests) else ()
    return {path: (digest, kind) for path, digest in pairs}
