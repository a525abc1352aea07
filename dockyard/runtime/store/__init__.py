"""The databases that can back the store: SQLite, and PostgreSQL. Each opens on first use."""

from pathlib import Path

from platformdirs import user_state_path

from dockyard.runtime.core.errors import CannotServe
from dockyard.runtime.core.store import Store
from dockyard.runtime.core.store_driver import Driver, StoreError
from dockyard.runtime.store.sqlite import SqliteDriver

__all__ = ["StoreError", "is_postgres", "open_store", "sqlite_path", "state_folder"]


def open_store(url: str | None, server_name: str) -> Store:
    """Without a URL: SQLite in the user's state folder, one file a server."""
    return Store(_driver(url, server_name)).namespace(server_name)


def is_postgres(url: str | None) -> bool:
    return url is not None and url.startswith(("postgresql://", "postgres://"))


def state_folder() -> Path:
    return user_state_path("dockyard", appauthor=False)


def sqlite_path(url: str | None, server_name: str) -> Path | None:
    """The file that holds the store, if a file does."""
    if url is None:
        return state_folder() / f"{server_name}.sqlite3"
    path = url.removeprefix("sqlite:///")
    is_file = url.startswith("sqlite:///") and path not in ("", ":memory:")
    return Path(path).expanduser().absolute() if is_file else None


def _driver(url: str | None, server_name: str) -> Driver:
    if url and is_postgres(url):
        try:
            from dockyard.runtime.store.postgres import PostgresDriver
        except ImportError:
            raise CannotServe("A PostgreSQL store needs Dockyard's `postgres` extra.") from None
        return PostgresDriver(url, server_name)
    if (path := sqlite_path(url, server_name)) or url == "memory://":
        return SqliteDriver(path)
    # The URL may hold a password, so it is not quoted.
    raise CannotServe("DOCKYARD_STORE_URL must be sqlite:///PATH, postgresql://... or memory://.")
