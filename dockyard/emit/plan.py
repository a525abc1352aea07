"""The files of all generators, checked together before any is written."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

from dockyard.base.codes import report
from dockyard.base.diagnostics import Diagnostic
from dockyard.cache.inputs import Inputs
from dockyard.emit.driver import Generated, Piece, describe
from dockyard.emit.lock import content_hash
from dockyard.emit.paths import unsafe_because
from dockyard.emit.selection import Selected
from dockyard.resolve.catalog import APP, Catalog, Unit

_UNITS_NAMED = 2


class PlannedFile(NamedTuple):
    generator: str
    hash: str
    content: bytes | None
    """None for a file that was not made again, since it is right on disk."""
    is_shared: bool = False
    """Whether it belongs to no single tool or type, so that any branch may change a part of it."""


class Plan:
    """The files that `generate` would leave, and the diagnostics of the generators."""

    def __init__(self, catalog: Catalog, generated: Iterable[Generated], inputs: Inputs) -> None:
        self.catalog, self._inputs = catalog, inputs
        self.generated = {each.selected.name: each for each in generated}
        self.files: dict[str, PlannedFile] = {}
        """By their path in the project."""
        self.diagnostics: list[Diagnostic] = []
        self._spellings: dict[str, tuple[str, str]] = {}
        self._clashing: set[tuple[str, str]] = set()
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
        for unit, pieces in generated.pieces.items():
            for piece in pieces:
                path, section, hashed = piece
                if section is None:
                    self._add(selected, path, hashed, generated.contents.get(path), unit == APP)
                else:
                    sections[path].append(piece)
        for path, pieces in sections.items():
            content = joined(pieces)
            self._add(selected, path, content_hash(content), content, True)

    def _add(
        self, selected: Selected, name: str, hashed: str, content: bytes | None, is_shared: bool
    ) -> None:
        path = selected.prefix + name
        if reason := unsafe_because(name) or self._escape(path, selected.out):
            self._fault(selected, "path", f"may not write `{name}`: {reason}")
        elif clash := self._clash(path, selected.name):
            self._report_clash(selected, path, *clash)
        else:
            self.files[path] = PlannedFile(selected.name, hashed, content, is_shared)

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

    def _clash(self, path: str, generator: str) -> tuple[str, str] | None:
        """The file or folder that a path collides with, ignoring case, and its generator."""
        spelling = path
        while path:
            if known := self._spellings.get(folded := path.casefold()):
                is_same_folder = known[0] == spelling and spelling.endswith("/")
                return None if is_same_folder else known
            self._spellings[folded] = spelling, generator
            path = path.rpartition("/")[0]
            spelling = f"{path}/"
        return None

    def _report_clash(self, selected: Selected, path: str, other: str, other_writer: str) -> None:
        if (selected.name, path) in self._clashing:
            return
        self._clashing.add((selected.name, path))
        own = f"writes `{path}`"
        if (other_writer, other) == (selected.name, path):
            hint = "To join pieces into one file, give every one a `section`. Or vary the path."
            self._fault(
                selected, "clash", f"{own} more than once{self._for(selected.name, path)}", hint
            )
        else:
            theirs = f"`{other}` from `{other_writer}`{self._for(other_writer, other)}"
            what = f"{own}{self._for(selected.name, path)}, which clashes with {theirs}"
            self._fault(selected, "clash", what)

    def _for(self, generator: str, path: str) -> str:
        """Words that say which tools and types a file was written for, if for any."""
        units = [*self._writers.get((generator, path), ())]
        if units in ([], [APP]):
            return ""
        more = [f"{len(units) - _UNITS_NAMED} more"] * (len(units) > _UNITS_NAMED)
        return " for " + " and ".join([*map(describe, units[:_UNITS_NAMED]), *more])

    @cached_property
    def _writers(self) -> dict[tuple[str, str], dict[Unit, None]]:
        """The units that have each file, by its generator and path. Whole files come first."""
        writers: defaultdict[tuple[str, str], dict[Unit, None]] = defaultdict(dict)
        for name, each in self.generated.items():
            pieces = [(piece, unit) for unit, held in each.pieces.items() for piece in held]
            for piece, unit in sorted(pieces, key=lambda pair: pair[0][1] is not None):
                writers[name, each.selected.prefix + piece[0]][unit] = None
        return writers

    def _fault(self, selected: Selected, kind: str, what: str, hint: str | None = None) -> None:
        where = self.catalog.manifest.at(*selected.path)
        self.diagnostics.append(
            report(f"generator/{kind}", f"generator `{selected.name}` {what}", where, hint)
        )


def joined(sections: Iterable[Piece]) -> bytes:
    """A file's content, from its pieces in the IR's order."""
    return "".join([text for _, _, text in sorted(sections, key=itemgetter(1))]).encode()
