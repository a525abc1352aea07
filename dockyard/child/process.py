"""Run a program to its end, and leave none of its descendants behind."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    import asyncio

_CHECK_EVERY_SECONDS = 0.02
_STDERR_LINES_SHOWN = 12
_STDERR_BYTES_READ = 4000


@dataclass
class Process:
    popen: subprocess.Popen[bytes]
    stdout: IO[bytes]
    stderr: IO[bytes]
    timed_out: bool = False
    overran: bool = False

    def wait(self, seconds: float, most_bytes: int) -> int:
        """Wait for its end, and kill it if it takes too long or writes too much."""
        deadline = time.monotonic() + seconds
        while True:
            with suppress(subprocess.TimeoutExpired):
                return self.popen.wait(_CHECK_EVERY_SECONDS)
            written = sum(os.fstat(file.fileno()).st_size for file in (self.stdout, self.stderr))
            self.timed_out, self.overran = time.monotonic() > deadline, written > most_bytes
            if self.timed_out or self.overran:
                self.kill()

    def kill(self) -> None:
        kill_group(self.popen)

    def how_it_ended(self) -> str:
        status = self.popen.returncode
        if status < 0:
            return f"was killed by a signal ({signal.strsignal(-status)})"
        return f"exited with status {status}"

    def last_words(self) -> str:
        """The end of its stderr."""
        self.stderr.seek(max(0, self.stderr.seek(0, os.SEEK_END) - _STDERR_BYTES_READ))
        lines = self.stderr.read().decode(errors="replace").strip().splitlines()
        return "\n".join(lines[-_STDERR_LINES_SHOWN:])


def kill_group(leader: "subprocess.Popen[bytes] | asyncio.subprocess.Process") -> None:
    """End a process that leads its own session, and what it has started."""
    with suppress(OSError):
        if sys.platform == "win32":
            leader.kill()
        else:
            os.killpg(leader.pid, signal.SIGKILL)


@contextmanager
def started(
    command: Sequence[str], stdin: bytes, folder: Path, environment: Mapping[str, str] | None = None
) -> Iterator[Process]:
    """Its streams are files, since a descendant that keeps a pipe open would hold us up."""
    with ExitStack() as stack:
        source, stdout, stderr = (stack.enter_context(TemporaryFile()) for _ in range(3))
        source.write(stdin)
        source.seek(0)
        popen = subprocess.Popen(
            command,
            stdin=source,
            stdout=stdout,
            stderr=stderr,
            cwd=folder,
            env=environment,
            start_new_session=True,
        )
        process = Process(popen, stdout, stderr)
        try:
            yield process
        finally:
            process.kill()
            popen.wait()
