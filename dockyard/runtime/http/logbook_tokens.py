"""Leave the token of a port's Logbook stream where only its user's own tools can find it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dockyard.runtime.store import state_folder

logger = logging.getLogger("dockyard")

STREAM_PATH = "/obs/v1/stream"


@contextmanager
def token_left_for(port: int, token: str) -> Iterator[None]:
    path = _path(port)
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.write_text(token, encoding="ascii")
    except OSError as error:
        logger.warning("`dockyard inspect` will not find Logbook's token: %s", error)
    try:
        yield
    finally:
        # The server that follows on this port may have left its own by now.
        if find_token(port) == token:
            path.unlink(missing_ok=True)


def find_token(port: int) -> str | None:
    with suppress(OSError, ValueError):
        return _path(port).read_text(encoding="ascii")
    return None


def _path(port: int) -> Path:
    return state_folder() / "logbook-tokens" / str(port)
