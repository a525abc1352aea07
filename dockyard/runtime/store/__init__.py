"""A namespaced, transactional store of JSON values. It opens on first use."""

from pathlib import Path

from dockyard.runtime.errors import CannotServe
from dockyard.runtime.store.driver import Driver, StoreError
from dockyard.runtime.store.values import Store, Transaction

__all__ = ["Store", "StoreError", "Transaction", "open_store"]


def open_store(url: str | None, server_name: str) -> Store:
    """Without a URL: SQLite in the user's state folder, one file a server."""
    return Store(_driver(url, server_name))


def _driver(url: str | None, server_name: str) -> Driver:
    from dockyard.runtime.store.sqlite import SqliteDriver

    if url is None:
        from platformdirs import user_state_path

        return SqliteDriver(user_state_path("dockyard", appauthor=False) / f"{server_name}.sqlite3")
    if url == "memory://":
        return SqliteDriver(None)
    path = url.removeprefix("sqlite:///")
    if url.startswith("sqlite:///") and path not in ("", ":memory:"):
        return SqliteDriver(Path(path).expanduser().absolute())
    # The URL may hold a password, so it is not quoted.
    raise CannotServe("DOCKYARD_STORE_URL must be sqlite:///PATH or memory://.")
