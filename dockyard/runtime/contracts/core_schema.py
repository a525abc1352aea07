"""Adjusted copies of pydantic's core schemas. The user's own classes are never changed."""

from collections.abc import Callable
from typing import Any

from dockyard_schema.core import Node, encodes_its_own_bytes

_CHILDREN = frozenset(
    {
        "arguments_schema",
        "choices",
        "computed_fields",
        "definitions",
        "extras_schema",
        "fields",
        "items_schema",
        "json_schema",
        "keys_schema",
        "lax_schema",
        "python_schema",
        "return_schema",
        "schema",
        "serialization",
        "steps",
        "strict_schema",
        "values_schema",
    }
)


def rewrite(root: Node, change: Callable[[Node], Node]) -> Any:
    """Copy `root`, then pass each copied node through `change`, children before their parents.

    It does not recurse, since a long chain of models would overflow the stack.
    """
    holder = [root]
    pending: list[tuple[Any, Any]] = [(holder, 0)]
    copied: list[tuple[Any, Any, Callable[[Any], Any]]] = []
    while pending:
        parent, key = pending.pop()
        held = parent[key]
        if isinstance(held, list | tuple):
            parent[key] = members = list(held)
            pending += ((members, index) for index in range(len(members)))
            if isinstance(held, tuple):
                copied.append((parent, key, tuple))
        elif isinstance(held, dict):
            is_node = isinstance(held.get("type"), str)
            if is_node and encodes_its_own_bytes(held):
                continue
            parent[key] = copy = dict(held)
            pending += ((copy, name) for name in (_CHILDREN & copy.keys() if is_node else copy))
            if is_node:
                copied.append((parent, key, change))
    for parent, key, finish in reversed(copied):
        parent[key] = finish(parent[key])
    return holder[0]
