"""Turn a model into the flat form that elicitation allows, and a filled form into the model."""

import json
import math
from functools import lru_cache
from typing import Any

from pydantic import TypeAdapter

from dockyard.runtime.core.content import Json
from dockyard.runtime.core.questions import refusal
from dockyard_schema.validation import Checker
from dockyard_schema.walk import dereference, union_arms

_ALLOWED_KEYWORDS = {
    "boolean": (),
    "integer": ("minimum", "maximum"),
    "number": ("minimum", "maximum"),
    "string": ("minLength", "maxLength"),
    "array": ("minItems", "maxItems"),
}
_ALLOWED_FORMATS = ("date", "date-time", "email", "uri")


class _NotFlat(Exception):
    pass


class Form:
    def __init__(self, model: Any) -> None:
        self._adapter = TypeAdapter(model)
        declared = self._adapter.json_schema()
        self.schema = _form_schema(declared, getattr(model, "__name__", str(model)))
        self._null_if_blank = dict.fromkeys(
            name for name in declared.get("required", ()) if name not in self.schema["required"]
        )
        self._checker = Checker(self.schema)

    def read(self, key: str, answer: Json) -> Any:
        """The filled model. Defaults never fill a form that came back empty."""
        fields = self.schema["properties"]
        given = answer.get("content") or {}
        if answer.get("action") != "accept" or not isinstance(given, dict):
            raise refusal(key, answer)
        filled = {name: given[name] for name in fields if given.get(name) is not None}
        if (fields and not filled) or not self._checker.accepts(filled):
            raise refusal(key, answer)
        try:
            encoded = json.dumps(self._null_if_blank | filled, allow_nan=False)
            return self._adapter.validate_json(encoded, strict=False)
        except ValueError:
            raise refusal(key, answer) from None


@lru_cache(maxsize=256)
def form_for(model: Any) -> Form:
    return Form(model)


def _form_schema(root: Json, model_name: str) -> Json:
    model = dereference(root, root)
    if "properties" not in model:
        raise TypeError(f"Cannot ask for {model_name}: a form needs a model with fields.")
    fields, required = {}, []
    for name, declared in model["properties"].items():
        declared = dereference(declared, root)
        arms = _arms(declared, root)
        values = [arm for arm in arms if arm.get("type") != "null"]
        try:
            field = _field(values, root) | _labels(declared, values)
        except _NotFlat as reason:
            raise TypeError(
                f"Cannot ask for {model_name}: `{name}` is {reason}. A form holds only strings, "
                "numbers, booleans, and one or several choices among strings."
            ) from None
        fields[name] = {keyword: value for keyword, value in field.items() if _is_json(value)}
        if name in model.get("required", ()) and len(values) == len(arms):
            required.append(name)
    return {"type": "object", "properties": fields, "required": required}


def _is_json(value: object) -> bool:
    return not isinstance(value, float) or math.isfinite(value)


def _arms(schema: Json, root: Json) -> list[Json]:
    schema = dereference(schema, root)
    return [leaf for arm in union_arms(schema) for leaf in _arms(arm, root)] or [schema]


def _labels(declared: Json, arms: list[Json]) -> Json:
    merged = (arms[0] if len(arms) == 1 else {}) | declared
    keywords = ("title", "description", "default", "enumNames")
    return {keyword: merged[keyword] for keyword in keywords if merged.get(keyword) is not None}


def _field(arms: list[Json], root: Json) -> Json:
    if choices := _choices(arms, titled_under="oneOf"):
        return {"type": "string"} | choices
    kinds = {str(arm.get("type")) for arm in arms}
    if "object" in kinds:
        raise _NotFlat("a nested object")
    if len(arms) != 1:
        # A Decimal is a number or a string, and only the string is exact.
        if kinds == {"number", "string"}:
            return {"type": "string"}
        raise _NotFlat("a union of types")
    (arm,), (kind,) = arms, kinds
    if kind not in _ALLOWED_KEYWORDS:
        raise _NotFlat("of no single type")
    field = {"type": kind} | {key: arm[key] for key in _ALLOWED_KEYWORDS[kind] if key in arm}
    if kind == "array":
        return field | {"items": _items(arm, root)}
    if "enum" in arm and kind != "boolean":
        raise _NotFlat("a choice among numbers")
    if arm.get("format") in _ALLOWED_FORMATS:
        field["format"] = arm["format"]
    # A form has no exclusive bounds. The model still refuses a number that is on one.
    step = int(kind == "integer")
    if "exclusiveMinimum" in arm:
        field["minimum"] = arm["exclusiveMinimum"] + step
    if "exclusiveMaximum" in arm:
        field["maximum"] = arm["exclusiveMaximum"] - step
    return field


def _items(array: Json, root: Json) -> Json:
    choices = _choices(_arms(array.get("items", {}), root), titled_under="anyOf")
    if not choices:
        raise _NotFlat("a list of something other than choices")
    return {"type": "string"} | choices if "enum" in choices else choices


def _choices(arms: list[Json], titled_under: str) -> Json | None:
    """Literals that each have a title become a titled choice."""
    if not arms or not all("enum" in arm or "const" in arm for arm in arms):
        return None
    options = [option for arm in arms for option in arm.get("enum") or [arm.get("const")]]
    if not all(isinstance(option, str) for option in options):
        return None
    if len(arms) > 1 and all("const" in arm and "title" in arm for arm in arms):
        return {titled_under: [{"const": arm["const"], "title": arm["title"]} for arm in arms]}
    return {"enum": options}
