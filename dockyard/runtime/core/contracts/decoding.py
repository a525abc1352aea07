"""Teach a validator the JSON forms that the schema promises and pydantic does not read."""

from base64 import b64decode
from collections.abc import Callable, Iterable
from enum import Enum
from typing import Any

from pydantic_core import to_json

from dockyard.runtime.core.contracts.defaults import IS_IN_DEFAULT
from dockyard_schema.core import Node


def with_json_forms(node: Node) -> Node:
    kind = node["type"]
    if kind == "bytes":
        return preceded_by(_from_base64, node)
    if (
        kind == "enum"
        and not node.get("sub_type")
        and all(type(m.value) is int for m in node["members"])
    ):
        # As a map's key it arrives as text. Anywhere else, the schema lets no text through.
        members = {str(member.value): member for member in node["members"]}
        return preceded_by(lambda key: members.get(key, key) if isinstance(key, str) else key, node)
    if kind in ("literal", "enum"):
        options = node.get("expected") or node.get("members") or ()
        return _decoding(node, [option for option in options if _is_foreign(option, kind)])
    if kind == "tagged-union":
        tags = node["choices"]
        node["choices"] = {tag.value: tags[tag] for tag in tags if isinstance(tag, Enum)} | tags
    elif (keys := node.get("keys_schema", {})).get("type") == "literal":
        by_text = {
            to_json(key).decode(): key for key in keys["expected"] if not isinstance(key, str)
        }
        node["keys_schema"] = preceded_by(lambda text: by_text.get(text, text), keys)
    return node


def _is_foreign(option: Any, kind: str) -> bool:
    """Whether JSON's form of an option is not equal to it, as for `Decimal("1.5")`."""
    return not isinstance(option.value if kind == "enum" else option, str | int | float | None)


def _decoding(node: Node, options: Iterable[Any]) -> Node:
    if not (by_json := {to_json(option): option for option in options}):
        return node

    def decode(value: Any) -> Any:
        return by_json.get(to_json(value, serialize_unknown=True), value)

    return preceded_by(decode, node)


def preceded_by(decode: Callable[[Any], Any], node: Node) -> Node:
    function = {"type": "no-info", "function": decode}
    named = {"ref": node.pop("ref")} if "ref" in node else {}
    return {"type": "function-before", "function": function, "schema": node} | named


def _from_base64(value: Any) -> Any:
    is_sent = isinstance(value, str) and not IS_IN_DEFAULT.get()
    return b64decode(value, validate=True) if is_sent else value
