"""One run of the toolchain, and the replay of a run when nothing that it read has changed.

Nothing here imports the pipeline until it is needed, which is what makes a replay quick.
"""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from dockyard.cache.inputs import Inputs
from dockyard.cache.store import Cache
from dockyard.diagnostics import Blocked, Diagnostic, has_blocker, in_order
from dockyard.project.locate import Project

if TYPE_CHECKING:
    from dockyard.child.jobs import Jobs

ALL_CONTRACTS = "all contracts"
"""The entry that holds while no contract module has changed."""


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
        self.diagnostics: list[Diagnostic] = []
        self.ignored_codes: list[str] = []
        self._use_cache = use_cache
        self.forget()

    def forget(self) -> None:
        """Start anew, since what the run has seen of the project may be out of date."""
        self.inputs = Inputs(self.project.root)
        self.cache = Cache(self.inputs, enabled=self._use_cache)

    @cached_property
    def contract_jobs(self) -> "Jobs":
        from dockyard.child.jobs import Jobs

        return Jobs(self.project.root, "dockyard.contracts.worker:describe_modules")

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
    if (remembered := run.cache.get(command)) is not None:
        report = Report([Diagnostic(**found) for found in remembered])
    else:
        report = _run(command, run)
    run.cache.flush()
    return report


def _run(command: Literal["generate", "validate"], run: Run) -> Report:
    with run.contract_jobs as jobs:
        if not run.cache.holds(ALL_CONTRACTS):
            # Pydantic takes as long to load there as the pipeline does here.
            jobs.warm_up()

        from dockyard import pipeline

        try:
            report = pipeline.generate(run) if command == "generate" else pipeline.validate(run)
        except Blocked as blocked:
            run.note(*blocked.diagnostics)
            return Report(run.findings())
    if not (run.inputs.is_volatile or report.written or report.deleted):
        run.cache.put(command, None, [asdict(d) for d in report.diagnostics], run.inputs.facts)
    return report
