"""Run a long check on another core, in a copy of this process."""

import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress

from dockyard.resolve.child import CAN_FORK


class Aside:
    """Only a pass comes back. For anything else, the caller runs the check itself."""

    def __init__(self, passes: Callable[[], bool]) -> None:
        self._copy = None
        if CAN_FORK and threading.active_count() == 1 and (os.cpu_count() or 1) > 1:
            self._copy = os.fork()
        if self._copy == 0:
            status = 1
            try:
                status = 0 if passes() else 1
            finally:
                os._exit(status)

    def has_passed(self) -> bool:
        copy, self._copy = self._copy, None
        # Where SIGCHLD is ignored, there is no status to be had.
        with suppress(ChildProcessError):
            return copy is not None and os.waitpid(copy, 0)[1] == 0
        return False

    def abandon(self) -> None:
        if self._copy:
            with suppress(ProcessLookupError):
                os.kill(self._copy, signal.SIGTERM)
            self.has_passed()
