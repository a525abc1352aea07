"""The driver for several machines. It needs the `postgres` extra."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, LiteralString, cast

import psycopg
from procrastinate.schema import SchemaManager
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import ConnectionPool, PoolTimeout

from dockyard.runtime.core.errors import CannotServe
from dockyard.runtime.core.store import Transaction
from dockyard.runtime.core.store_driver import Rows, StoreDown, StoreError, check_version

MIGRATIONS: Sequence[Sequence[LiteralString]] = (
    (
        """CREATE TABLE dockyard_entries (
            namespace text NOT NULL,
            key bytea NOT NULL,
            value text NOT NULL,
            expires_at double precision,
            PRIMARY KEY (namespace, key)
        )""",
        "CREATE INDEX ON dockyard_entries (expires_at) WHERE expires_at IS NOT NULL",
        SchemaManager.get_schema(),
    ),
)
"""Forward only. A release that allows a newer Procrastinate adds that one's migrations here."""

SEARCH_PATH = "SET search_path TO dockyard"
POOL_OPTIONS: dict[str, Any] = {"min_size": 1, "max_size": 8, "timeout": 3, "reconnect_timeout": 2}
"""Giving up on a reconnection early keeps the pool from backing off for minutes after an outage."""

_SESSION = (
    f"{SEARCH_PATH}; SET lock_timeout TO '30s'; SET idle_in_transaction_session_timeout TO '30s'"
)
_PASSING = ("08", "25", "40", "53", "55", "57", "58")
"""The SQLSTATE classes of an outage: connections, failovers, deadlocks, space, locks and I/O."""
_PURGE_EVERY_SECONDS = 60
_LIVE = "namespace = %s AND (expires_at IS NULL OR expires_at > %s)"


class PostgresDriver:
    """One server's writers take turns under a lock, so no transaction ever has to be retried."""

    def __init__(self, url: str, server_name: str) -> None:
        try:
            conninfo_to_dict(url)
        except psycopg.Error:
            raise CannotServe("DOCKYARD_STORE_URL is not a valid PostgreSQL URL.") from None
        self._lock_name = f"dockyard/{server_name}"
        self._is_migrated = False
        self._next_purge = 0.0
        self._pool = ConnectionPool(
            url,
            kwargs={"autocommit": True},
            configure=lambda connection: connection.execute(_SESSION).close(),
            check=ConnectionPool.check_connection,
            open=False,
            **POOL_OPTIONS,
        )

    @contextmanager
    def transaction(self, *, writes: bool) -> Iterator[Rows]:
        try:
            self._pool.open()
            with self._pool.connection() as connection:
                if not self._is_migrated:
                    _migrate(connection)
                    self._is_migrated = True
                with connection.transaction():
                    if writes:
                        _lock(connection, self._lock_name)
                        self._purge(connection)
                    else:
                        connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
                    yield _PostgresRows(connection)
        except PoolTimeout:
            raise StoreDown("PostgreSQL cannot be reached.") from None
        except psycopg.Error as error:
            reason = error.diag.message_primary or "the connection was lost"
            may_pass = isinstance(error, psycopg.OperationalError | psycopg.InterfaceError)
            if error.sqlstate:
                may_pass = error.sqlstate.startswith(_PASSING)
            raise (StoreDown if may_pass else StoreError)(f"PostgreSQL failed: {reason}.") from None

    def close(self) -> None:
        self._pool.close(timeout=1)

    def _purge(self, connection: psycopg.Connection) -> None:
        if (now := time.time()) > self._next_purge:
            self._next_purge = now + _PURGE_EVERY_SECONDS
            expired = (
                "SELECT ctid FROM dockyard_entries WHERE expires_at <= %s FOR UPDATE SKIP LOCKED"
            )
            connection.execute(f"DELETE FROM dockyard_entries WHERE ctid IN ({expired})", (now,))


def connection_of(transaction: Transaction) -> psycopg.Connection:
    return cast(_PostgresRows, transaction._rows).connection


def _lock(connection: psycopg.Connection, name: str) -> None:
    connection.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", (name,))


def _migrate(connection: psycopg.Connection) -> None:
    def one(query: LiteralString) -> Any:
        return next(connection.execute(query))[0]

    with connection.transaction():
        _lock(connection, "dockyard")
        # IF NOT EXISTS would need the right to create, even where there is nothing to create.
        if not one("SELECT count(*) FROM pg_namespace WHERE nspname = 'dockyard'"):
            connection.execute("CREATE SCHEMA dockyard")
        connection.execute(
            "CREATE TABLE IF NOT EXISTS dockyard_migrations"
            " (version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())"
        )
        found = one("SELECT coalesce(max(version), 0) FROM dockyard_migrations")
        check_version(found, len(MIGRATIONS))
        for version, statements in enumerate(MIGRATIONS[found:], start=found + 1):
            for statement in statements:
                connection.execute(statement)
            connection.execute("INSERT INTO dockyard_migrations VALUES (%s)", (version,))


class _PostgresRows:
    def __init__(self, connection: psycopg.Connection) -> None:
        self.connection = connection

    def get(self, namespace: str, key: bytes) -> str | None:
        query = f"SELECT value FROM dockyard_entries WHERE {_LIVE} AND key = %s"
        row = self.connection.execute(query, (namespace, time.time(), key)).fetchone()
        return row[0] if row else None

    def put(self, namespace: str, key: bytes, value: str, expires_at: float | None) -> None:
        self.connection.execute(
            "INSERT INTO dockyard_entries VALUES (%s, %s, %s, %s) ON CONFLICT (namespace, key)"
            " DO UPDATE SET value = excluded.value, expires_at = excluded.expires_at",
            (namespace, key, value, expires_at),
        )

    def delete(self, namespace: str, key: bytes) -> None:
        query = "DELETE FROM dockyard_entries WHERE namespace = %s AND key = %s"
        self.connection.execute(query, (namespace, key))

    def scan(
        self, namespace: str, start: bytes, stop: bytes, limit: int | None
    ) -> list[tuple[bytes, str]]:
        query = (
            f"SELECT key, value FROM dockyard_entries WHERE {_LIVE} AND key >= %s AND key < %s"
            " ORDER BY key LIMIT %s"
        )
        rows = self.connection.execute(query, (namespace, time.time(), start, stop, limit))
        return [(key, value) for key, value in rows]
