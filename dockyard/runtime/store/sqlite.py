"""The default driver: one SQLite file, which any number of processes may share."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from dockyard.runtime.core.store_driver import Rows, StoreDown, StoreError, check_version

MIGRATIONS: Sequence[Sequence[str]] = (
    (
        """CREATE TABLE dockyard_entries (
            namespace TEXT NOT NULL,
            key BLOB NOT NULL,
            value TEXT NOT NULL,
            expires_at REAL,
            PRIMARY KEY (namespace, key)
        )""",
        """CREATE INDEX dockyard_entries_by_expiry ON dockyard_entries (expires_at)
            WHERE expires_at IS NOT NULL""",
    ),
)
"""Forward only: add to the end, and never change one that has been released."""

_BUSY_SECONDS = 30
_PURGE_EVERY_SECONDS = 60
_LIVE = "namespace = ? AND (expires_at IS NULL OR expires_at > ?)"


class SqliteDriver:
    """Without a path, the database is in memory and ends with the driver."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None
        self._next_purge = 0.0

    @contextmanager
    def transaction(self, *, writes: bool) -> Iterator[Rows]:
        if not self._lock.acquire(timeout=_BUSY_SECONDS):
            raise StoreDown(f"Another transaction has held the store for {_BUSY_SECONDS} seconds.")
        try:
            connection = self._connection = self._connection or self._open()
            with connection:
                connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                if writes and (now := time.time()) > self._next_purge:
                    self._next_purge = now + _PURGE_EVERY_SECONDS
                    connection.execute("DELETE FROM dockyard_entries WHERE expires_at <= ?", (now,))
                yield _SqliteRows(connection)
        except sqlite3.Error as error:
            raise _kind_of(error)(f"SQLite failed: {error}.") from error
        finally:
            self._lock.release()

    def close(self) -> None:
        """A transaction that an abandoned thread still holds is left to end with the process."""
        if self._lock.acquire(timeout=1):
            if self._connection:
                self._connection.close()
            self._connection = None
            self._lock.release()

    def _open(self) -> sqlite3.Connection:
        try:
            if self._path:
                # The store holds the state key, so only its owner may read it.
                self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with suppress(FileExistsError):
                    self._path.touch(mode=0o600, exist_ok=False)
            connection = sqlite3.connect(
                self._path or ":memory:",
                timeout=_BUSY_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
            try:
                _migrate(connection)
                _use_write_ahead_log(connection)
            except BaseException:
                connection.close()
                raise
        except (OSError, sqlite3.Error, StoreError) as error:
            raise _kind_of(error)(f"Cannot open the store {self._path}: {error}") from None
        return connection


def _kind_of(error: Exception) -> type[StoreError]:
    return StoreDown if isinstance(error, sqlite3.OperationalError | OSError) else StoreError


def _migrate(connection: sqlite3.Connection) -> None:
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        connection.execute(
            "CREATE TABLE IF NOT EXISTS dockyard_migrations"
            " (version INTEGER PRIMARY KEY, applied_at REAL NOT NULL)"
        )
        (found,) = connection.execute(
            "SELECT coalesce(max(version), 0) FROM dockyard_migrations"
        ).fetchone()
        check_version(found, len(MIGRATIONS))
        for version, statements in enumerate(MIGRATIONS[found:], start=found + 1):
            for statement in statements:
                connection.execute(statement)
            connection.execute(
                "INSERT INTO dockyard_migrations VALUES (?, ?)", (version, time.time())
            )


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """SQLite does not wait its turn for this switch, so processes that start together retry."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


class _SqliteRows:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._execute = connection.execute

    def get(self, namespace: str, key: bytes) -> str | None:
        query = f"SELECT value FROM dockyard_entries WHERE {_LIVE} AND key = ?"
        rows = self._execute(query, (namespace, time.time(), key)).fetchall()
        return rows[0][0] if rows else None

    def put(self, namespace: str, key: bytes, value: str, expires_at: float | None) -> None:
        self._execute(
            "REPLACE INTO dockyard_entries VALUES (?, ?, ?, ?)", (namespace, key, value, expires_at)
        )

    def delete(self, namespace: str, key: bytes) -> None:
        self._execute(
            "DELETE FROM dockyard_entries WHERE namespace = ? AND key = ?", (namespace, key)
        )

    def scan(
        self, namespace: str, start: bytes, stop: bytes, limit: int | None
    ) -> list[tuple[bytes, str]]:
        where = f"{_LIVE} AND key >= ? AND key < ?"
        query = f"SELECT key, value FROM dockyard_entries WHERE {where} ORDER BY key LIMIT ?"
        most = -1 if limit is None else limit
        return self._execute(query, (namespace, time.time(), start, stop, most)).fetchall()
