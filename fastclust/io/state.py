"""The output folder's memory: one versioned SQLite file.

It holds what is known of each file, each record with its preview, and named arrays. One run has
the file to itself, and a run that is killed loses only its open transaction.
"""

import json
import sqlite3
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self, overload

import numpy as np

from fastclust.errors import FastclustError
from fastclust.features.descriptor import Arrays

STATE_NAME = "fastclust.sqlite"
APPLICATION_ID = int.from_bytes(b"fclu")
FORMAT_VERSION = 1
ALIGNMENT = 16

SCHEMA = [
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
    "CREATE TABLE arrays (name TEXT PRIMARY KEY, packed BLOB NOT NULL)",
    """CREATE TABLE files (
        path BLOB PRIMARY KEY, stamp TEXT NOT NULL, digest BLOB NOT NULL, kind TEXT NOT NULL
    ) WITHOUT ROWID""",
    """CREATE TABLE records (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        recipe TEXT NOT NULL, digest BLOB NOT NULL, page INTEGER NOT NULL, reason TEXT NOT NULL,
        UNIQUE (recipe, digest, page)
    )""",
    """CREATE TABLE contents (
        id INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE, packed BLOB NOT NULL
    )""",
    """CREATE TABLE previews (
        id INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE, preview NOT NULL
    )""",
]


class Record(NamedTuple):
    """What describing one input gave: packed arrays, or else the reason why there are none."""

    packed: bytes | None
    reason: str = ""
    preview: bytes | str | None = None


def pack(arrays: Arrays) -> bytes:
    """Serialise numeric arrays: a line of JSON with their names, types and shapes, then each."""
    header = [(name, array.dtype.str, array.shape) for name, array in arrays.items()]
    parts = [json.dumps(header).encode() + b"\n", *(array.tobytes() for array in arrays.values())]
    return b"".join(piece for part in parts for piece in (part, bytes(-len(part) % ALIGNMENT)))


def unpack(packed: bytes) -> Arrays:
    """Return the arrays that `pack` was given, as read-only views."""
    end = packed.index(b"\n") + 1
    arrays = {}
    for name, dtype, shape in json.loads(packed[:end]):
        start = end + -end % ALIGNMENT
        if np.dtype(dtype).hasobject:
            raise FastclustError(f"the stored array {name!r} is not numeric")
        arrays[name] = np.ndarray(shape, dtype, packed, start)
        end = start + arrays[name].nbytes
    return arrays


class State:
    """An open state file, which any thread may use.

    Parameters
    ----------
    path
        The file, which is made if need be. With None, a temporary one that goes when closed.
    job
        The kind of job, which must be the one that the file was made for.
    read_only
        Whether to leave the file as it is, which also works where the user may not write.
    """

    def __init__(self, path: Path | None, job: str, *, read_only: bool = False) -> None:
        self.path = path
        self._lock = threading.RLock()
        # SQLite cannot open a file in WAL mode without writing beside it, unless told that it will
        # not change. That holds when there is no log: no run is under way or was killed.
        frozen = read_only and not Path(f"{path}-wal").exists()
        address = path.absolute().as_uri() + ("?immutable=1" if frozen else "") if path else ""
        with self._explained():
            self._database = sqlite3.connect(
                address, timeout=0.2, isolation_level=None, check_same_thread=False, uri=True
            )
        weakref.finalize(self, self._database.close)
        try:
            if not frozen:
                self._claim(job)
            self._verify(job)
            if not frozen:
                self.execute("PRAGMA journal_mode = WAL")
                self.execute("PRAGMA synchronous = NORMAL")
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the file."""
        with self._lock:
            self._database.close()

    def execute(self, statement: str, values: Sequence[Any] = ()) -> list[Any]:
        """Run one SQL statement, and return all its rows."""
        with self._lock:
            try:
                return self._database.execute(statement, values).fetchall()
            except sqlite3.Error as error:
                raise self._explain(error) from error

    def execute_many(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        """Run one SQL statement for each of `rows`, all or none."""
        with self.transaction(), self._explained():
            self._database.executemany(statement, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Keep all the changes made inside, or none. Other threads wait until it ends."""
        with self._lock:
            if self._database.in_transaction:
                yield
                return
            self.execute("BEGIN IMMEDIATE")
            try:
                yield
                self.execute("COMMIT")
            except BaseException:
                self._database.rollback()
                raise

    def setting(self, name: str) -> Any:
        """Return a stored JSON value, or None."""
        found = self.execute("SELECT value FROM settings WHERE name = ?", [name])
        return json.loads(found[0][0]) if found else None

    def set_setting(self, name: str, value: Any) -> None:
        """Store a JSON value."""
        self.execute("REPLACE INTO settings VALUES (?, ?)", [name, json.dumps(value)])

    def arrays(self, name: str) -> Arrays | None:
        """Return stored arrays, or None."""
        found = self.execute("SELECT packed FROM arrays WHERE name = ?", [name])
        return unpack(found[0][0]) if found else None

    def set_arrays(self, name: str, arrays: Arrays) -> None:
        """Store arrays under a name."""
        self.execute("REPLACE INTO arrays VALUES (?, ?)", [name, pack(arrays)])

    def index(self, recipe: str) -> dict[tuple[bytes, int], tuple[int, str]]:
        """Return the id and reason of each record of a recipe, by its file's digest and page."""
        found = self.execute(
            "SELECT digest, page, id, reason FROM records WHERE recipe = ?", [recipe]
        )
        return {(digest, page): (record, reason) for digest, page, record, reason in found}

    def add(self, recipe: str, digest: bytes, page: int, record: Record) -> int:
        """Store a record and return its id, which is never used again for another."""
        with self.transaction():
            ((number,),) = self.execute(
                "INSERT INTO records (recipe, digest, page, reason) VALUES (?, ?, ?, ?)"
                " RETURNING id",
                [recipe, digest, page, record.reason],
            )
            if record.packed is not None:
                self.execute("INSERT INTO contents VALUES (?, ?)", [number, record.packed])
            if record.preview is not None:
                self.execute("INSERT INTO previews VALUES (?, ?)", [number, record.preview])
        return number

    def record(self, number: int) -> Arrays:
        """Return the arrays of a record."""
        return unpack(self.execute("SELECT packed FROM contents WHERE id = ?", [int(number)])[0][0])

    def preview(self, number: int) -> bytes | str | None:
        """Return the thumbnail or excerpt of a record, if it has one."""
        found = self.execute("SELECT preview FROM previews WHERE id = ?", [int(number)])
        return found[0][0] if found else None

    def keep_only(self, records: set[int]) -> None:
        """Forget every other record."""
        stale = [row for row in self.execute("SELECT id FROM records") if row[0] not in records]
        self.execute_many("DELETE FROM records WHERE id = ?", stale)

    def copy_to(self, other: "State") -> None:
        """Replace all that `other` holds."""
        with self._lock, other._lock, other._explained():
            self._database.backup(other._database)

    def _claim(self, job: str) -> None:
        # An exclusive lock is held until closing, and spares WAL its shared memory, which
        # network file systems lack.
        self.execute("PRAGMA locking_mode = EXCLUSIVE")
        self.execute("PRAGMA page_size = 16384")
        self.execute("PRAGMA foreign_keys = ON")
        self.execute("PRAGMA secure_delete = ON")
        with self.transaction():
            if not self.execute("SELECT 1 FROM sqlite_master"):
                for table in SCHEMA:
                    self.execute(table)
                self.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                self.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                self.set_setting("job", job)

    def _verify(self, job: str) -> None:
        if self.execute("PRAGMA application_id") != [(APPLICATION_ID,)]:
            raise FastclustError(f"{self.path} was not written by fastclust")
        if (version := self.execute("PRAGMA user_version")[0][0]) > FORMAT_VERSION:
            raise FastclustError(
                f"{self.path} is from a newer fastclust (format {version}; this one reads up to "
                f"{FORMAT_VERSION}): upgrade, or choose another folder"
            )
        if (made_for := self.setting("job")) != job:
            raise FastclustError(
                f"{self.path} holds a job of {made_for}, not of {job}: choose another folder"
            )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def _explain(self, error: sqlite3.Error) -> Exception:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        place = self.path or "the temporary state"
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            return FastclustError(f"another run is using {place}; wait for it to end")
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            return FastclustError(
                f"cannot write {place}: {error}; free some space and run the same command again"
            )
        if code in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
            return FastclustError(f"{place} is damaged or not fastclust's; choose another folder")
        if code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
            return FastclustError(f"cannot use {place}: {error}")
        return type(error)(*error.args)


class Records(Sequence[Arrays]):
    """Stored records, read only as they are asked for."""

    def __init__(self, state: State, numbers: Sequence[int]) -> None:
        self._state, self._numbers = state, numbers

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, index: int) -> Arrays: ...
    @overload
    def __getitem__(self, index: slice) -> list[Arrays]: ...
    def __getitem__(self, index: int | slice) -> Arrays | list[Arrays]:
        if isinstance(index, slice):
            return [self._state.record(number) for number in self._numbers[index]]
        return self._state.record(self._numbers[index])
