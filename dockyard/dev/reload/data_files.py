"""Which of a project's files the servers have read, and so would read again if restarted.

Every server of one `dockyard dev` adds to one log, since one may write what the next has read.
"""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from dockyard.cache.code import is_installed

_WRITING = os.O_WRONLY | os.O_RDWR


def log_use(log: str, root: str) -> None:
    """In the server: note each file under `root` when it is first read, and first written."""
    descriptor = os.open(log, os.O_WRONLY | os.O_APPEND)
    noted: set[tuple[str, bool]] = set()

    def note(opened: Any, is_written: bool) -> None:
        with suppress(TypeError, ValueError, OSError):  # An open descriptor has no name.
            path = os.path.realpath(os.fsdecode(opened))
            is_data = not (path.endswith((".py", ".pyc")) or is_installed(path))
            if is_data and path.startswith(root + os.sep) and (path, is_written) not in noted:
                noted.add((path, is_written))
                name = Path(path).relative_to(root).as_posix()
                os.write(descriptor, f"{json.dumps([name, is_written, stamp(path)])}\n".encode())

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            note(arguments[0], bool(arguments[2] & _WRITING))
        elif event == "os.rename":
            note(arguments[1], True)
        elif event in ("os.remove", "sqlite3.connect"):
            note(arguments[0], True)

    sys.addaudithook(hear)


class DataFiles:
    def __init__(self, root: Path, log: Path) -> None:
        self._root, self.log = root, log
        self._bytes_seen = 0
        self._stamps: dict[str, int | None] = {}
        self._written: set[str] = set()
        log.touch()

    def has_changed(self, path: str) -> bool:
        """Whether a file has changed since a server read it.

        A file that a server writes never counts, or reloading would loop.
        """
        self._catch_up()
        is_held = path in self._stamps and path not in self._written
        return is_held and self._stamps[path] != stamp(self._root / path)

    def _catch_up(self) -> None:
        with self.log.open("rb") as log:
            log.seek(self._bytes_seen)
            for line in (line for line in log if line.endswith(b"\n")):
                self._bytes_seen += len(line)
                path, is_written, as_read = json.loads(line)
                self._stamps[path] = as_read
                if is_written:
                    self._written.add(path)


def stamp(path: Path | str) -> int | None:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return None
