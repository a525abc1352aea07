"""One run of the toolchain, and the replay of a run when nothing that it read has changed.

Nothing here imports the pipeline until it is needed, which is what makes a replay quick.
"""

from dataclasses import asdict, dataclass, field
from typing import Literal

from dockyard.cache.code import loaded_code
from dockyard.cache.inputs import Inputs
from dockyard.cache.store import Cache
from dockyard.diagnostics import Blocked, Diagnostic, has_blocker, in_order
from dockyard.project.locate import Project


@dataclass
class Report:
    diagnostics: list[Diagnostic] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    stubs: list[str] = field(default_factory=list)
    """References of the handlers that were stubbed."""


class Run:
    def __init__(self, project: Project, *, use_cache: bool = True) -> None:
        self.project = project
        self.inputs = Inputs(project.root)
        self.cache = Cache(self.inputs, enabled=use_cache)
        self.diagnostics: list[Diagnostic] = []
        self.ignored_codes: list[str] = []

    def note(self, *diagnostics: Diagnostic) -> None:
        self.diagnostics += diagnostics

    def stop_at(self, *diagnostics: Diagnostic) -> None:
        """Note these and, if one of them is a blocker, go no further."""
        self.note(*diagnostics)
        if has_blocker(diagnostics):
            raise Blocked(*self.findings())

    def findings(self) -> list[Diagnostic]:
        return in_order(
            found
            for found in self.diagnostics
            if found.severity == "blocker" or found.code not in self.ignored_codes
        )


def generate(project: Project, *, use_cache: bool = True) -> Report:
    return _replay_or_run("generate", Run(project, use_cache=use_cache))


def validate(project: Project, *, use_cache: bool = True) -> Report:
    return _replay_or_run("validate", Run(project, use_cache=use_cache))


def _replay_or_run(command: Literal["generate", "validate"], run: Run) -> Report:
    if (remembered := run.cache.get(command, None)) is not None:
        return Report([Diagnostic(**found) for found in remembered])

    from dockyard import pipeline

    try:
        report = pipeline.generate(run) if command == "generate" else pipeline.validate(run)
    except Blocked as blocked:
        run.note(*blocked.diagnostics)
        return Report(run.findings())
    if not (run.inputs.is_volatile or report.written or report.deleted):
        facts = run.inputs.facts | loaded_code(but=set())
        run.cache.put(command, None, [asdict(found) for found in report.diagnostics], facts)
    return report
