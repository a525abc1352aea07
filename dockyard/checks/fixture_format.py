"""What a fixture is, for `validate`, the inspector and the test gate alike."""

import json
from functools import cache
from typing import Any

from dockyard_schema import published_schema
from dockyard_schema.problems import Problem
from dockyard_schema.validation import Checker


def format_problems(fixture: Any) -> list[Problem]:
    return _checker().problems(fixture)


def runs_handler(fixture: dict[str, Any]) -> bool:
    """Whether a fixture runs the handler, as opposed to giving the outcome itself."""
    return not fixture.keys() & {"output_override", "error"}


@cache
def _checker() -> Checker:
    return Checker(json.loads(published_schema("fixture")))
