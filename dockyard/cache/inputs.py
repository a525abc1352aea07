"""The toolchain's only way to read a project, so that a run knows all that it depended on."""

import os
from collections.abc import Iterator
from pathlib import Path

from dockyard.cache.facts import Facts, digest, observe


class Inputs:
    """Paths are relative to `root`, or absolute. Each file is read once a run."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.facts: Facts = {}
        self.is_volatile = False
        """Whether the run depended on something that no fact can describe."""
        self._prefix = os.fspath(root)
        self._contents: dict[str, bytes | None] = {}
        self._observed: Facts = {}

    def read(self, path: str) -> bytes | None:
        """A file's bytes; None if there is no file at that path."""
        if path not in self._contents:
            absolute = os.path.join(self._prefix, path)
            try:
                with open(absolute, "rb", buffering=0) as file:
                    self._contents[path] = content = file.readall()
                self.facts[f"file:{absolute}"] = digest(content)
            except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
                self._contents[path] = self.facts[f"file:{absolute}"] = None
        return self._contents[path]

    def exists(self, path: str) -> bool:
        return self.note(f"type:{os.path.join(self._prefix, path)}") is not None

    def is_link(self, path: str) -> bool:
        return self.note(f"link:{os.path.join(self._prefix, path)}") is not None

    def stays_inside(self, path: str, folder: str = ".") -> bool:
        """Whether `path`, which is under `folder`, is still so when its links are followed."""
        step = path
        while step not in (folder, "", "."):
            if self.is_link(step):
                return (self.root / path).resolve().is_relative_to((self.root / folder).resolve())
            step = os.path.dirname(step)
        return True

    def entries(self, folder: str) -> list[os.DirEntry[str]]:
        """What is in a folder, by name; nothing if it does not exist."""
        absolute = os.path.join(self._prefix, folder)
        if self.note(f"listing:{absolute}") is None:
            return []
        with os.scandir(absolute) as listing:
            return sorted(listing, key=lambda entry: entry.name)

    def files_under(self, folder: str) -> Iterator[str]:
        for entry in self.entries(folder):
            if not entry.is_dir(follow_symlinks=False):
                yield f"{folder}/{entry.name}"
            elif entry.name not in ("__pycache__", "node_modules") and entry.name[0] != ".":
                yield from self.files_under(f"{folder}/{entry.name}")

    def note(self, subject: str) -> str | None:
        """Observe something that the run depends on."""
        self.facts[subject] = fingerprint = self._observe(subject)
        return fingerprint

    def still_hold(self, facts: Facts) -> bool:
        return all(self._observe(subject) == seen for subject, seen in facts.items())

    def _observe(self, subject: str) -> str | None:
        if subject not in self._observed:
            self._observed[subject] = observe(subject)
        return self._observed[subject]
