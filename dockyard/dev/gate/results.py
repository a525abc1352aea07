"""What each category found, and the three ways to print it."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from textwrap import indent
from xml.etree.ElementTree import Element, SubElement, tostring

from dockyard.base.diagnostics import Diagnostic, as_text, has_blocker

CATEGORIES = ("pytest", "contract", "golden", "spec-compliance", "capability", "ui")

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass
class Outcome:
    """What one category found."""

    name: str
    summary: str
    """What was checked, or why nothing was."""
    diagnostics: list[Diagnostic] = field(default_factory=list)
    is_skipped: bool = False
    seconds: float = 0

    @property
    def status(self) -> str:
        if has_blocker(self.diagnostics):
            return "failed"
        return "skipped" if self.is_skipped else "passed"


def has_failed(outcomes: Sequence[Outcome]) -> bool:
    return any(outcome.status == "failed" for outcome in outcomes)


def as_lines(outcome: Outcome, root: Path) -> str:
    details = indent(as_text(outcome.diagnostics, root), "  ")
    return f"{outcome.status:<8} {outcome.name:<16} {outcome.summary}\n{details}"


def _verdict(outcomes: Sequence[Outcome], root: Path) -> str:
    failed = [outcome.name for outcome in outcomes if outcome.status == "failed"]
    return f"Failed: {', '.join(failed)}." if failed else "Passed."


def _as_json(outcomes: Sequence[Outcome], root: Path) -> str:
    categories = [
        {
            "name": outcome.name,
            "status": outcome.status,
            "summary": outcome.summary,
            "seconds": round(outcome.seconds, 3),
            "diagnostics": list(map(asdict, outcome.diagnostics)),
        }
        for outcome in outcomes
    ]
    return json.dumps({"passed": not has_failed(outcomes), "categories": categories}, indent=2)


def _as_junit(outcomes: Sequence[Outcome], root: Path) -> str:
    statuses = [outcome.status for outcome in outcomes]
    counts = {"failures": statuses.count("failed"), "skipped": statuses.count("skipped")}
    totals = {name: str(count) for name, count in {"tests": len(outcomes), **counts}.items()}
    suites = Element("testsuites")
    suite = SubElement(suites, "testsuite", totals, name="dockyard")
    for outcome in outcomes:
        time, details = f"{outcome.seconds:.3f}", as_text(outcome.diagnostics, root)
        case = SubElement(suite, "testcase", classname="dockyard", name=outcome.name, time=time)
        tag = {"failed": "failure", "skipped": "skipped"}.get(outcome.status)
        if tag:
            SubElement(case, tag, message=outcome.summary).text = details
    text = _NOT_IN_XML.sub("\ufffd", tostring(suites, encoding="unicode"))
    return text.encode("ascii", "xmlcharrefreplace").decode()


ENDINGS: dict[str, Callable[[Sequence[Outcome], Path], str]] = {
    "text": _verdict,
    "json": _as_json,
    "junit": _as_junit,
}
"""What each format prints last. Only `text` prints anything before."""
