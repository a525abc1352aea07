"""The entries under `.dockyard/cache`. A missing, damaged or unwritable one is only a miss."""

import marshal
import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from dockyard.cache.code import toolchain
from dockyard.cache.facts import Facts, digest_text
from dockyard.cache.inputs import Inputs

STATE_FOLDER = ".dockyard"

_SEAL_BYTES = 32


class Cache:
    """Keeps values between runs. A value is plain data: what `marshal` can write."""

    def __init__(self, inputs: Inputs, *, enabled: bool) -> None:
        self._inputs = inputs
        self._enabled = enabled
        self._setting = [toolchain(), str(inputs.root)] if enabled else None
        self._folder = os.path.join(inputs.root, STATE_FOLDER, "cache")
        self._has_folder = False
        self._shared: dict[str, bool] = {}
        inputs.ledger.earlier = self._load("ledger") or {}

    def get(self, name: str, key: object = None) -> Any:
        """The value that was put under this name and key, if all its facts still hold."""
        if (entry := self._load(name, key)) is None:
            return None
        value, facts, shared = entry
        holds = self._inputs.still_hold(facts) and all(map(self._shared_facts_hold, shared))
        return value if holds else None

    def holds(self, name: str) -> bool:
        """Whether a valid entry has this name. The run does not come to depend on it."""
        with self._inputs.recording(keep=False):
            return self.get(name) is not None

    def put(self, name: str, key: object, value: Any, facts: Facts, *shared: str) -> None:
        """Keep a value for as long as `facts` hold, and those that `share` named `shared`."""
        self._save(name, key, (value, facts, shared))

    def share(self, facts: Facts) -> str:
        """Store facts that many entries depend on, once, and return their name."""
        name = digest_text(sorted(facts.items()))
        if not self._shared.get(name):
            self._save(name, None, facts)
            self._shared[name] = True
        return name

    def flush(self) -> None:
        """Save what the ledger has gained."""
        if (ledger := self._inputs.ledger).has_grown:
            self._save("ledger", None, ledger.records)
            ledger.has_grown = False

    def _shared_facts_hold(self, name: str) -> bool:
        if name not in self._shared:
            facts = self._load(name)
            self._shared[name] = facts is not None and self._inputs.still_hold(facts)
        return self._shared[name]

    def _path(self, name: str) -> str:
        return f"{self._folder}/{digest_text(name)[:32]}"

    def _seal(self, key: object, body: bytes | memoryview) -> bytes:
        """A checksum that fails for another key or toolchain, or after an incomplete write."""
        seal = sha256(ascii([self._setting, key]).encode())
        seal.update(body)
        return seal.digest()

    def _load(self, name: str, key: object = None) -> Any:
        if not self._enabled:
            return None
        try:
            with open(self._path(name), "rb", buffering=0) as file:
                content = memoryview(file.readall())
        except OSError:
            return None
        seal, body = content[:_SEAL_BYTES], content[_SEAL_BYTES:]
        return marshal.loads(body) if seal == self._seal(key, body) else None

    def _save(self, name: str, key: object, entry: Any) -> None:
        if self._enabled:
            body = marshal.dumps(entry)
            with suppress(OSError):
                if not self._has_folder:
                    (state_folder(self._inputs.root) / "cache").mkdir(exist_ok=True)
                    self._has_folder = True
                with open(self._path(name), "wb") as file:
                    file.write(self._seal(key, body) + body)


def state_folder(root: Path) -> Path:
    """`.dockyard`, made on first use, and ignored by git whatever the project says."""
    folder = root / STATE_FOLDER
    if not os.path.exists(ignore := folder / ".gitignore") or not os.path.getsize(ignore):
        folder.mkdir(exist_ok=True)
        ignore.write_bytes(b"*\n")
    return folder
