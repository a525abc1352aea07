"""What the toolchain and the runtime must read alike in pydantic's core schemas."""

from typing import Any

from pydantic import TypeAdapter
from pydantic.types import EncodedBytes

Node = dict[str, Any]


def core_schema_of(python_type: Any) -> Any:
    adapter = TypeAdapter(python_type)
    # Builds a type that `defer_build` or a forward reference left unfinished.
    adapter.rebuild()
    return adapter.core_schema


def encodes_its_own_bytes(node: Node) -> bool:
    """Whether `node` is `Base64Bytes` or one of its kin, which must not be encoded twice."""
    validator = node["function"]["function"] if node["type"] == "function-after" else None
    return isinstance(getattr(validator, "__self__", None), EncodedBytes)
