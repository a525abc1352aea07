"""Start and stop programs from an event loop. Apart from `process`, since asyncio loads slowly."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, STDOUT
from typing import IO

from dockyard.base.process import kill_group

_LONGEST_LINE_BYTES = 2**16


async def spawn(
    command: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    *,
    stderr: IO[bytes] | int = STDOUT,
    limit: int = _LONGEST_LINE_BYTES,
) -> asyncio.subprocess.Process:
    """Start a program in a process group of its own, with pipes for its input and output."""
    return await asyncio.create_subprocess_exec(
        *command,
        cwd=folder,
        env=environment,
        stdin=PIPE,
        stdout=PIPE,
        stderr=stderr,
        limit=limit,
        start_new_session=True,
    )


async def stop(process: asyncio.subprocess.Process, seconds: float) -> None:
    """Close its input, give it that long to end, then kill it and all that it has started."""
    assert process.stdin
    process.stdin.close()
    try:
        with suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), seconds)
    finally:
        kill_group(process)
    await process.wait()
