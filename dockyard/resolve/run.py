"""The state of one run of the toolchain: what it has read, and what it has found."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from dockyard.base.diagnostics import Blocked, Diagnostic, has_blocker, in_order
from dockyard.base.project import Project
from dockyard.cache.inputs import Inputs
from dockyard.cache.store import Cache

if TYPE_CHECKING:
    from dockyard.resolve.child.jobs import Jobs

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
        self.processes = ExitStack()
        self._use_cache = use_cache
        self.forget()

    def forget(self) -> None:
        """Start anew, since what the run has seen of the project may be out of date."""
        self.inputs = Inputs(self.project.root)
        self.cache = Cache(self.inputs, enabled=self._use_cache)

    def jobs(self, job: str) -> "Jobs":
        """Child processes for a job, which end when `processes` closes."""
        # A replayed run starts none.
        from dockyard.resolve.child.jobs import Jobs

        return self.processes.enter_context(Jobs(self.project.root, job))

    @cached_property
    def contract_jobs(self) -> "Jobs":
        return self.jobs("dockyard.resolve.contracts.worker:describe_modules")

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
