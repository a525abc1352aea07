"""How the inspected server stands."""

from collections.abc import Sequence
from dataclasses import dataclass

from dockyard.base.diagnostics import Diagnostic


@dataclass(frozen=True)
class ServerStatus:
    is_up: bool = False
    since: int = 0
    """When the code that is served was loaded, in milliseconds. A result from before is old."""
    is_own: bool = False
    """Whether Dockyard started the server. Of any other, only the fields above are known."""
    is_busy: bool = False
    """Whether a server is being started, or the Apps built."""
    is_behind: bool = False
    """Whether the files say something else than what is served."""
    death: str | None = None
    """How a server ended by itself, if one has since the last save. It reads on from a time."""
    died_at: int = 0
    """That time, in milliseconds, which the page shows in the browser's zone."""
    setbacks: Sequence[Diagnostic] = ()
    """Why the files cannot be served."""
