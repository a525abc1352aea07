"""The JSON forms of values and keys, where pydantic's own description is not exact."""

import dataclasses
import json
from base64 import b64encode
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from dockyard_schema.basics import Schema
from dockyard_schema.patterns import DECIMAL
from dockyard_schema.problems import options_of

BASE64 = r"^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$"

_DAY = r"[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"
_CLOCK = r"([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9](\.[0-9]+)?)?"
_OFFSET = r"(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])"
_HOURS = (
    r"T([0-9]+H([0-9]+M)?([0-9]+(\.[0-9]+)?S)?|[0-9]+M([0-9]+(\.[0-9]+)?S)?|[0-9]+(\.[0-9]+)?S)"
)

# The formats `time` and `date-time` demand an offset, and `duration` has no sign or fraction.
TIME = {"pattern": f"^{_CLOCK}{_OFFSET}?$", "examples": ["09:30:00"]}
NAIVE_DATETIME = {"pattern": f"^{_DAY}T{_CLOCK}$", "examples": ["2027-01-02T09:30:00"]}
DURATION = {"pattern": f"^-?P(([0-9]+[YMWD])+({_HOURS})?|{_HOURS})$", "examples": ["PT1H30M"]}

_KEYS_BY_TYPE: dict[str, Schema] = {
    "boolean": {"enum": ["true", "false"]},
    "integer": {"pattern": "^(0|-?[1-9][0-9]*)$", "examples": ["1"]},
    "number": {"pattern": DECIMAL, "examples": ["1.5"]},
}


def plain(value: Any) -> Any:
    """A default or an example as JSON, with sets sorted. Raises `ValueError` if it has no form."""
    if type(value) in (str, int, bool, type(None)):
        return value
    if isinstance(value, BaseModel):
        return plain(value.model_dump(by_alias=True))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {f.name: plain(getattr(value, f.name)) for f in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return to_jsonable_python({key: plain(member) for key, member in value.items()})
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=_set_order)
    if isinstance(value, list | tuple):
        return [plain(member) for member in value]
    if isinstance(value, PurePath) and value.is_absolute():
        raise ValueError("a path of this machine would differ in every checkout")
    if isinstance(value, bytes):
        return b64encode(value).decode()
    encoded = to_jsonable_python(value)
    json.dumps(encoded, allow_nan=False)
    return encoded


def plain_text(text: str) -> str:
    """The same text as a true `str`. An alias or a description may be a member of a `StrEnum`."""
    return str.__str__(text)


def _set_order(member: Any) -> tuple[str, Any]:
    if isinstance(member, int | float):
        return "number", member
    return ("string", member) if isinstance(member, str) else ("other", json.dumps(member))


def key_form(key: Schema) -> Schema | None:
    """What the keys of a JSON object look like, for a key type that is not a string."""
    if options := options_of(key):
        return {"enum": [text if isinstance(text, str) else json.dumps(text) for text in options]}
    return _KEYS_BY_TYPE.get(str(key.get("type")))
