"""The toolchain's only way to read a project, so that a run knows all that it depended on."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from stat import S_IFDIR

from dockyard.cache.facts import FOLDER, LINK, Facts, digest
from dockyard.cache.ledger import Ledger


class Inputs:
    """Reads a project's files, each once a run, and records a fact for all that it reads.

    Paths are relative to `root`, or absolute.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self.facts: Facts = {}
        self.is_volatile = False
        """Whether the run depended on something that no fact can describe."""
        self.ledger = Ledger()
        self._prefix = os.path.join(root, "")
        self._contents: dict[str, bytes | None] = {}
        self._observed: Facts = {}

    def read(self, path: str) -> bytes | None:
        """A file's bytes; None if there is no file at that path."""
        absolute = self._absolute(path)
        subject = f"file:{absolute}"
        if path not in self._contents:
            try:
                with open(absolute, "rb", buffering=0) as file:
                    content = file.readall()
            except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
                content = None
            self._contents[path] = content
            self.adopt({subject: None if content is None else digest(content)})
        self.note(subject)
        return self._contents[path]

    def output_digest(self, path: str) -> str | None:
        """The digest of a generated file, which seldom needs the file to be read."""
        return self.note(f"output:{self._prefix}{path}")

    def exists(self, path: str) -> bool:
        return self.note(f"type:{self._absolute(path)}") is not None

    def is_folder(self, path: str) -> bool:
        return self.note(f"type:{self._absolute(path)}") == str(S_IFDIR >> 12)

    def is_link(self, path: str) -> bool:
        return self.note(f"link:{self._absolute(path)}") is not None

    def stays_inside(self, path: str, folder: str = ".") -> bool:
        """Whether `path`, which is under `folder`, is still so when its links are followed."""
        step = path
        while step not in (folder, "", "."):
            if self.is_link(step):
                real, top = (os.path.realpath(self.root / each) for each in (path, folder))
                return Path(real).is_relative_to(top)
            step = os.path.dirname(step)
        return True

    def entries(self, folder: str) -> dict[str, str]:
        """The kind of each thing in a folder, by name and in order; nothing if it is absent."""
        listing = self.note(f"entries:{self._absolute(folder)}")
        return {entry[1:]: entry[0] for entry in listing.split("/")} if listing else {}

    def holds_links(self, folder: str) -> bool:
        return LINK in self.entries(folder).values()

    def files_under(self, folder: str) -> Iterator[str]:
        for name, kind in self.entries(folder).items():
            if kind != FOLDER:
                yield f"{folder}/{name}"
            elif name != "node_modules" and name[0] != ".":
                yield from self.files_under(f"{folder}/{name}")

    def note(self, subject: str) -> str | None:
        """Observe something that the run depends on."""
        if subject not in self._observed:
            self._observed[subject] = self.ledger.observe(subject)
        self.facts[subject] = fingerprint = self._observed[subject]
        return fingerprint

    def adopt(self, facts: Facts) -> None:
        """Make the run depend on facts that were observed elsewhere, as in a child process."""
        for subject, seen in facts.items():
            if self._observed.setdefault(subject, seen) != seen:
                # It changed during the run, whose steps may have seen either.
                self._observed[subject], self.is_volatile = seen, True
        self.facts |= facts

    def still_hold(self, facts: Facts) -> bool:
        """Whether facts are still true. If they are, the run now depends on them."""
        observed, observe = self._observed, self.ledger.observe
        for subject, seen in facts.items():
            if subject not in observed:
                observed[subject] = observe(subject)
            if observed[subject] != seen:
                return False
        self.facts |= facts
        return True

    @contextmanager
    def recording(self, *, keep: bool = True) -> Iterator[Facts]:
        """Collect the facts of one step. With `keep`, the whole run depends on them too."""
        whole, self.facts = self.facts, {}
        try:
            yield self.facts
        finally:
            whole |= self.facts if keep else {}
            self.facts = whole

    def _absolute(self, path: str) -> str:
        return path if os.path.isabs(path) else self._prefix + path
