"""Which paths Dockyard may write or delete. The rules are the same on every platform."""

import re

from dockyard.base.project import MANIFEST
from dockyard.cache.store import STATE_FOLDER

LOCK_FILE = "dockyard.lock"

_PROTECTED_FOLDERS = {".git", STATE_FOLDER}
_FORBIDDEN = re.compile(r'[\x00-\x1f\x7f\x85\u2028\u2029\ud800-\udfff<>:"|?*]')
# Leaves room for the name of the temporary file beside it.
_LONGEST_NAME_BYTES = 230
_LONGEST_PATH_BYTES = 800
# Nearly every path is of this kind, which breaks no rule.
_PLAIN = re.compile(r"(?:[\w-]{1,99}+/){0,6}+[\w-]{1,99}+\.[a-z]{1,20}+\.json", re.ASCII)


def unsafe_because(path: str) -> str | None:
    """Why a relative path cannot be used, or None if it can."""
    if _PLAIN.fullmatch(path):
        return None
    parts = path.lower().split("/")
    if path.startswith("/") or path[1:2] == ":":
        return "it is not relative"
    if "\\" in path:
        return "it has a backslash"
    if ".." in parts:
        return "`..` leads out of its folder"
    if _FORBIDDEN.search(path):
        return "it has a character that some file systems forbid"
    if any(not part or part[-1] in ". " for part in parts):
        return "a part of it is empty, or ends in a dot or a space"
    if any(len(part.encode()) > _LONGEST_NAME_BYTES for part in parts):
        return f"a part of it is longer than {_LONGEST_NAME_BYTES} bytes"
    if len(path.encode()) > _LONGEST_PATH_BYTES:
        return f"it is longer than {_LONGEST_PATH_BYTES} bytes"
    if not _PROTECTED_FOLDERS.isdisjoint(parts) or parts[-1] in (MANIFEST, LOCK_FILE):
        return "it belongs to git or to Dockyard itself"
    return None
