"""Check a value against a JSON Schema, and say what is wrong in words that quote no value."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Literal

import jsonschema_rs

from dockyard_schema.ir import Schema

ValuePath = tuple[str | int, ...]

_TYPE_WORDS = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "an integer",
    "null": "null",
    "number": "a finite number",
    "object": "an object",
    "string": "a string",
}
_FORMAT_WORDS = {
    "date": "a date such as 2027-01-02",
    "date-time": "a date and time with a UTC offset, such as 2027-01-02T09:30:00Z",
    "uri": "an absolute URI",
}
_LIMIT_WORDS = {
    "exclusiveMaximum": "a number less than {}",
    "exclusiveMinimum": "a number greater than {}",
    "maximum": "at most {}",
    "maxItems": "a list of length at most {}",
    "maxLength": "a string of length at most {}",
    "maxProperties": "an object of size at most {}",
    "minimum": "at least {}",
    "minItems": "a list of length at least {}",
    "minLength": "a string of length at least {}",
    "minProperties": "an object of size at least {}",
    "multipleOf": "a multiple of {}",
}
_MOST_OPTIONS_SHOWN = 20


@dataclass(frozen=True, slots=True)
class Problem:
    """One way in which a value does not fit."""

    path: ValuePath
    kind: Literal["missing", "unknown", "type", "choice", "constraint"]
    expected: str = ""
    suggestion: str | None = None

    @property
    def complaint(self) -> str:
        if self.kind == "missing":
            return f"is required ({self.expected})" if self.expected else "is required"
        words = "is not a known field" if self.kind == "unknown" else f"must be {self.expected}"
        return f"{words}; did you mean `{self.suggestion}`?" if self.suggestion else words

    def __str__(self) -> str:
        subject = f"`{format_path(self.path)}`" if self.path else "the value"
        return f"{subject} {self.complaint}"


class Checker:
    """A compiled schema. It asserts formats, and never fetches a remote `$ref`.

    Raises `ValueError` if the schema is not valid JSON Schema 2020-12.
    """

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self._validator = jsonschema_rs.Draft202012Validator(
            schema, validate_formats=True, offline=True
        )
        self.accepts = self._validator.is_valid

    def problems(self, value: Any) -> list[Problem]:
        if self.accepts(value):
            return []
        return self._explain_all(self._validator.iter_errors(value))

    def _explain_all(self, errors: Iterable[jsonschema_rs.ValidationError]) -> list[Problem]:
        return list(dict.fromkeys(problem for error in errors for problem in self._explain(error)))

    def _explain(self, error: jsonschema_rs.ValidationError) -> Iterator[Problem]:
        path = tuple(error.instance_path)
        holder = self._holder_of(error)
        kinds = jsonschema_rs.ValidationErrorKind
        match error.kind:
            case kinds.Required(name):
                yield Problem((*path, name), "missing", _type_of(holder, name))
            case kinds.AdditionalProperties(names) | kinds.UnevaluatedProperties(names):
                for name in names:
                    meant = closest(name, holder.get("properties", ()))
                    yield Problem((*path, name), "unknown", suggestion=meant)
            case kinds.Type(types):
                yield Problem(path, "type", " or ".join(_TYPE_WORDS[name] for name in types))
            case kinds.Enum(options):
                meant = closest(error.instance, options)
                yield Problem(path, "choice", _list_options(options), meant)
            case kinds.Constant(option):
                yield Problem(path, "choice", _list_options([option]))
            case kinds.AnyOf(arms) | kinds.OneOfNotValid(arms):
                yield from _nearest_arm(path, [self._explain_all(arm) for arm in arms])
            case kinds.PropertyNames(inner):
                wanted = " and ".join(problem.expected for problem in self._explain(inner))
                yield Problem(path, "constraint", f"an object in which each key is {wanted}")
            case _:
                yield Problem(path, "constraint", _describe_constraint(error.kind, holder))

    def _holder_of(self, error: jsonschema_rs.ValidationError) -> Schema:
        """The subschema that holds the keyword which failed."""
        holder: Any = self.schema
        try:
            for step in error.schema_path[:-1]:
                holder = holder[step if isinstance(holder, list) else str(step)]
        except (LookupError, TypeError):
            return {}
        return holder if isinstance(holder, dict) else {}


def closest(typed: object, known: Iterable[object]) -> str | None:
    """The known name that `typed` most likely stands for."""
    if not isinstance(typed, str):
        return None
    by_letters = {_letters(name): name for name in known if isinstance(name, str)}
    matches = get_close_matches(_letters(typed[:200]), by_letters, n=1, cutoff=0.7)
    return by_letters[matches[0]] if matches else None


def format_path(path: Sequence[str | int]) -> str:
    """Write a path as `rows[2].name`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step[:200]}" for step in path)
    return "".join(steps).removeprefix(".")


def _letters(name: str) -> str:
    return re.sub(r"[-_ ]", "", name).lower()


def _type_of(holder: Schema, name: str) -> str:
    declared = holder.get("properties", {}).get(name)
    if not isinstance(declared, dict):
        return ""
    if "const" in declared or "enum" in declared:
        return _list_options(declared.get("enum") or [declared.get("const")])
    return _TYPE_WORDS.get(str(declared.get("type")), "")


def _list_options(options: Sequence[Any]) -> str:
    shown = [json.dumps(option, ensure_ascii=False) for option in options[:_MOST_OPTIONS_SHOWN]]
    if len(options) > len(shown):
        shown.append("...")
    return shown[0] if len(shown) == 1 else f"one of {', '.join(shown)}"


def _describe_constraint(kind: jsonschema_rs.ValidationErrorKind, holder: Schema) -> str:
    keyword = kind.name
    if keyword in _LIMIT_WORDS:
        return _LIMIT_WORDS[keyword].format(kind.value)
    if keyword == "format":
        return _FORMAT_WORDS.get(kind.value, f"a valid {kind.value}")
    if keyword == "pattern":
        examples = holder.get("examples")
        example = f", such as {_list_options(examples[:1])}" if examples else ""
        wanted = f"a string that matches {holder.get('pattern', kind.value)}{example}"
        return str(holder.get("patternErrorMessage", wanted))
    if keyword == "uniqueItems":
        return "a list without duplicates"
    return f"a value that satisfies the schema's `{keyword}`"


def _nearest_arm(path: ValuePath, arms: list[list[Problem]]) -> list[Problem]:
    """Explain a failed union by the alternative that the value was most likely meant to be."""

    def rules_out(problem: Problem) -> bool:
        is_tag = problem.kind == "choice" and len(problem.path) == len(path) + 1
        return is_tag or (problem.path == path and problem.kind in ("type", "choice"))

    if plausible := [arm for arm in arms if not any(map(rules_out, arm))]:
        nearest = min(plausible, key=len)
        return [_widen_missing_tag(problem, plausible) for problem in nearest]

    objects = [arm for arm in arms if all(problem.path != path for problem in arm)]
    reasons = [min(filter(rules_out, arm), key=lambda p: p.kind) for arm in objects or arms]
    if len({reason.path for reason in reasons}) > 1 or len(objects) == 1:
        return min(objects, key=len)
    expected = " or ".join(dict.fromkeys(reason.expected for reason in reasons))
    suggestion = next((reason.suggestion for reason in reasons if reason.suggestion), None)
    return [Problem(reasons[0].path, reasons[0].kind, expected, suggestion)]


def _widen_missing_tag(problem: Problem, arms: list[list[Problem]]) -> Problem:
    """A field that several alternatives miss may be what any of them expects."""
    if problem.kind != "missing":
        return problem
    twins = (other for arm in arms for other in arm if other.path == problem.path)
    expected = dict.fromkeys(twin.expected for twin in twins if twin.kind == "missing")
    return Problem(problem.path, "missing", " or ".join(filter(None, expected)))
