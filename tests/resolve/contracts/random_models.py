"""Random contracts as Python source, and random values of a JSON Schema."""

from hypothesis import strategies as st

PREAMBLE = """
import collections, dataclasses, datetime, decimal, enum, ipaddress, pathlib, uuid
from typing import *
from pydantic import *
from pydantic.alias_generators import to_camel
from typing_extensions import NotRequired, TypedDict

T = TypeVar("T")

class Colour(enum.Enum):
    RED = "red"
    GREEN = "green"

class Rank(enum.IntEnum):
    LOW = 1
    HIGH = 2

class Page(BaseModel, Generic[T]):
    items: list[T]
    next: str | None = None

class Point(NamedTuple):
    x: int
    y: str = "y"
"""
DEFAULTS = {
    "int": "3",
    "float": "0.5",
    "str": "'text'",
    "bool": "True",
    "bytes": "b'\\xff'",
    "Colour": "Colour.RED",
    "Rank": "Rank.HIGH",
    "decimal.Decimal": "decimal.Decimal('1.10')",
    "datetime.date": "datetime.date(2027, 1, 2)",
    "datetime.time": "datetime.time(9, 30)",
    "datetime.timedelta": "datetime.timedelta(seconds=1.5)",
    "Literal['a', 'b']": "'a'",
    "Literal[1, 'one', None]": "None",
    "Annotated[int, Field(ge=1, le=9)]": "1",
    "Annotated[str, Field(max_length=3)]": "''",
    "Any": "None",
    "JsonValue": "None",
}
HASHABLE = ["int", "str", "Colour", "Rank", "uuid.UUID", "datetime.date", "Literal['a', 'b']"]
KEYS = [*HASHABLE, "bool", "Literal[1, 2]"]
SCALARS = [*DEFAULTS, "datetime.datetime", "uuid.UUID", "HttpUrl", "ipaddress.IPv4Address", "Point"]
FIELD_NAMES = ["title", "type", "default", "items", "berth_id", "dry_run", "größe", "enum_", "x1"]
ALIASES = ["$ref", "a-b", "class", "with space", "0", "constructor_", "*/"]


def random_type(rng, named, depth=0):
    def inner():
        return random_type(rng, named, depth + 1)

    if depth >= 2 or rng.random() < 0.4:
        return rng.choice(named if named and rng.random() < 0.3 else SCALARS)
    return rng.choice(
        [
            lambda: f"list[{inner()}]",
            lambda: f"collections.deque[{inner()}]",
            lambda: f"{rng.choice(['set', 'frozenset'])}[{rng.choice(HASHABLE)}]",
            lambda: f"tuple[{inner()}, {inner()}]",
            lambda: f"tuple[{inner()}, ...]",
            lambda: f"dict[{rng.choice(KEYS)}, {inner()}]",
            lambda: f"Optional[{inner()}]",
            lambda: f"Union[{inner()}, {inner()}]",
            lambda: f"Page[{inner()}]",
        ]
    )()


def random_module(rng, count):
    """Source that defines `Model0` and so on, each free to use those before it."""
    blocks, named = [PREAMBLE], []
    for index in range(count):
        name = f"Model{index}"
        kind = rng.choice([_model, _model, _model, _dataclass, _typed_dict, _tagged])
        blocks.append(kind(rng, name, rng.sample(named, min(len(named), 2))))
        named.append(name)
    return "\n\n".join(blocks), named


def _fields(rng, named):
    return [(name, random_type(rng, named)) for name in rng.sample(FIELD_NAMES, rng.randint(1, 4))]


def _model(rng, name, named):
    configs = ["", "", "strict=True", "alias_generator=to_camel", "extra='allow'", "extra='forbid'"]
    lines = [f"class {name}(BaseModel):", f"    model_config = ConfigDict({rng.choice(configs)})"]
    for (field, annotation), alias in zip(
        _fields(rng, named), rng.sample(ALIASES, 4), strict=False
    ):
        settings = [rng.choice(["", "", "", "alias=", "validation_alias=", "serialization_alias="])]
        settings = [f"{setting}{alias!r}" for setting in settings if setting]
        if annotation in DEFAULTS and rng.random() < 0.5:
            settings.append(f"default={DEFAULTS[annotation]}")
        if rng.random() < 0.05:
            settings.append("exclude=True")
        lines.append(f"    {field}: {annotation} = Field({', '.join(settings)})")
    if rng.random() < 0.2:
        lines.append(f"    again: Optional['{name}'] = None")
    if rng.random() < 0.2:
        lines += ["    @computed_field", "    def total(self) -> list[int]: return [1]"]
    return "\n".join(lines)


def _dataclass(rng, name, named):
    lines = ["@dataclasses.dataclass(kw_only=True)", f"class {name}:"]
    for field, annotation in _fields(rng, named):
        has_default = annotation in DEFAULTS and rng.random() < 0.5
        lines.append(f"    {field}: {annotation}" + f" = {DEFAULTS.get(annotation)}" * has_default)
    return "\n".join(lines)


def _typed_dict(rng, name, named):
    fields = (
        f"    {field}: {rng.choice(['Required', 'NotRequired'])}[{annotation}]"
        for field, annotation in _fields(rng, named)
    )
    return "\n".join([f"class {name}(TypedDict):", *fields])


def _tagged(rng, name, named):
    arms = [
        f"class {name}{tag}(BaseModel):\n"
        f"    kind: Literal['{tag}'] = '{tag}'\n"
        f"    value: {random_type(rng, named)}\n"
        for tag in "AB"
    ]
    holder = f"class {name}(BaseModel):\n    one: {name}A | {name}B = Field(discriminator='kind')"
    return "\n".join([*arms, holder])


_TEXT = st.text(st.characters(codec="utf-8"), max_size=5)
_ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | _TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_TEXT, inner, max_size=2),
    max_leaves=3,
)
_FORMATS = {
    "date": st.dates().map(str),
    "date-time": st.datetimes().map(lambda moment: f"{moment.isoformat()}+01:00"),
    "ipv4": st.ip_addresses(v=4).map(str),
    "uri": st.sampled_from(["https://example.com", "http://example.com/a?b=c#d"]),
    "uuid": st.uuids().map(str),
}


def values_of(schema, root):
    """Knows JSON Schema and nothing of pydantic, so it tries all that the schema allows."""
    if "$ref" in schema:
        return st.deferred(lambda: values_of(root["$defs"][schema["$ref"].split("/")[-1]], root))
    if "const" in schema or "enum" in schema:
        return st.sampled_from(schema.get("enum") or [schema["const"]])
    if "anyOf" in schema:
        return st.one_of([values_of(arm, root) for arm in reversed(schema["anyOf"])])
    match schema.get("type"):
        case "null":
            return st.none()
        case "boolean":
            return st.booleans()
        case "integer":
            return st.integers(schema.get("minimum"), schema.get("maximum"))
        case "number":
            return st.integers(-9, 9) | st.floats(allow_nan=False, allow_infinity=False)
        case "string":
            return _strings(schema)
        case "array":
            return _arrays(schema, root)
        case "object":
            return _objects(schema, root)
    return _ANYTHING


def _strings(schema):
    if "pattern" in schema:
        # Long runs of digits overflow a duration or an exponent, which is no matter of shape.
        return st.from_regex(schema["pattern"].replace("[0-9]+", "[0-9]{1,3}"), fullmatch=True)
    if "format" in schema:
        return _FORMATS[schema["format"]]
    return _TEXT.map(lambda text: text[: schema.get("maxLength")])


def _arrays(schema, root):
    if "prefixItems" in schema:
        whole = st.tuples(*(values_of(item, root) for item in schema["prefixItems"]))
        lengths = st.integers(schema.get("minItems", 0), schema["maxItems"])
        return st.builds(lambda items, length: list(items[:length]), whole, lengths)
    unique = schema.get("uniqueItems", False)
    return st.lists(values_of(schema["items"], root), max_size=2, unique=unique)


def _objects(schema, root):
    others = schema.get("additionalProperties", False)
    if "properties" not in schema:
        keys = values_of({"type": "string"} | schema.get("propertyNames", {}), root)
        return st.dictionaries(keys, values_of(others, root), max_size=2)
    members = {name: values_of(held, root) for name, held in schema["properties"].items()}
    required = {name: members.pop(name) for name in schema.get("required", ())}
    extras = {} if others is False else {"unheard_of": values_of(others, root)}
    return st.fixed_dictionaries(required, optional=members | extras)
