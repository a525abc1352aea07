"""`dockyard.lock`: the files that Dockyard generated, and so may replace or delete.

It is laid out so that git merges it wherever it merges those files. No two hashes are on
neighbouring lines, and a file that many tools share has a hash for each of its parts.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from dockyard.base.codes import report
from dockyard.base.diagnostics import CannotRun
from dockyard.base.templates import HEADER
from dockyard.cache.facts import digest
from dockyard.emit.paths import LOCK_FILE

FORMAT_VERSION = 2

_FORMAT = re.compile(r"^format ([0-9]{1,9})$", re.MULTILINE)
# In format 1, the hash is on the path's line.
_ENTRY = re.compile(
    r"^([^\t\n]+)\t([^\t\n]+)"
    r"(?:\n?\tsha256:([0-9a-f]{64})$|((?:\n\n\t[^\n]*\n\t[0-9a-f]{16}$)+))",
    re.MULTILINE,
)
_CONFLICT = re.compile(
    r"^<{7}[^\n]*\n(.*?)(?:^\|{7}.*?)?^={7}\n(.*?)^>{7}[^\n]*\n?", re.MULTILINE | re.DOTALL
)
# A part ends at a bracket that closes near the margin, or at a gap before text at the margin.
_END_OF_PART = re.compile(rb"\n(?: {0,4}[})\]][,;]?\n+|\n+(?=\S))")
_LABEL = re.compile(rb'^[ #]*(["\w][ -~]{0,59})', re.MULTILINE)
_PART_HASH_LENGTH = 16


class LockEntry(NamedTuple):
    path: str
    generator: str
    hash: str
    """Of the whole file; or, for one in parts, the lock's lines for those."""


def content_hash(content: bytes) -> str:
    """A whole file's hash, which is the same for LF and CRLF line endings."""
    return digest(content.replace(b"\r\n", b"\n"))


def hash_in_parts(content: bytes) -> str:
    """The lock's lines for a shared file: for each part, a gap, its first words and its hash."""
    content = content.replace(b"\r\n", b"\n")
    starts = [0, *(found.end() for found in _END_OF_PART.finditer(content))]
    ends = [*starts[1:], len(content)]
    parts = [content[start:end] for start, end in zip(starts, ends, strict=True) if start < end]
    if len(parts) <= 1:
        return digest(content)
    lines = []
    for part in parts:
        label = found[1].decode().rstrip() if (found := _LABEL.search(part)) else "-"
        lines.append(f"\n\n\t{label}\n\t{sha256(part).hexdigest()[:_PART_HASH_LENGTH]}")
    return "".join(lines)


def is_known(content: bytes, hashes: set[str]) -> bool:
    """Whether a lock with these hashes vouches for these bytes."""
    return content_hash(content) in hashes or hash_in_parts(content) in hashes


def read_lock(content: bytes | None) -> dict[str, list[LockEntry]]:
    """Every entry that can be read, by path. A path has several after a merge conflict."""
    text = (content or b"").replace(b"\r\n", b"\n").decode(errors="replace")
    if (newest := max(map(int, _FORMAT.findall(text)), default=0)) > FORMAT_VERSION:
        message = f"the lock file has format {newest}, and this Dockyard reads {FORMAT_VERSION}"
        raise CannotRun(report("project/newer", message, LOCK_FILE, "Upgrade Dockyard."))
    if "<" * 7 in text:
        text = "\n".join(_CONFLICT.sub(side, text) for side in (r"\1", r"\2"))
    entries = defaultdict(list)
    for path, generator, whole, parts in _ENTRY.findall(text):
        entries[path].append(LockEntry(path, generator, whole or parts))
    return dict(entries)


def render_lock(entries: Iterable[LockEntry]) -> bytes:
    lines = [f"# {HEADER}\nformat {FORMAT_VERSION}\n"]
    for path, generator, hashed in sorted(entries):
        hashes = hashed if hashed.startswith("\n") else f"\n\tsha256:{hashed}"
        lines.append(f"\n{path}\t{generator}{hashes}\n")
    return "".join(lines).encode()
