"""Positions and JSON text: the parts of the IR that load quickly, and that everything uses."""

from dataclasses import dataclass
from typing import Any

from pydantic_core import to_json

Schema = dict[str, Any]


@dataclass(frozen=True)
class Position:
    """A place in one of the project's files. Lines and columns count from 1."""

    path: str
    line: int = 1
    column: int = 1


def json_text(value: object) -> str:
    """Indented JSON that ends in a newline. It takes the IR's types too."""
    return to_json(value, indent=2).decode() + "\n"
