"""The files of all generators, checked together before any is written."""

from collections import defaultdict
from collections.abc import Iterable
from operator import itemgetter
from typing import NamedTuple

from dockyard.base.codes import report
from dockyard.base.diagnostics import Diagnostic
from dockyard.cache.inputs import Inputs
from dockyard.emit.driver import Generated, Piece
from dockyard.emit.lock import content_hash
from dockyard.emit.paths import unsafe_because
from dockyard.emit.selection import Selected
from dockyard.resolve.catalog import Catalog


class PlannedFile(NamedTuple):
    generator: str
    hash: str
    content: bytes | None
    """None for a file that was not made again, since it is right on disk."""


class Plan:
    """The files that `generate` would leave, and the diagnostics of the generators."""

    def __init__(self, catalog: Catalog, generated: Iterable[Generated], inputs: Inputs) -> None:
        self.catalog, self._inputs = catalog, inputs
        self.generated = {each.selected.name: each for each in generated}
        self.files: dict[str, PlannedFile] = {}
        """By their path in the project."""
        self.diagnostics: list[Diagnostic] = []
        self._spellings: dict[str, tuple[str, str]] = {}
        self._has_links: dict[str, bool] = {}
        for each in self.generated.values():
            self._add_all(each)

    def content_of(self, path: str) -> bytes | None:
        """A file as `generate` would leave it; None if no generator makes it."""
        if (planned := self.files.get(path)) is None:
            return None
        return self._inputs.read(path) if planned.content is None else planned.content

    def _add_all(self, generated: Generated) -> None:
        self.diagnostics += generated.diagnostics
        selected = generated.selected
        sections: defaultdict[str, list[Piece]] = defaultdict(list)
        for pieces in generated.pieces.values():
            for piece in pieces:
                path, section, hashed = piece
                if section is None:
                    self._add(selected, path, hashed, generated.contents.get(path))
                else:
                    sections[path].append(piece)
        for path, pieces in sections.items():
            content = joined(pieces)
            self._add(selected, path, content_hash(content), content)

    def _add(self, selected: Selected, name: str, hashed: str, content: bytes | None) -> None:
        path = selected.prefix + name
        if reason := unsafe_because(name) or self._escape(path, selected.out):
            self._fault(selected, "path", f"may not write `{name}`: {reason}")
        elif clash := self._clash(path, selected.name):
            self._fault(selected, "clash", f"writes `{path}`, which clashes with {clash}")
        else:
            self.files[path] = PlannedFile(selected.name, hashed, content)

    def _escape(self, path: str, out: str) -> str | None:
        """Why a path leaves its generator's folder; None if it does not."""
        folder = path.rpartition("/")[0]
        if folder == out:
            return None
        # One listing answers for all the folders in `out`, of which there may be thousands.
        if out != "." and folder.rpartition("/")[0] == out:
            if out not in self._has_links:
                self._has_links[out] = self._inputs.holds_links(out)
            if not self._has_links[out]:
                return None
        is_inside = self._inputs.stays_inside(folder, out)
        return None if is_inside else "a symbolic link leads out of its folder"

    def _clash(self, path: str, generator: str) -> str | None:
        """The file or folder that a path collides with, on a file system that ignores case."""
        spelling = path
        while path:
            if known := self._spellings.get(folded := path.casefold()):
                is_same_folder = known[0] == spelling and spelling.endswith("/")
                return None if is_same_folder else f"`{known[0]}` from `{known[1]}`"
            self._spellings[folded] = spelling, generator
            path = path.rpartition("/")[0]
            spelling = f"{path}/"
        return None

    def _fault(self, selected: Selected, kind: str, what: str) -> None:
        where = self.catalog.manifest.at(*selected.path)
        self.diagnostics.append(
            report(f"generator/{kind}", f"generator `{selected.name}` {what}", where)
        )


def joined(sections: Iterable[Piece]) -> bytes:
    """A file's content, from its pieces in the IR's order."""
    return "".join([text for _, _, text in sorted(sections, key=itemgetter(1))]).encode()
