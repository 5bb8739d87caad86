"""Connections, transactions and migrations of the SQLite file, with SQLite's failures put in our words.

`search-tool search` imports this module, so it must stay quick to load.
"""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from fleetbrain.backends.sqlite.schema import APPLICATION_ID, MIGRATIONS
from fleetbrain.core.errors import BrainError, Forbidden, Invalid, NoBrain, Unavailable

_BUSY_SECONDS = 20
_URI_ESCAPES = str.maketrans({"%": "%25", "?": "%3F", "#": "%23"})


class Database:
    """Safe to share between threads, and to open from any number of processes."""

    def __init__(self, path: str) -> None:
        self.path = os.path.abspath(os.path.expanduser(path))
        self._idle: list[sqlite3.Connection] = []
        self._thread = threading.local()
        self._writer = threading.RLock()  # Threads queue here; SQLite would have them poll.
        self._ready = False

    def create(self) -> None:
        if not self._ready:
            with self._translated():
                self._idle.append(self._connect(create=True))

    @contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        """One consistent snapshot. It waits for no writer."""
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        with self._writer, self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    def is_free(self) -> bool:
        """Whether a write could begin at once. For work that a reader does on the side."""
        with suppress(BrainError), self._borrowed() as connection:
            connection.execute("PRAGMA busy_timeout = 0")
            try:
                connection.execute("BEGIN IMMEDIATE")
                return True
            finally:
                connection.rollback()
                connection.execute(f"PRAGMA busy_timeout = {int(_BUSY_SECONDS * 1000)}")
        return False

    def vacuum(self) -> None:
        """Rewrite the file and empty its log, so that no byte of deleted data is left in either."""
        with self._writer, self._borrowed() as connection:
            connection.execute("VACUUM")
            if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise Unavailable(f"a long read keeps old pages of {self.path} alive; purge again when it is done")

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        if outer := getattr(self._thread, "connection", None):
            with self._translated():
                yield outer
            return
        with self._borrowed() as connection:
            self._thread.connection = connection
            try:
                connection.execute(begin)
                yield connection
                connection.execute("COMMIT")
            finally:
                self._thread.connection = None
                connection.rollback()

    @contextmanager
    def _borrowed(self) -> Iterator[sqlite3.Connection]:
        with self._translated():
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect(create=False)
            try:
                yield connection
            finally:
                self._idle.append(connection)

    def _connect(self, *, create: bool) -> sqlite3.Connection:
        if sqlite3.sqlite_version_info < (3, 35):
            raise Invalid(f"this Python has SQLite {sqlite3.sqlite_version}; use one with 3.35 or later")
        if os.path.isdir(self.path):
            raise Invalid(f"{self.path} is a folder, and a brain is a file; name one, such as brain.db inside it")
        if create:
            os.makedirs(os.path.dirname(self.path), exist_ok=True)
        elif not os.path.exists(self.path):
            raise self._no_brain()
        uri = f"file:{self.path.translate(_URI_ESCAPES)}?{self._access()}"
        connection = sqlite3.connect(uri, _BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True)
        try:
            version = self._version(connection)
            if version == 0 and not create:
                raise self._no_brain()
            connection.execute("PRAGMA synchronous = FULL")  # An acknowledged write survives a power cut.
            connection.execute("PRAGMA journal_size_limit = 67108864")
            if version < len(MIGRATIONS):
                self._migrate(connection)
        except BaseException:
            connection.close()
            raise
        self._ready = True
        return connection

    def _access(self) -> str:
        writable = os.access(self.path, os.W_OK) and os.access(os.path.dirname(self.path), os.W_OK)
        if writable or not os.path.exists(self.path):
            return "mode=rwc"
        # Without a log nobody is writing, and a reader that may not write must not leave log files of its own.
        return "mode=ro" if os.path.exists(self.path + "-wal") else "mode=ro&immutable=1"

    def _version(self, connection: sqlite3.Connection) -> int:
        """The file's format, or 0 for an empty one. Anything that is not ours to change is refused, untouched."""
        application, version, tables = connection.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if application != APPLICATION_ID and (application or tables or os.path.getsize(self.path) == 1):
            raise self._foreign()  # SQLite takes a file of one byte for an empty database.
        if version > len(MIGRATIONS):
            raise Invalid(
                f"{self.path} has format {version}, and this release reads up to {len(MIGRATIONS)}; upgrade fleetbrain"
            )
        return int(version) if tables else 0

    def _migrate(self, connection: sqlite3.Connection) -> None:
        deadline = time.monotonic() + _BUSY_SECONDS
        while True:
            try:
                connection.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:  # This pragma does not wait for other processes by itself.
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        connection.execute("BEGIN IMMEDIATE")
        for step in MIGRATIONS[self._version(connection) :]:
            for statement in step:
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
        connection.execute("COMMIT")

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
            raise
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from error
        except OSError as error:
            raise Invalid(f"cannot use {self.path}: {error.strerror}; name another file with --brain") from error

    def _explain(self, error: sqlite3.DatabaseError) -> BrainError:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_NOTADB:
                return self._foreign()
            case sqlite3.SQLITE_CORRUPT:
                return Invalid(
                    f"{self.path} is damaged or truncated ({error}); restore it from a backup, "
                    "or save what is left with `fleetbrain export --salvage`"
                )
            case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
                return Forbidden(
                    f"{self.path} or its folder is read-only ({error}); fix its permissions, or use a copy"
                )
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                return Unavailable(f"cannot write {self.path}: the disk is full or failing ({error}); free some space")
            case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
                return Unavailable(f"another process has kept {self.path} locked for {_BUSY_SECONDS} s; try again")
            case _:
                return Unavailable(f"SQLite failed on {self.path}: {error}; `fleetbrain reindex` rebuilds the index")

    def _no_brain(self) -> NoBrain:
        return NoBrain(f"there is no brain at {self.path}; `fleetbrain add` or `fleetbrain index` creates one")

    def _foreign(self) -> Invalid:
        return Invalid(f"{self.path} is not a fleetbrain file, and was left as it is; name another with --brain")
