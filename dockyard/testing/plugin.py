"""The pytest plugin. Every pytest run loads it, so it imports the rest only when it is used."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from dockyard.testing.client import Client


@pytest.fixture
def dockyard_client() -> Iterator[Callable[..., "Client"]]:
    """`dockyard_client(app, ...)` gives a running `Client`, which is closed after the test."""
    from dockyard.testing.client import Client

    with ExitStack() as clients:

        def connect(*arguments: Any, **options: Any) -> Client:
            return clients.enter_context(Client(*arguments, **options))

        yield connect
