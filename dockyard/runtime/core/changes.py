"""Announce that a resource or a list has changed, to whichever clients have subscribed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple, get_args

from dockyard.runtime.core.content import sendable

ListName = Literal["tools", "prompts", "resources"]


class Change(NamedTuple):
    subject: ListName | Literal["resource"]
    uri: str = ""


class Changes:
    """Its methods return at once, and may be called from any thread."""

    def __init__(self) -> None:
        self._listeners: list[Callable[[Change], object]] = []

    def resource_updated(self, uri: str) -> None:
        self._announce(Change("resource", sendable(uri)))

    def list_changed(self, name: ListName) -> None:
        if name not in get_args(ListName):
            raise ValueError(f"{name!r} is no list; choose from {', '.join(get_args(ListName))}")
        self._announce(Change(name))

    def _announce(self, change: Change) -> None:
        for listener in self._listeners.copy():
            listener(change)

    @contextmanager
    def listening(self, listener: Callable[[Change], object]) -> Iterator[None]:
        self._listeners.append(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)
