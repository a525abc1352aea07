"""Find the output that depends on a line or a column, and so goes stale when code only moves."""

import io
import pickle
from collections.abc import Callable
from typing import Any

from dockyard.emit.protocol import Output, Request, Response
from dockyard_schema.basics import Position

_LAST_LINE = 10_000_000


def using_positions(
    request: Request[Any], response: Response, ask: Callable[[Request[Any]], Response]
) -> list[tuple[str, str]]:
    """The tools and types whose output changes when the request's positions all do."""
    # What is no `Response` at all is refused by whoever reads it.
    if not (getattr(response, "incremental", False) and (outputs := _outputs(response))):
        return []
    try:
        moved = _outputs(ask(_moved(request)))
    except Exception:
        # The positions are all that is new, so they are what it failed on.
        return list(outputs)
    return [unit for unit, output in outputs.items() if moved.get(unit) != output]


def _outputs(response: Response) -> dict[tuple[str, str], Output]:
    given = {"tool": response.by_tool or {}, "type": response.by_type or {}}
    return {(kind, name): output for kind in given for name, output in given[kind].items()}


def _moved(request: Request[Any]) -> Request[Any]:
    """A copy with other positions. Their order is reversed, which shows up sorting by line."""
    pickler = pickle.Pickler(pickled := io.BytesIO())
    pickler.dispatch_table = {
        Position: lambda at: (Position, (at.path, _LAST_LINE - at.line, at.column + 1))
    }
    pickler.dump(request)
    copy: Request[Any] = pickle.loads(pickled.getvalue())
    return copy
