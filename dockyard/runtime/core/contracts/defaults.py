"""Keep a default that pydantic validates from being decoded as if a client had sent it."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from dockyard.runtime.core.contracts.core_schema import HOLDERS, nodes_in, rewrite
from dockyard_schema.core import Node

IS_IN_DEFAULT = ContextVar("is_in_default", default=False)


@dataclass
class _Default:
    """It has no hash, so pydantic copies it for each use."""

    value: Any


def with_marked_defaults(root: Node) -> Node:
    """Only bytes read differently in JSON and in Python, so any other schema is left as it is."""
    if not any(node["type"] == "bytes" for node in nodes_in(root)):
        return root
    return rewrite(rewrite(root, _apply_config), _mark)


def _apply_config(holder: Node) -> Node:
    by_config = {"validate_default": holder.get("config", {}).get("validate_default", False)}

    def apply(node: Node) -> Node:
        return by_config | node if node["type"] == "default" else node

    return rewrite(holder, apply) if holder["type"] in HOLDERS else holder


def _mark(node: Node) -> Node:
    if node.get("validate_default") and any(
        held["type"] in ("bytes", "definition-ref") for held in nodes_in(node)
    ):
        if factory := node.get("default_factory"):
            node["default_factory"] = lambda *data: _Default(factory(*data))
        else:
            node["default"] = _Default(node["default"])
        function = {"type": "no-info", "function": _validate}
        node["schema"] = {"type": "function-wrap", "function": function, "schema": node["schema"]}
    return node


def _validate(value: Any, validate: Callable[[Any], Any]) -> Any:
    if not isinstance(value, _Default):
        return validate(value)
    token = IS_IN_DEFAULT.set(True)
    try:
        return validate(value.value)
    finally:
        IS_IN_DEFAULT.reset(token)
