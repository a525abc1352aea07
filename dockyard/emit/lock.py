"""`dockyard.lock`: the files that Dockyard generated, and so may replace or delete.

One line a file, so that git merges it well and both sides of a conflict can still be read.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from dockyard.base.codes import report
from dockyard.base.diagnostics import CannotRun
from dockyard.base.templates import HEADER
from dockyard.cache.facts import digest
from dockyard.emit.paths import LOCK_FILE

FORMAT_VERSION = 1

_FORMAT = re.compile(r"^format ([0-9]{1,9})\r?$", re.MULTILINE)
_ENTRY = re.compile(r"^([^\t\n]+)\t([^\t\n]+)\tsha256:([0-9a-f]{64})\r?$", re.MULTILINE)


class LockEntry(NamedTuple):
    path: str
    generator: str
    hash: str


def content_hash(content: bytes) -> str:
    """The hash that the lock holds, which is the same for LF and CRLF line endings."""
    return digest(content.replace(b"\r\n", b"\n"))


def read_lock(content: bytes | None) -> dict[str, list[LockEntry]]:
    """Every entry that can be read, by path. A path has several after a merge conflict."""
    text = (content or b"").decode(errors="replace")
    if (newest := max(map(int, _FORMAT.findall(text)), default=0)) > FORMAT_VERSION:
        message = f"the lock file has format {newest}, and this Dockyard reads {FORMAT_VERSION}"
        raise CannotRun(report("project/newer", message, LOCK_FILE, "Upgrade Dockyard."))
    entries = defaultdict(list)
    for fields in _ENTRY.findall(text):
        entries[fields[0]].append(LockEntry(*fields))
    return dict(entries)


def render_lock(entries: Iterable[LockEntry]) -> bytes:
    lines = [f"# {HEADER}", f"format {FORMAT_VERSION}"]
    lines += (
        f"{path}\t{generator}\tsha256:{hashed}" for path, generator, hashed in sorted(entries)
    )
    return "".join(f"{line}\n" for line in lines).encode()
