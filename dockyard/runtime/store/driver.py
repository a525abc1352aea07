"""What a database has to offer to back the store. Keys are UTF-8, and sort as bytes."""

from contextlib import AbstractContextManager
from typing import Protocol


class StoreError(Exception):
    """The store cannot be opened or used."""


class Rows(Protocol):
    """One transaction. A row whose `expires_at` has passed is as good as deleted."""

    def get(self, namespace: str, key: bytes) -> str | None: ...

    def put(self, namespace: str, key: bytes, value: str, expires_at: float | None) -> None: ...

    def delete(self, namespace: str, key: bytes) -> None: ...

    def scan(
        self, namespace: str, start: bytes, stop: bytes, limit: int | None
    ) -> list[tuple[bytes, str]]:
        """The rows with `start <= key < stop`, in order."""


class Driver(Protocol):
    def transaction(self, *, writes: bool) -> AbstractContextManager[Rows]:
        """A serializable transaction, which commits unless its block raises. It may block."""

    def close(self) -> None: ...


def check_version(found: int, known: int) -> None:
    if found > known:
        raise StoreError(f"a newer Dockyard wrote it (version {found}; this one knows {known})")
