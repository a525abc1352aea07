"""Call a user's function, sync or async, so that nothing it does can stop the server."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import anyio.lowlevel
import anyio.to_thread

logger = logging.getLogger("dockyard")

Outcome = tuple[Any, BaseException | None]

MOST_THREADS = 256
"""How many may run users' code at once. A cancelled sync handler's no longer counts."""

_OUR_MODULES = ("dockyard.", "anyio.", "contextlib")
_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
_limiter = anyio.lowlevel.RunVar[anyio.CapacityLimiter]("dockyard_threads")


class UserFunction:
    def __init__(self, function: Callable[..., Any], argument_count: int | None = None) -> None:
        """With `argument_count`, a parameter beyond that many is given the context."""
        self._function = function
        self._is_async = inspect.iscoroutinefunction(function)
        self._takes_context = argument_count is not None and _has_extra(function, argument_count)

    async def call(self, arguments: Sequence[object] = (), context: object = None) -> Any:
        if self._takes_context:
            arguments = (*arguments, context)
        if self._is_async:
            return await self._function(*arguments)
        returned = await anyio.to_thread.run_sync(
            self._function, *arguments, abandon_on_cancel=True, limiter=_threads()
        )
        return await returned if inspect.isawaitable(returned) else returned


class AbandonableThreads(ThreadPoolExecutor):
    """For `asyncio.to_thread`. The default has few threads, and holds up the exit for each."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__()
        self._loop = loop

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        outcome: Future[Any] = Future()

        def run() -> None:
            if outcome.set_running_or_notify_cancel():
                try:
                    outcome.set_result(function(*args, **kwargs))
                except BaseException as error:
                    outcome.set_exception(error)

        asyncio.run_coroutine_threadsafe(UserFunction(run).call(), self._loop)
        return outcome


async def contained(work: Awaitable[Any]) -> Outcome:
    """The value or the error. Left to escape from a task, `SystemExit` would stop the loop."""
    try:
        return await work, None
    except BaseException as error:
        return None, error


def log_failure(error: BaseException, message: str, *arguments: object) -> None:
    """Log the traceback from where the user's code begins, unless the fault is the runtime's."""
    start = error.__traceback__
    while start and start.tb_frame.f_globals.get("__name__", "").startswith(_OUR_MODULES):
        start = start.tb_next
    logger.error(message, *arguments, exc_info=(type(error), error, start or error.__traceback__))


def _threads() -> anyio.CapacityLimiter:
    if (limiter := _limiter.get(None)) is None:
        _limiter.set(limiter := anyio.CapacityLimiter(MOST_THREADS))
    return limiter


def _has_extra(function: Callable[..., Any], count: int) -> bool:
    parameters = inspect.signature(function).parameters.values()
    extra = [parameter for parameter in parameters if parameter.kind in _POSITIONAL][count:]
    return bool(extra) and (extra[0].default is inspect.Parameter.empty or extra[0].name == "ctx")
