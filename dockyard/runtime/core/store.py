"""The store as handlers use it: JSON values under text keys, whichever driver holds them."""

import asyncio
import inspect
import json
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar
from urllib.parse import quote

from dockyard.runtime.core.store_driver import Driver, Rows

_Value = TypeVar("_Value")
_AFTER_ALL_TEXT = b"\xff"

_this_thread = threading.local()
# Not the event loop's default threads, which handlers may fill with hours of work.
_threads = ThreadPoolExecutor(8, thread_name_prefix="dockyard-store")


class Transaction:
    """Reads and writes in one namespace that take effect together, or not at all."""

    def __init__(self, rows: list[Rows], namespace: str) -> None:
        self._open_rows = rows
        self._namespace = namespace

    def namespace(self, name: str) -> "Transaction":
        """The same transaction, in a namespace inside this one."""
        return Transaction(self._open_rows, _inside(self._namespace, name))

    def get(self, key: str, default: Any = None) -> Any:
        stored = self._rows.get(self._namespace, key.encode())
        return default if stored is None else json.loads(stored)

    def put(self, key: str, value: Any, *, ttl_seconds: float | None = None) -> None:
        expires_at = None if ttl_seconds is None else time.time() + ttl_seconds
        stored = json.dumps(value, allow_nan=False, separators=(",", ":"))
        self._rows.put(self._namespace, key.encode(), stored, expires_at)

    def delete(self, key: str) -> bool:
        """Returns whether there was such a key."""
        existed = self._rows.get(self._namespace, key.encode()) is not None
        self.discard(key)
        return existed

    def discard(self, key: str) -> None:
        self._rows.delete(self._namespace, key.encode())

    def scan(
        self, prefix: str = "", *, after: str | None = None, limit: int | None = None
    ) -> list[tuple[str, Any]]:
        """Keys that start with `prefix`, with their values, in order. `after` resumes a scan."""
        if limit is not None and limit < 0:
            raise ValueError("limit must not be negative")
        start = max(prefix.encode(), b"" if after is None else after.encode() + b"\0")
        rows = self._rows.scan(self._namespace, start, prefix.encode() + _AFTER_ALL_TEXT, limit)
        return [(key.decode(), json.loads(stored)) for key, stored in rows]

    @property
    def _rows(self) -> Rows:
        if not self._open_rows:
            raise RuntimeError("This transaction has ended.")
        return self._open_rows[0]


class Store:
    """Async code awaits these methods. A sync handler uses `with store.transaction()`."""

    def __init__(self, driver: Driver, namespace: str = "") -> None:
        self._driver = driver
        self._namespace = namespace

    def namespace(self, name: str) -> "Store":
        """A store inside this one. No key or name in one namespace can reach into another."""
        return Store(self._driver, _inside(self._namespace, name))

    async def get(self, key: str, default: Any = None) -> Any:
        return await self.read(lambda rows: rows.get(key, default))

    async def put(self, key: str, value: Any, *, ttl_seconds: float | None = None) -> None:
        await self.transact(lambda rows: rows.put(key, value, ttl_seconds=ttl_seconds))

    async def delete(self, key: str) -> bool:
        return await self.transact(lambda rows: rows.delete(key))

    async def scan(
        self, prefix: str = "", *, after: str | None = None, limit: int | None = None
    ) -> list[tuple[str, Any]]:
        return await self.read(lambda rows: rows.scan(prefix, after=after, limit=limit))

    async def read(self, work: Callable[[Transaction], _Value]) -> _Value:
        """Like `transact`, for `work` that only reads. It waits for no other process."""
        return await self._in_thread(work, writes=False)

    async def transact(self, work: Callable[[Transaction], _Value]) -> _Value:
        """Run the plain function `work` in one transaction, in a thread."""
        if inspect.iscoroutinefunction(work):
            raise TypeError("A transaction cannot await, so `transact` takes a plain function.")
        return await self._in_thread(work, writes=True)

    @contextmanager
    def transaction(self, *, writes: bool = True) -> Iterator[Transaction]:
        """Commits when its block ends, unless the block raises."""
        if _is_on_event_loop():
            raise RuntimeError("This would block the server. Use `await store.transact(...)`.")
        if getattr(_this_thread, "is_in_transaction", False):
            raise RuntimeError("Transactions do not nest. Use `transaction.namespace(...)`.")
        with self._driver.transaction(writes=writes) as rows:
            open_rows = [rows]
            _this_thread.is_in_transaction = True
            try:
                yield Transaction(open_rows, self._namespace)
            finally:
                _this_thread.is_in_transaction = False
                open_rows.clear()

    def close(self) -> None:
        self._driver.close()

    async def _in_thread(self, work: Callable[[Transaction], _Value], *, writes: bool) -> _Value:
        def run() -> _Value:
            with self.transaction(writes=writes) as transaction:
                return work(transaction)

        return await asyncio.get_running_loop().run_in_executor(_threads, run)


def _inside(parent: str, name: str) -> str:
    return f"{parent}/{quote(name, safe='')}"


def _is_on_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
