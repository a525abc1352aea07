"""The two types of the IR that everything uses. Building all of its classes takes time."""

from dataclasses import dataclass
from typing import Any

Schema = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Position:
    """A place in one of the project's files. Lines and columns count from 1."""

    path: str
    line: int = 1
    column: int = 1
