"""The entries under `.dockyard/cache`. A missing, damaged or unwritable one is only a miss."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from dockyard import __version__
from dockyard.cache.facts import Facts, digest, digest_text
from dockyard.cache.inputs import Inputs

STATE_FOLDER = ".dockyard"


class Cache:
    def __init__(self, inputs: Inputs, *, enabled: bool) -> None:
        self._inputs = inputs
        self._enabled = enabled
        # The first entry depends on how the command was started, and no child inherits it.
        search_path = sys.path if sys.flags.safe_path else sys.path[1:]
        self._setting = [__version__, sys.executable, sys.version, search_path, str(inputs.root)]
        self._shared: dict[str, Facts | None] = {}

    def get(self, name: str, key: object) -> Any:
        """The value that was put under this name and key, if all its facts still hold."""
        entry = self._load(name) if self._enabled else None
        if not entry or entry["key"] != digest_text([self._setting, key]):
            return None
        shared = self._shared_facts(entry["shared"]) if entry["shared"] else {}
        if shared is None or not self._inputs.still_hold(entry["facts"]):
            return None
        self._inputs.facts |= entry["facts"]
        return entry["value"]

    def put(self, name: str, key: object, value: Any, facts: Facts, shared: str = "") -> None:
        """`shared` comes from `share`."""
        key = digest_text([self._setting, key])
        self._save(name, {"key": key, "facts": facts, "shared": shared, "value": value})

    def share(self, facts: Facts) -> str:
        """Store, once, facts that many entries depend on."""
        name = digest_text(sorted(facts.items()))
        self._save(name, facts)
        return name

    def _shared_facts(self, name: str) -> Facts | None:
        if name not in self._shared:
            facts = self._load(name)
            holds = facts is not None and self._inputs.still_hold(facts)
            self._shared[name] = facts if holds else None
            self._inputs.facts |= self._shared[name] or {}
        return self._shared[name]

    def _path(self, name: str) -> Path:
        return self._inputs.root / STATE_FOLDER / "cache" / digest_text(name)[:32]

    def _load(self, name: str) -> Any:
        try:
            checksum, _, body = self._path(name).read_bytes().partition(b"\n")
        except OSError:
            return None
        # The checksum catches a write that was cut short or overlapped by another run's.
        return json.loads(body) if checksum == digest(body).encode() else None

    def _save(self, name: str, entry: object) -> None:
        if self._enabled:
            body = json.dumps(entry, separators=(",", ":")).encode()
            with suppress(OSError):
                (state_folder(self._inputs.root) / "cache").mkdir(exist_ok=True)
                self._path(name).write_bytes(digest(body).encode() + b"\n" + body)


def state_folder(root: Path) -> Path:
    """`.dockyard`, made on first use, and ignored by git whatever the project says."""
    folder = root / STATE_FOLDER
    if not os.path.isdir(folder):
        folder.mkdir(exist_ok=True)
        (folder / ".gitignore").write_bytes(b"*\n")
    return folder
