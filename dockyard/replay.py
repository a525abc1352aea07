"""Run `generate` or `validate`, or replay the last run if nothing that it read has changed.

Nothing here imports the pipeline until it is needed, which is what makes a replay quick.
"""

from dataclasses import asdict
from typing import Literal

from dockyard.base.diagnostics import Blocked, Diagnostic
from dockyard.base.project import Project
from dockyard.resolve.run import ALL_CONTRACTS, Report, Run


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
    with run.processes:
        if not run.cache.holds(ALL_CONTRACTS):
            # Pydantic takes as long to load there as the pipeline does here.
            run.contract_jobs.warm_up()

        from dockyard import pipeline

        try:
            report = pipeline.generate(run) if command == "generate" else pipeline.validate(run)
        except Blocked as blocked:
            run.note(*blocked.diagnostics)
            return Report(run.findings())
    if not (run.inputs.is_volatile or report.written or report.deleted):
        run.cache.put(command, None, [asdict(d) for d in report.diagnostics], run.inputs.facts)
    return report
