"""The error for a value that breaks its contract, and the faults that no schema can see."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic_core import PydanticSerializationError, to_json

from dockyard.runtime.core.content import has_surrogate
from dockyard_schema.problems import Problem, ValuePath

_MOST_PROBLEMS_SHOWN = 20


class ContractViolation(Exception):
    """Arguments or a result that do not fit. The message names each field."""

    def __init__(self, problems: Sequence[object]) -> None:
        self.problems = [str(problem) for problem in problems[:_MOST_PROBLEMS_SHOWN]]
        if hidden := len(problems) - len(self.problems):
            self.problems.append(f"and {hidden} more")
        super().__init__("\n".join(self.problems))


def encode(data: Any) -> bytes:
    """Compact JSON, refusing what JSON cannot carry."""
    try:
        encoded = to_json(data, inf_nan_mode="constants")
    except (PydanticSerializationError, UnicodeError):
        too_deep = Problem((), "constraint", "plain JSON that is not nested so deeply")
        raise ContractViolation(list(unsendable(data)) or [too_deep]) from None
    # Searching the bytes is far quicker than walking the data, and nearly always finds nothing.
    if (b"NaN" in encoded or b"Infinity" in encoded) and (problems := list(unsendable(data))):
        raise ContractViolation(problems)
    return encoded


def unsendable(data: Any) -> Iterator[Problem]:
    pending: list[tuple[ValuePath, Any]] = [((), data)]
    while pending:
        path, value = pending.pop()
        if isinstance(value, float) and not math.isfinite(value):
            yield Problem(path, "constraint", "a finite number, not NaN or infinity")
        elif isinstance(value, str) and has_surrogate(value):
            yield Problem(path, "constraint", "valid Unicode, without a lone surrogate")
        elif isinstance(value, dict) and any(has_surrogate(str(key)) for key in value):
            yield Problem(path, "constraint", "an object whose keys are valid Unicode")
        elif isinstance(value, dict | list):
            members = value.items() if isinstance(value, dict) else enumerate(value)
            pending += reversed([((*path, step), member) for step, member in members])
