"""Remember fingerprints by file status, as git's index does, so that thousands need no reading.

The status includes the time of the last change, which no program can set back.
"""

import os
import sys
import time
from stat import S_ISDIR, S_ISREG

from dockyard.cache.facts import observe

Records = dict[str, tuple[int, int, int, int, str | None]]

_KINDS = {"output": S_ISREG, "entries": S_ISDIR}
_SECOND = 10**9


class Ledger:
    def __init__(self) -> None:
        self.earlier: Records = {}
        self.records: Records = {}
        """Those that this run has used or made."""
        self.has_grown = False
        self._started = time.time_ns()

    def observe(self, subject: str) -> str | None:
        kind, _, path = subject.partition(":")
        if kind not in _KINDS:
            return observe(subject)
        try:
            status = os.stat(path)
        except (OSError, ValueError):
            return None
        stamp = status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
        if (record := self.earlier.get(subject)) and record[:4] == stamp:
            self.records[subject] = record
            return record[4]
        fingerprint = observe(subject) if _KINDS[kind](status.st_mode) else None
        if self._has_settled(status.st_ctime_ns):
            self.records[subject] = *stamp, fingerprint
            self.has_grown = True
        return fingerprint

    def _has_settled(self, changed: int) -> bool:
        """Whether a file changed long enough ago for its status to be trusted.

        A second change in the same tick of the file system's clock would leave no trace.
        """
        tick = _SECOND // 50 if changed % _SECOND else 2 * _SECOND
        # On Windows, `st_ctime` is when the file was created.
        return changed + tick < self._started and sys.platform != "win32"
