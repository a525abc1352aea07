"""Ask a generator for what has changed, and reuse the rest of what it made last time."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, NamedTuple

from dockyard.base.codes import report
from dockyard.base.diagnostics import Diagnostic
from dockyard.cache.facts import Facts, digest_text
from dockyard.cache.inputs import Inputs
from dockyard.emit.invoke import BadOptions, GeneratorFailure, NoSuchFunction
from dockyard.emit.lock import content_hash
from dockyard.emit.protocol import Output, Request, Response, ToGenerate
from dockyard.emit.selection import Selected
from dockyard.resolve.catalog import APP, Catalog, Unit
from dockyard.resolve.results import Results
from dockyard.resolve.run import Run


class Answer(NamedTuple):
    """What came of running a generator."""

    response: Response
    facts: Facts | None
    """All that it read; None if that cannot be known."""
    using_positions: Collection[Unit] = ()
    """The units whose output depends on a line or a column."""


Ask = Callable[[Request[Any]], Answer]
"""Runs a generator."""

Piece = tuple[str, int | None, str]
"""A path and a section, with the section's text. For a whole file: None, with its hash."""


class Generated(NamedTuple):
    """All that one generator makes of the project."""

    selected: Selected
    pieces: Mapping[Unit, list[Piece]]
    """In the IR's order."""
    contents: Mapping[str, bytes]
    """The whole files that were made in this run, by their path. The rest are right on disk."""
    diagnostics: list[Diagnostic]
    edition: str = ""
    """While this stays the same, so does the output for a tool or a type that has not changed."""


class _Kept(NamedTuple):
    """What the cache holds for a generator."""

    settings: str
    kinds: tuple[str, ...]
    """The kinds of unit that it has output for. Empty if it is not incremental."""
    facts: Facts
    results: dict[Unit, Any]


class Driver:
    """Runs one generator. Built-ins, modules and commands differ only in their `ask`."""

    def __init__(self, selected: Selected, ask: Ask, run: Run) -> None:
        self.selected, self._ask, self._run = selected, ask, run
        self._entry = f"generator {selected.name}"
        self._key = tuple(selected._replace(path=()))
        stored = run.cache.get(self._entry, self._key)
        self._kept = _Kept(*stored) if stored else None
        self._contents: dict[str, bytes] = {}

    @property
    def is_new(self) -> bool:
        """Whether nothing is kept from an earlier run."""
        return self._kept is None

    def generate(self, catalog: Catalog) -> Generated:
        """All the generator's output for the project. Its failure becomes a diagnostic."""
        selected, manifest = self.selected, catalog.manifest
        entry = manifest.at(*selected.path)
        try:
            kept = self._update(catalog) or self._start_anew(catalog)
        except BadOptions as error:
            faults = [
                report(
                    "generator/options",
                    f"generator `{selected.name}`: {fault}",
                    manifest.at_key(*selected.path, "options", *steps),
                )
                for steps, fault in error.faults
            ]
            return Generated(selected, {}, {}, faults)
        except NoSuchFunction as missing:
            self._run.inputs.is_volatile = True
            message = f"generator `{selected.name}`: {missing.reason}"
            where = manifest.at(*selected.path, "module")
            fault = report("generator/not-found", message, where, missing.hint)
            return Generated(selected, {}, {}, [fault])
        except GeneratorFailure as failure:
            self._run.inputs.is_volatile = True
            message = f"generator `{selected.name}` {failure}"
            hint = f"Its stderr ends: {failure.stderr}" if failure.stderr else None
            fault = report("generator/failed", message, failure.where or entry, hint)
            return Generated(selected, {}, {}, [fault])

        results = kept.results
        pieces = {unit: results[unit][3] for unit in catalog.fingerprints if unit in results}
        found = Results(catalog, results).diagnostics()
        diagnostics = [each if each.path else each.at(entry) for each in found]
        is_incremental = bool(kept.kinds)
        made_by = [self._key, kept.settings, kept.facts] if is_incremental else pieces
        return Generated(selected, pieces, self._contents, diagnostics, digest_text(made_by))

    def _update(self, catalog: Catalog) -> _Kept | None:
        """The last run's results, brought up to date. None if they are of no use."""
        kept = self._kept
        if kept is None or kept.settings != catalog.settings_fingerprint:
            return None
        results = Results(catalog, kept.results)
        stale = {*results.stale(kept.kinds or ["app"]), *self._not_on_disk(results)}
        if not stale:
            return kept
        if not kept.kinds:
            return None
        units = [unit for unit in catalog.fingerprints if unit in stale]
        response, facts, placed = self._ask(request_for(self.selected, catalog, units))
        if not response.incremental or not set(_kinds_in(response)) <= set(kept.kinds):
            return None
        outputs = outputs_of(response)
        for unit in units:
            self._keep(results, unit, outputs.get(unit, Output()), uses_positions=unit in placed)
        return self._save(kept, facts)

    def _start_anew(self, catalog: Catalog) -> _Kept:
        """Ask for everything."""
        response, facts, placed = self._ask(request_for(self.selected, catalog))
        outputs = outputs_of(response)
        if unknown := outputs.keys() - catalog.fingerprints.keys():
            kind, name = min(unknown)
            raise GeneratorFailure(f"gave `by_{kind}` for `{name}`, which is not a {kind}")
        results = Results(catalog, {})
        kinds = _kinds_in(response) if response.incremental else ()
        if not kinds:
            # The fingerprint of `APP`, with positions, covers the whole IR.
            placed = {APP}
        for unit in catalog.fingerprints:
            if unit[0] in kinds or unit in outputs:
                output = outputs.get(unit, Output())
                self._keep(results, unit, output, uses_positions=unit in placed)
        return self._save(_Kept(catalog.settings_fingerprint, kinds, {}, results.by_unit), facts)

    def _keep(self, results: Results, unit: Unit, output: Output, *, uses_positions: bool) -> None:
        pieces: list[Piece] = []
        for file in output.files:
            if file.section is None:
                content = file.content.encode()
                self._contents[file.path] = content
                pieces.append((file.path, None, content_hash(content)))
            else:
                pieces.append((file.path, file.section, file.content))
        results.keep(unit, output.diagnostics, pieces, uses_positions=uses_positions)

    def _save(self, kept: _Kept, facts: Facts | None) -> _Kept:
        if facts is None:
            self._run.inputs.is_volatile = True
            return kept._replace(kinds=())
        self._run.inputs.adopt(facts)
        kept.facts.update(facts)
        self._run.cache.put(self._entry, self._key, tuple(kept), kept.facts)
        return kept

    def _not_on_disk(self, results: Results) -> Iterator[Unit]:
        """The units with a whole file that is missing or changed. The cache holds only its hash."""
        inputs, prefix = self._run.inputs, self.selected.prefix
        for unit, result in results.by_unit.items():
            for path, section, hashed in result[3]:
                if section is None and not _is_on_disk(prefix + path, hashed, inputs):
                    yield unit


def request_for(
    selected: Selected, catalog: Catalog, units: Collection[Unit] | None = None
) -> Request[dict[str, Any]]:
    """A request for these units, or for everything."""
    if units is None:
        return Request(options=selected.options, out=selected.out, app=catalog.app)
    wanted = ToGenerate(
        app=APP in units,
        tools=tuple(name for kind, name in units if kind == "tool"),
        types=tuple(name for kind, name in units if kind == "type"),
    )
    app = catalog.excerpt(units)
    return Request(options=selected.options, out=selected.out, app=app, to_generate=wanted)


def outputs_of(response: Response) -> dict[Unit, Output]:
    """A response's output for each unit."""
    outputs = {APP: Output(response.files, response.diagnostics)}
    outputs |= {("tool", name): output for name, output in (response.by_tool or {}).items()}
    outputs |= {("type", name): output for name, output in (response.by_type or {}).items()}
    return outputs


def describe(unit: Unit) -> str:
    """A unit, as a message names it."""
    kind, name = unit
    return "its own `files` and `diagnostics`" if unit == APP else f"the {kind} `{name}`"


def _kinds_in(response: Response) -> tuple[str, ...]:
    given = {"app": True, "tool": response.by_tool, "type": response.by_type}
    return tuple(kind for kind, outputs in given.items() if outputs is not None)


def _is_on_disk(path: str, hashed: str, inputs: Inputs) -> bool:
    if (found := inputs.output_digest(path)) == hashed:
        return True
    # A checkout may have given it other line endings.
    return found is not None and content_hash(inputs.read(path) or b"") == hashed
