"""Catch whatever users' code raises, and report it to whoever runs the server."""

import logging
import traceback
from collections.abc import Awaitable
from pathlib import Path
from types import TracebackType
from typing import Any

from dockyard.runtime.core.content import Json, present, sendable

logger = logging.getLogger("dockyard")

Outcome = tuple[Any, BaseException | None]

_OUR_MODULES = ("dockyard.", "anyio.", "contextlib")
_LONGEST_TRACEBACK = 16_000


async def contained(work: Awaitable[Any]) -> Outcome:
    """The value or the error. Left to escape from a task, `SystemExit` would stop the loop."""
    try:
        return await work, None
    except BaseException as error:
        return None, error


def log_failure(error: BaseException, message: str, *arguments: object) -> None:
    logger.error(message, *arguments, exc_info=(type(error), error, _users_frames(error)))


def explain(error: BaseException) -> Json:
    """An exception's text and traceback, and its deepest line under the working folder."""
    start = _users_frames(error)
    own = [frame for frame in traceback.extract_tb(start) if _is_in_project(Path(frame.filename))]
    text = "".join(traceback.format_exception(type(error), error, start))
    return present(
        message=sendable("".join(traceback.format_exception_only(error)))[:_LONGEST_TRACEBACK],
        file=sendable(own[-1].filename) if own else None,
        line=own[-1].lineno if own else None,
        traceback=sendable(text[-_LONGEST_TRACEBACK:]),
    )


def _users_frames(error: BaseException) -> TracebackType | None:
    """The traceback from where the user's code begins, unless the fault is the runtime's."""
    start = error.__traceback__
    while start and start.tb_frame.f_globals.get("__name__", "").startswith(_OUR_MODULES):
        start = start.tb_next
    return start or error.__traceback__


def _is_in_project(path: Path) -> bool:
    return path.is_relative_to(Path.cwd()) and "site-packages" not in path.parts
