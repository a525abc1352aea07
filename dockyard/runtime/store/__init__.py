"""A namespaced, transactional store of JSON values. It opens on first use."""

from pathlib import Path

from dockyard.runtime.core.errors import CannotServe
from dockyard.runtime.store.driver import Driver, StoreError
from dockyard.runtime.store.values import Store, Transaction

STORE_IS_DOWN = "The server cannot reach its store just now. Try again shortly."
"""What a caller is told. The reason may name a path or a host, so it is only logged."""

__all__ = ["STORE_IS_DOWN", "Store", "StoreError", "Transaction", "is_postgres", "open_store"]


def open_store(url: str | None, server_name: str) -> Store:
    """Without a URL: SQLite in the user's state folder, one file a server."""
    return Store(_driver(url, server_name)).namespace(server_name)


def is_postgres(url: str | None) -> bool:
    return url is not None and url.startswith(("postgresql://", "postgres://"))


def _driver(url: str | None, server_name: str) -> Driver:
    from dockyard.runtime.store.sqlite import SqliteDriver

    if url is None:
        from platformdirs import user_state_path

        return SqliteDriver(user_state_path("dockyard", appauthor=False) / f"{server_name}.sqlite3")
    if is_postgres(url):
        try:
            from dockyard.runtime.store.postgres import PostgresDriver
        except ImportError:
            raise CannotServe("A PostgreSQL store needs Dockyard's `postgres` extra.") from None
        return PostgresDriver(url, server_name)
    if url == "memory://":
        return SqliteDriver(None)
    path = url.removeprefix("sqlite:///")
    if url.startswith("sqlite:///") and path not in ("", ":memory:"):
        return SqliteDriver(Path(path).expanduser().absolute())
    # The URL may hold a password, so it is not quoted.
    raise CannotServe("DOCKYARD_STORE_URL must be sqlite:///PATH, postgresql://... or memory://.")
