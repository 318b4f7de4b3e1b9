"""The output folder's memory: one versioned SQLite file.

It holds what is known of each file, each record with its preview, and named arrays. One run has
the file to itself, and a run that is killed loses only its open transaction.
"""

import json
import os
import sqlite3
import sys
import threading
import weakref
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path, PurePath
from typing import Any, NamedTuple, Self, overload
from urllib.parse import quote

import numpy as np

from fastclust.errors import FastclustError
from fastclust.features.descriptor import Arrays
from fastclust.io.permissions import Permissions

STATE_NAME = "fastclust.sqlite"
APPLICATION_ID = int.from_bytes(b"fclu")
FORMAT_VERSION = 2
ALIGNMENT = 16
IDS_PER_QUERY = 900  # SQLite before 3.32 binds at most 999 values.
RECORDS_PER_READ = 64  # More saves little time, and a record can be a megabyte.

FACTS_COLUMN = "facts TEXT NOT NULL DEFAULT ''"
NAMES_TABLE = """CREATE TABLE names (
    key INTEGER PRIMARY KEY, item BLOB NOT NULL, page INTEGER, name BLOB NOT NULL
)"""
SCHEMA = [
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
    "CREATE TABLE arrays (name TEXT PRIMARY KEY, packed BLOB NOT NULL)",
    """CREATE TABLE files (
        path BLOB PRIMARY KEY, stamp TEXT NOT NULL, digest BLOB NOT NULL, kind TEXT NOT NULL
    ) WITHOUT ROWID""",
    f"""CREATE TABLE records (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        recipe TEXT NOT NULL, digest BLOB NOT NULL, page INTEGER NOT NULL, reason TEXT NOT NULL,
        {FACTS_COLUMN}, UNIQUE (recipe, digest, page)
    )""",
    """CREATE TABLE contents (
        id INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE, packed BLOB NOT NULL
    )""",
    """CREATE TABLE previews (
        id INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE, preview NOT NULL
    )""",
    NAMES_TABLE,
]

_decode_json = json.JSONDecoder().raw_decode


class Record(NamedTuple):
    """What describing one input gave: packed arrays, or else the reason why there are none.

    `facts` is short text about the input that can be had without unpacking the arrays.
    """

    packed: bytes | None
    reason: str = ""
    preview: bytes | str | None = None
    facts: str = ""


def pack(arrays: Arrays) -> bytes:
    """Serialise numeric arrays: a line of JSON with their names, types and shapes, then each."""
    # By hand, since `json.dumps` would take most of the time that storing a short text does.
    header = ", ".join(
        [f'["{name}", "{array.dtype.str}", {list(array.shape)}]' for name, array in arrays.items()]
    )
    parts = [f"[{header}]\n".encode(), *[array.tobytes() for array in arrays.values()]]
    return b"".join([part + bytes(-len(part) % ALIGNMENT) for part in parts])


def unpack(packed: bytes) -> Arrays:
    """Return the arrays that `pack` was given, as read-only views."""
    end = packed.index(b"\n") + 1
    arrays = {}
    for name, dtype, shape in _decode_json(packed[:end].decode())[0]:
        start = end + -end % ALIGNMENT
        if np.dtype(dtype).hasobject:
            raise FastclustError(f"the stored array {name!r} is not numeric")
        arrays[name] = np.ndarray(shape, dtype, packed, start)
        end = start + arrays[name].nbytes
    return arrays


def address_of(path: PurePath) -> str:
    r"""Return the URI of an absolute path, with the empty host that SQLite insists on.

    >>> from pathlib import PureWindowsPath
    >>> address_of(PureWindowsPath(r"\\nas\photos\my out"))
    'file:////nas/photos/my%20out'
    """
    name = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{name}" if name.startswith("/") else f"file:///{name}"


class State:
    """An open state file, which any thread may use.

    Parameters
    ----------
    path
        The file, which is made if need be. With None, a temporary one that goes when closed.
    job
        The kind of job, which must be the one that the file was made for. None accepts any.
    read_only
        Whether to leave the file as it is, which also works where the user may not write.
    upgrade
        Whether to bring a file that is opened for writing up to date at once. If not, call
        `upgrade` before the first write.

    Attributes
    ----------
    version
        The format that the file is in.
    """

    def __init__(
        self, path: Path | None, job: str | None, *, read_only: bool = False, upgrade: bool = True
    ) -> None:
        self.path = path
        self._lock = threading.RLock()
        self._as_opened: tuple[int, int] | None = None
        with self._explained():
            address = address_of(path.absolute()) if path else ""
            if read_only:
                address += self._reading_options(address)
            self._database = sqlite3.connect(
                address, timeout=0.2, isolation_level=None, check_same_thread=False, uri=True
            )
        weakref.finalize(self, self._database.close)
        try:
            # An exclusive lock is held until closing, and spares WAL its shared memory, which
            # network file systems lack.
            self.execute("PRAGMA locking_mode = EXCLUSIVE")
            if not read_only:
                self._claim(job)
            self.version = self._verify(job)
            if not read_only:
                self.execute("PRAGMA journal_mode = WAL")
                self.execute("PRAGMA synchronous = NORMAL")
                if upgrade:
                    self.upgrade()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        self.close()
        if not failure and self._as_opened and self._as_opened != self._stamp():
            raise FastclustError(f"a run changed {self.path} while it was being read; try again")

    def close(self) -> None:
        """Let go of the file."""
        with self._lock:
            self._database.close()

    def upgrade(self) -> None:
        """Bring a file of an earlier format up to date, all or nothing."""
        if self.version < FORMAT_VERSION:
            from fastclust.io.migration import upgrade  # It is built on this module.

            with self.transaction():
                upgrade(self)
                self.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            self.version = FORMAT_VERSION

    def execute(self, statement: str, values: Sequence[Any] = ()) -> list[Any]:
        """Run one SQL statement, and return all its rows."""
        with self._lock:
            try:
                return self._database.execute(statement, values).fetchall()
            except sqlite3.Error as error:
                raise self._explain(error) from error

    def scan(self, query: str, values: Sequence[Any] = ()) -> Iterator[Any]:
        """Yield the rows of a query without holding them all. Other threads wait until the end."""
        with self._lock, self._explained():
            yield from self._database.execute(query, values)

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

    def index(self, recipe: str) -> dict[tuple[bytes, int], tuple[int, str, str]]:
        """Return the id, reason and facts of each record of a recipe, by its digest and page."""
        facts = "facts" if self.version > 1 else "''"
        query = f"SELECT digest, page, id, reason, {facts} FROM records WHERE recipe = ?"
        return {
            (digest, page): (record, reason, sys.intern(facts))
            for digest, page, record, reason, facts in self.scan(query, [recipe])
        }

    def add(self, recipe: str, digest: bytes, page: int, record: Record) -> int:
        """Store a record and return its id, which is never used again for another."""
        return self.add_many(recipe, [(digest, page, record)])[0]

    def add_many(self, recipe: str, entries: Sequence[tuple[bytes, int, Record]]) -> range:
        """Store records, each with its digest and page, and return their ids."""
        with self.transaction():
            last = self.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = 'records'")
            first = (last[0][0] or 0) + 1
            self.execute_many(
                "INSERT INTO records VALUES (?, ?, ?, ?, ?, ?)",
                (
                    (number, recipe, digest, page, record.reason, record.facts)
                    for number, (digest, page, record) in enumerate(entries, first)
                ),
            )
            for table, values in (
                ("contents", (record.packed for _, _, record in entries)),
                ("previews", (record.preview for _, _, record in entries)),
            ):
                rows = (row for row in enumerate(values, first) if row[1] is not None)
                self.execute_many(f"INSERT INTO {table} VALUES (?, ?)", rows)
        return range(first, first + len(entries))

    def record(self, number: int) -> Arrays:
        """Return the arrays of a record."""
        return unpack(self.execute("SELECT packed FROM contents WHERE id = ?", [int(number)])[0][0])

    def records(self, numbers: Sequence[int]) -> list[Arrays]:
        """Return the arrays of several records."""
        return list(map(unpack, self.look_up("packed", "contents", numbers)))

    def previews(self, numbers: Sequence[int]) -> list[bytes | str | None]:
        """Return the thumbnail or excerpt of each record, or None where it has none."""
        return list(self.look_up("preview", "previews", numbers))

    def look_up(self, column: str, table: str, numbers: Sequence[int]) -> Iterator[Any]:
        """Yield a column's value for each of the ids `numbers`, or None where there is no row."""
        for start in range(0, len(numbers), IDS_PER_QUERY):
            ids = list(map(int, numbers[start : start + IDS_PER_QUERY]))
            query = f"SELECT id, {column} FROM {table} WHERE id IN ({','.join('?' * len(ids))})"
            yield from map(dict(self.execute(query, ids)).get, ids)

    def keep_only(self, records: Container[int]) -> None:
        """Forget every other record."""
        stale = [row for row in self.scan("SELECT id FROM records") if row[0] not in records]
        self.execute_many("DELETE FROM records WHERE id = ?", stale)

    def restrict(self, permissions: Permissions) -> None:
        """Make the file and its log no more readable than what they are about to hold."""
        for suffix in ("", "-wal") if self.path else ():
            permissions.restrict(Path(f"{self.path}{suffix}"))

    def copy_to(self, other: "State") -> None:
        """Replace all that `other` holds."""
        with self._lock, other._lock, other._explained():
            self._database.backup(other._database)

    def _reading_options(self, address: str) -> str:
        """Return how to open the file without a write, which locking it in WAL mode would take."""
        self._as_opened = self._stamp()
        if not Path(f"{self.path}-wal").exists():
            return "?immutable=1"
        # The log is that of a run under way, which holds a lock, or of one that was killed.
        with closing(sqlite3.connect(f"{address}?mode=ro", timeout=0.2, uri=True)) as probe:
            try:
                probe.execute("PRAGMA locking_mode = EXCLUSIVE")
                probe.execute("PRAGMA user_version")
            except sqlite3.Error as error:
                if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
                    raise
        return f"?mode=ro&vfs={'win32' if os.name == 'nt' else 'unix'}-none"

    def _stamp(self) -> tuple[int, int]:
        try:
            found = Path(self.path or "").stat()
        except OSError as error:
            raise FastclustError(f"cannot read {self.path}: {error.strerror}") from error
        return found.st_size, found.st_mtime_ns

    def _claim(self, job: str | None) -> None:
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

    def _verify(self, job: str | None) -> int:
        if self.execute("PRAGMA application_id") != [(APPLICATION_ID,)]:
            raise FastclustError(f"{self.path} was not written by fastclust")
        if (version := self.execute("PRAGMA user_version")[0][0]) > FORMAT_VERSION:
            raise FastclustError(
                f"{self.path} is from a newer fastclust (format {version}; this one reads up to "
                f"{FORMAT_VERSION}): upgrade, or choose another folder"
            )
        if job not in (made_for := self.setting("job"), None):
            raise FastclustError(
                f"{self.path} holds a job of {made_for}, not of {job}: choose another folder"
            )
        return version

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

    def __iter__(self) -> Iterator[Arrays]:
        for start in range(0, len(self), RECORDS_PER_READ):
            yield from self[start : start + RECORDS_PER_READ]

    @overload
    def __getitem__(self, index: int) -> Arrays: ...
    @overload
    def __getitem__(self, index: slice) -> list[Arrays]: ...
    def __getitem__(self, index: int | slice) -> Arrays | list[Arrays]:
        if isinstance(index, slice):
            return self._state.records(self._numbers[index])
        return self._state.record(self._numbers[index])
