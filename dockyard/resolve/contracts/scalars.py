"""The schemas of text, bytes, times and URLs, as the server takes and sends them."""

import re
from typing import Any

from pydantic import PydanticInvalidForJsonSchema
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from dockyard.resolve.contracts import json_forms, limits
from dockyard.resolve.contracts.records import Usage
from dockyard_schema.basics import Schema
from dockyard_schema.core import encodes_its_own_bytes
from dockyard_schema.patterns import DECIMAL

_WORD_CLASS = re.compile(r"(?<!\\)(\\\\)*\\[wb]")


class ScalarBuilder(GenerateJsonSchema):
    def __init__(self, usage: Usage) -> None:
        super().__init__(ref_template="{model}")
        self.is_input = usage == "input"
        self._owners: list[Any] = []
        """The core schemas of the classes that are being built, outermost first."""

    @property
    def mode(self) -> JsonSchemaMode:
        return "validation" if self.is_input else "serialization"

    def function_after_schema(self, schema: Any) -> Schema:
        if encodes_its_own_bytes(schema):
            return {"type": "string"}
        built = super().function_after_schema(schema)
        # The validator may change the text after its pattern was checked.
        return built if self.is_input else _unenforced(built)

    def str_schema(self, schema: Any) -> Schema:
        if len(schema) == 1 and not self._config.config_dict:
            return {"type": "string"}
        built = super().str_schema(schema)
        if flags := getattr(schema.get("pattern"), "flags", 0) & ~re.UNICODE:
            letters = "".join(c for c in "aimsx" if flags & getattr(re, c.upper()))
            built["pattern"] = f"(?{letters}){built['pattern']}"
        is_recased = schema.get("to_upper") or schema.get("to_lower")
        # To pydantic, but not to a JSON Schema, `é` is a word character.
        takes_more = is_recased or _WORD_CLASS.search(built.get("pattern", ""))
        return _unenforced(built) if takes_more and not self.is_input else built

    def bytes_schema(self, schema: Any) -> Schema:
        built: Schema = {"type": "string", "contentEncoding": "base64"}
        if self.is_input:
            if any(owner.get("custom_init") for owner in self._owners):
                reason = "bytes cannot be decoded under a custom `__init__`; use `Base64Bytes`"
                raise PydanticInvalidForJsonSchema(reason)
            built["pattern"] = json_forms.BASE64
        for limit, keyword in self.ValidationsMapping.bytes.items():
            if limit in schema:
                built[keyword] = -(-schema[limit] // 3) * 4
        return built

    def get_decimal_pattern(self, schema: Any) -> str:
        return DECIMAL

    def decimal_schema(self, schema: Any) -> Schema:
        built = super().decimal_schema(schema)
        for arm in built.get("anyOf", [built]):
            arm |= self._enforced(limits.digit_limits(schema))
        return built

    def _enforced(self, stated: Schema) -> Schema:
        """These limits are stated only for an input, where they refuse a caller."""
        return stated if self.is_input else {}

    def time_schema(self, schema: Any) -> Schema:
        built = _reformat(super().time_schema(schema), json_forms.TIME)
        return built | self._enforced(limits.time_limits(schema))

    def timedelta_schema(self, schema: Any) -> Schema:
        built = _reformat(super().timedelta_schema(schema), json_forms.DURATION)
        return built | self._enforced(limits.time_limits(schema))

    def datetime_schema(self, schema: Any) -> Schema:
        built = super().datetime_schema(schema)
        is_naive = schema.get("tz_constraint") == "naive"
        built = _reformat(built, json_forms.NAIVE_DATETIME) if is_naive else built
        built |= self._enforced(limits.time_limits(schema))
        return built | _example_in_time(schema, "T09:30:00" if is_naive else "T09:30:00Z")

    def date_schema(self, schema: Any) -> Schema:
        built = super().date_schema(schema) | self._enforced(limits.time_limits(schema))
        return built | _example_in_time(schema, "")

    def complex_schema(self, schema: Any) -> Schema:
        return super().complex_schema(schema) | {"examples": ["1+2j"]}

    def multi_host_url_schema(self, schema: Any) -> Schema:
        built = super().multi_host_url_schema(schema) | _example_url(schema)
        return built | self._enforced(limits.url_limits(schema))

    def url_schema(self, schema: Any) -> Schema:
        built = super().url_schema(schema) | _example_url(schema)
        # Pydantic keeps characters, such as `|`, that the format `uri` forbids.
        return built | limits.url_limits(schema) if self.is_input else _reformat(built, {})

    def is_subclass_schema(self, schema: Any) -> Schema:
        return self.handle_invalid_for_json_schema(schema, "a class")


def _reformat(built: Schema, replacement: Schema) -> Schema:
    return built | replacement if built.pop("format", None) else built


def _unenforced(built: Schema) -> Schema:
    return {("x-pattern" if key == "pattern" else key): value for key, value in built.items()}


def _example_in_time(schema: Any, clock: str) -> Schema:
    day = {"past": "2020-01-02", "future": "2100-01-02"}.get(schema.get("now_op"))
    return {"examples": [day + clock]} if day else {}


def _example_url(schema: Any) -> Schema:
    scheme = min(schema.get("allowed_schemes") or ["https"], key=lambda name: name != "https")
    return {"examples": [f"{scheme}://example.com/"]}
