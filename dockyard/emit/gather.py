"""Run every generator, and check all their files together before any is written."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

from dockyard.base.codes import report
from dockyard.base.diagnostics import Diagnostic
from dockyard.cache.inputs import Inputs
from dockyard.emit.invoke import BadOptions, invoke
from dockyard.emit.paths import unsafe_because
from dockyard.emit.selection import Selected
from dockyard.manifest.model import Manifest
from dockyard.plugin import Generator, Request, Response
from dockyard_schema.ir import App


class PlannedFile(NamedTuple):
    content: bytes
    generator: str


def preload(generators: Iterable[Selected]) -> None:
    for selected in generators:
        if not (selected.function or selected.command):
            _built_in(selected)


def _built_in(selected: Selected) -> Generator:
    generate: Generator = import_module(f"dockyard_generators.{selected.name}").generate
    return generate


@dataclass
class Gathering:
    manifest: Manifest
    app: App
    import_paths: list[str]
    inputs: Inputs
    files: dict[str, PlannedFile] = field(default_factory=dict)
    """By their path in the project."""
    diagnostics: list[Diagnostic] = field(default_factory=list)
    built_in: dict[str, Selected] = field(default_factory=dict)
    """The built-in generators that have run, by name."""
    _spellings: dict[str, tuple[str, str]] = field(default_factory=dict)
    _has_links: dict[str, bool] = field(default_factory=dict)

    def run(self, *generators: Selected) -> None:
        for selected in generators:
            if selected.function or selected.command:
                self.collect(selected, partial(self._run_custom, selected))
            else:
                self.built_in[selected.name] = selected
                self.collect(selected, partial(invoke, _built_in(selected)))

    def content_of(self, path: str) -> bytes | None:
        return self.files[path].content if path in self.files else None

    def collect(self, selected: Selected, generate: Callable[[Request[Any]], Response]) -> None:
        try:
            response = generate(Request(options=selected.options, out=selected.out, app=self.app))
        except BadOptions as error:
            for steps, fault in error.faults:
                where = self.manifest.at_key(*selected.path, "options", *steps)
                message = f"generator `{selected.name}`: {fault}"
                self.diagnostics.append(report("generator/options", message, where))
            return
        entry = self.manifest.at(*selected.path)
        self.diagnostics += (
            found if found.path else found.at(entry) for found in response.diagnostics
        )
        for file in response.files:
            path = file.path if selected.out == "." else f"{selected.out}/{file.path}"
            if reason := unsafe_because(file.path) or self._escape(path, selected.out):
                self._fault(selected, "path", f"may not write `{file.path}`: {reason}")
            elif clash := self._clash(path, selected.name):
                self._fault(selected, "clash", f"writes `{path}`, which clashes with {clash}")
            else:
                self.files[path] = PlannedFile(file.content.encode(), selected.name)

    def copy_html_apps(self) -> None:
        """An .html App needs no build, but it must be inside the package to ship with it."""
        if "python" in self.app.outputs:
            for app in self.app.apps:
                if app.entry.endswith(".html"):
                    content = (self.inputs.read(app.entry) or b"").replace(b"\r\n", b"\n")
                    self.files[app.bundle] = PlannedFile(content, "python")

    def _run_custom(self, selected: Selected, request: Request[Any]) -> Response:
        from dockyard.emit.custom import GeneratorFailure, run_command, run_function

        try:
            if selected.command:
                return run_command(selected, request, self.inputs)
            return run_function(selected, request, self.import_paths, self.inputs)
        except GeneratorFailure as failure:
            self.inputs.is_volatile = True
            message = f"generator `{selected.name}` {failure}"
            where = failure.where or self.manifest.at(*selected.path)
            hint = failure.stderr and f"Its stderr ends: {failure.stderr}"
            return Response(diagnostics=[report("generator/failed", message, where, hint or None)])

    def _escape(self, path: str, out: str) -> str | None:
        folder = path.rpartition("/")[0]
        # One listing answers for all the folders in `out`, of which there may be thousands.
        if out != "." and folder.rpartition("/")[0] == out:
            if out not in self._has_links:
                self._has_links[out] = self.inputs.holds_links(out)
            if not self._has_links[out]:
                return None
        is_inside = self.inputs.stays_inside(folder, out)
        return None if is_inside else "a symbolic link leads out of its folder"

    def _clash(self, path: str, generator: str) -> str | None:
        """Files and folders are compared as a file system that ignores case would."""
        spelling = path
        while path:
            if known := self._spellings.get(path.casefold()):
                is_same_folder = known[0] == spelling and spelling.endswith("/")
                return None if is_same_folder else f"`{known[0]}` from `{known[1]}`"
            self._spellings[path.casefold()] = spelling, generator
            path = path.rpartition("/")[0]
            spelling = f"{path}/"
        return None

    def _fault(self, selected: Selected, kind: str, what: str) -> None:
        message = f"generator `{selected.name}` {what}"
        self.diagnostics.append(
            report(f"generator/{kind}", message, self.manifest.at(*selected.path))
        )
