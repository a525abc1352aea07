"""A proof as a graph of claims, which may be cyclic, and the reasons for which it fails."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from dockyard.breaking.rules import Rule


class Within(Enum):
    """A step to a part of a value that has no name."""

    ITEMS = "[]"
    VALUES = "[key]"
    KEYS = "keys"


class Tag(NamedTuple):
    """A step into the arm of a union whose property `name` holds `value`, as JSON text."""

    name: str
    value: str


Step = str | int | Within | Tag
FieldPath = tuple[Step, ...]


class Gap(NamedTuple):
    """One reason why a change is not safe."""

    rule: Rule
    change: str
    """What happened, to follow the field's name."""
    path: FieldPath = ()


@dataclass(slots=True, eq=False)
class Claim:
    """A statement that one schema fits another.

    It holds if it has no gap, all that it needs holds, and so does one of any options.
    """

    gaps: list[Gap] = field(default_factory=list)
    needs: list[tuple[FieldPath, "Claim"]] = field(default_factory=list)
    options: list["Claim"] = field(default_factory=list)
    """The first is the one to blame if none holds."""


def open_gaps(root: Claim, claims: Sequence[Claim]) -> Iterator[Gap]:
    """The gaps that keep `root` from holding, each under the shortest path to it."""
    flawed = _failing(claims, (claim for claim in claims if claim.gaps))
    blocked = (c for c in claims if any(gap.rule.severity == "blocker" for gap in c.gaps))
    broken = _failing(claims, blocked)
    pending: deque[tuple[FieldPath, Claim]] = deque([((), root)])
    seen: set[Claim] = set()
    while pending:
        path, claim = pending.popleft()
        if claim in seen or claim not in flawed:
            continue
        seen.add(claim)
        yield from (gap._replace(path=path + gap.path) for gap in claim.gaps)
        pending += ((path + steps, needed) for steps, needed in claim.needs if needed in flawed)
        if claim.options:
            best = min(claim.options, key=lambda option: (option in broken, option in flawed))
            pending.append((path, best))


def _failing(claims: Sequence[Claim], refuted: Iterable[Claim]) -> set[Claim]:
    """The claims that do not hold.

    Every claim holds until it is refuted, which is what lets a recursive type fit itself.
    """
    needed_by: dict[Claim, list[Claim]] = defaultdict(list)
    offered_by: dict[Claim, list[Claim]] = defaultdict(list)
    for claim in claims:
        for _, needed in claim.needs:
            needed_by[needed].append(claim)
        for option in claim.options:
            offered_by[option].append(claim)

    failing: set[Claim] = set()
    options_lost: Counter[Claim] = Counter()
    pending = list(refuted)
    while pending:
        if (claim := pending.pop()) not in failing:
            failing.add(claim)
            pending += needed_by[claim]
            options_lost.update(offered_by[claim])
            pending += (c for c in offered_by[claim] if options_lost[c] == len(c.options))
    return failing
