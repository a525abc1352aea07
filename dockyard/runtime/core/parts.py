"""What starts and stops with a server: the user's lifespan, and the parts around the core."""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any, TypeAlias

Lifespan: TypeAlias = Callable[[], AbstractAsyncContextManager[Any]]


class Part:
    """A feature, such as Tasks. It is built from the `wire.Server`, and attaches itself to that."""

    def running(self) -> AbstractAsyncContextManager[None]:
        """Entered after the lifespan, and left once the calls have drained."""
        return nullcontext()


Parts: TypeAlias = Sequence[Callable[[Any], Part]]
