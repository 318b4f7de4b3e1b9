"""Keep the names that a person gives by the content of what they name; list them and drop them."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from fastclust.errors import FastclustError, UsageError
from fastclust.io.filenames import folder_names
from fastclust.io.finding import PathLike, absolute, natural_key
from fastclust.io.owned import LEDGER, file_fingerprint, fingerprint_of
from fastclust.io.roster import Given, Roster, read_given, write_given
from fastclust.io.state import STATE_NAME, State
from fastclust.pipelines.settling import Members
from fastclust.pipelines.tasks import File
from fastclust.pipelines.wishes import NameSource, Wish, edits, read_wishes, tidy

Found = list[tuple[Wish, int]]
"""Wishes, each with the place of a row that it is about."""


def list_names(output: PathLike) -> list[Given]:
    """Return the names that were given in an output folder, each with its ``item`` and ``page``.

    The item is the path or id at which the named content was last seen.
    """
    with State(state_in(output), None, read_only=True) as state:
        given = read_given(state).values()
    return sorted(given, key=lambda each: (each.name, natural_key(each.item), each.page or 0))


def drop_names(
    output: PathLike,
    names: str | Iterable[str] | None = None,
    *,
    items: PathLike | Iterable[PathLike] | None = None,
) -> int:
    """Drop names that were given in an output folder, and return how many inputs lost theirs.

    The groups change at the next run. With neither `names` nor `items`, all names are dropped.

    Parameters
    ----------
    names
        The names to drop. The empty one lets the inputs that were taken out back in.
    items
        The paths or ids that are to lose their name.
    """
    with State(state_in(output), None) as state, state.transaction():
        given = read_given(state)
        locate = str if state.setting("job") == "vectors" else absolute
        wanted = {"name": set(map(tidy, _many(names))), "item": set(map(locate, _many(items)))}
        for field, values in wanted.items():
            if unknown := values - {getattr(each, field) for each in given.values()}:
                raise FastclustError(f"the names in {output} have no {field} {min(unknown)!r}")
        kept = {
            key: each
            for key, each in ({} if names is None and items is None else given).items()
            if each.name not in wanted["name"] and each.item not in wanted["item"]
        }
        write_given(state, kept)
        state.set_setting("edits", None)
    return len(given) - len(kept)


def job_in(output: PathLike) -> str:
    """Return the kind of job that an output folder holds."""
    with State(state_in(output), None, read_only=True) as state:
        return state.setting("job")


def state_in(output: PathLike) -> Path:
    """Return the path of the state in an output folder, which must have one."""
    if not (path := Path(absolute(output), STATE_NAME)).is_file():
        raise UsageError(f"{output} holds no result of fastclust")
    return path


class Naming:
    """The source of names of one run, if any. It is read at once, so that mistakes show early."""

    def __init__(self, source: NameSource | None, *, of_files: bool) -> None:
        self.path = Path(absolute(source)) if isinstance(source, str | os.PathLike) else None
        self.notes: list[str] = []
        self._title = "names" if self.path is None else str(source)
        self._wishes = [] if source is None else read_wishes(source, of_files=of_files)
        if self.path and self.path.is_dir() and not self._wishes:
            raise FastclustError(f"{source} has no subfolder with a file in it, so names nothing")
        if self.path and not self._wishes:
            self.notes.append(f"{source} has no rows, so no name was added.")

    def update(
        self, state: State, members: Members, last: Roster, files: Sequence[File], *, forget: bool
    ) -> dict[int, Given]:
        """Add the source's names to those in `state`, and return them all."""
        stored = read_given(state)
        if not (stored or self._wishes):
            return stored
        given = self._present(stored, members, last, forget=forget)
        found = self._find(members, files) if self._wishes else []
        if any(wish.cluster is not None for wish in self._wishes):
            found = self._edits(state, found, members, last)
        elif self._wishes:
            state.set_setting("edits", None)
        if self.path and (self.path / LEDGER).exists():
            found = _as_sorted(found, members, last)
        for wish, at in found:
            if wish.page is None:  # It overrides the earlier names of the file's pages.
                given.pop(int(members.keys[at]), None)
        given |= self._agreed(found, members)
        if given != stored:
            write_given(state, given)
        return given

    def _present(
        self, stored: dict[int, Given], members: Members, last: Roster, *, forget: bool
    ) -> dict[int, Given]:
        """Return the stored names with their present paths, and say if some lost their input."""
        seen = {}
        for keys in (members.files, members.keys):
            for at in np.flatnonzero(np.isin(keys, list(stored)))[::-1].tolist():
                seen[int(keys[at])] = members.rows[at]
        given = {
            key: Given(row.name, stored[key].page and row.page, stored[key].name)
            for key, row in seen.items()
        }
        if forget:
            return given
        absent = np.array(list(stored.keys() - seen.keys()), np.int64)
        if lost := [stored[key].item for key in absent[np.isin(absent, last.keys)].tolist()]:
            self.notes.append(
                f"{len(lost):,} named inputs, such as {min(lost)}, are gone or have changed. "
                "Their names apply again if they come back."
            )
        return stored | given

    def _find(self, members: Members, files: Sequence[File]) -> Found:
        places: dict[str, dict[int | None, list[int]]] = defaultdict(lambda: defaultdict(list))
        paths = _Paths(files)
        items = {wish.item: paths.of(wish.item) for wish in self._wishes}
        wanted = set(items.values())
        for at, row in enumerate(members.rows):
            if row.name in wanted:
                for page in {None, row.page}:
                    places[row.name][page].append(at)

        found, unknown = [], []
        for wish in self._wishes:
            pages = places.get(items[wish.item], {})
            if pages and wish.page not in pages:
                whole = "; rows are whole files unless you pass --per-page" * (len(pages) == 1)
                raise FastclustError(
                    f"{self._title} names page {wish.page} of {wish.item}, which is no row{whole}"
                )
            found += [(wish, at) for at in pages.get(wish.page, ())]
            if not pages and wish.firm and wish.cluster != -1:
                unknown.append(wish.item)
        if not found:
            raise FastclustError(
                f"{self._title} names nothing that this run has read; it begins with "
                f"{self._wishes[0].item}"
            )
        if unknown:
            self.notes.append(
                f"Ignored {len(unknown):,} entries of {self._title} that are not among the inputs "
                f"read, such as {unknown[0]}."
            )
        return found

    def _edits(self, state: State, found: Found, members: Members, last: Roster) -> Found:
        """Edits are told by the last result, so a table that has shaped that result has none."""
        table = hashlib.sha256(ascii(self._wishes).encode()).hexdigest()
        if state.setting("edits") == table:
            return []
        state.set_setting("edits", table)
        places = [at for _, at in found]
        numbers = last.numbers_of(members.keys[places]).tolist()
        wishes = edits([wish for wish, _ in found], numbers, last.names)
        return [(wish, at) for wish, at in zip(wishes, places, strict=True) if wish]

    def _agreed(self, found: Found, members: Members) -> dict[int, Given]:
        """Return one name for each key. Wishes that are not firm yield, even to one another."""
        claims: dict[int, list[tuple[Wish, int]]] = defaultdict(list)
        for wish, at in found:
            claims[int((members.keys if wish.page else members.files)[at])].append((wish, at))
        given = {}
        for key, each in claims.items():
            (first, at), *others = [claim for claim in each if claim[0].firm] or each
            rival = next((wish for wish, _ in others if wish.name != first.name), None)
            if rival is None:
                given[key] = Given(members.rows[at].name, first.page, first.name)
            elif first.firm:
                other = "" if rival.item == first.item else f" its identical copy {rival.item}"
                raise FastclustError(
                    f"{self._title} names {first.item} {first.name!r} and{other} {rival.name!r}: "
                    "it can be in only one group"
                )
        return given


def _as_sorted(found: Found, members: Members, last: Roster) -> Found:
    """Read the entries of a sorted folder as what they stood for in the `last` result.

    A folder stands for its group's name, which may not be fit for one. An entry stands for the
    grouped pages of its file, and says nothing if those are in several groups. Nor does the
    folder of a group without a name, if nobody has touched it.
    """
    folders = folder_names({*last.numbers[last.numbers >= 0].tolist()}, last.names)
    names = {folder: last.names.get(number, folder) for number, folder in folders.items()}
    numbers = last.numbers_of(members.keys[[at for _, at in found]]).tolist()
    groups: dict[str, set[int]] = defaultdict(set)
    for (wish, _), number in zip(found, numbers, strict=True):
        groups[wish.item] |= {number} - {-1}
    touched = {
        folder
        for (wish, _), number in zip(found, numbers, strict=True)
        if groups[wish.item] <= {number} and wish.name != folders.get(number)
        for folder in (wish.name, folders.get(number))
    }
    return [
        (wish._replace(name=names.get(wish.name, wish.name), page=members.rows[at].page), at)
        for (wish, at), number in zip(found, numbers, strict=True)
        if groups[wish.item] <= {number} and (wish.name in touched or number in last.names)
    ]


class _Paths:
    """Finds the input that a path means: itself, the target of its link, or one of its content."""

    def __init__(self, files: Sequence[File]) -> None:
        self._known = {file.path for file in files}
        self._sizes = {file.stamp.size for file in files}
        self._files = files
        self._by_content: dict[str, str] = {}

    def of(self, item: str) -> str:
        if item in self._known or not self._files:
            return item
        with suppress(OSError, ValueError):
            path = Path(item)
            if (
                path.is_symlink()
                and (target := absolute(path.parent / path.readlink())) in self._known
            ):
                return target
            if path.is_file() and path.stat().st_size in self._sizes:
                self._by_content = self._by_content or {
                    file_fingerprint(file.digest): file.path for file in reversed(self._files)
                }
                return self._by_content.get(fingerprint_of(path.resolve()), item)
        return item


def _many(values: Any) -> list[Any]:
    if values is None:
        return []
    return [values] if isinstance(values, str | os.PathLike) else list(values)
