"""The typed graph says what the schema says, and what only the Python class could."""

import json
import random

import jsonschema
import pytest
from pydantic_core import to_jsonable_python

from dockyard import pipeline
from dockyard.base.project import Project
from dockyard.plugin import Position, Request, graph, json_text
from dockyard.resolve.contracts.fingerprints import deep_fingerprints
from dockyard_generators.fixtures.sampler import NoSample, Sampler
from dockyard_schema import published_schema
from tests.breaking.random_schemas import random_document
from tests.support.graphs import app_of, contract_of
from tests.support.projects import harbour

CONTRACTS = """
import dataclasses, enum
from datetime import date
from typing import *
from pydantic import *
from pydantic.alias_generators import to_camel
from typing_extensions import TypeAliasType

T, U = TypeVar("T"), TypeVar("U")

class Priority(enum.IntEnum):
    LOW = 1
    "Can wait."
    HIGH = 2
    URGENT = 2

class Point(NamedTuple):
    x: float
    y: float = 0

class Plain(BaseModel):
    crew: int = Field(1, alias="crew-size", ge=1, description="How many.", examples=[0, 4])
    built: date | None = Field(None, deprecated=True)
    priority: Priority
    mode: Literal["auto", 1, True]
    paint: dict[Priority, set[str]]
    at: Point
    held: Json[list[int]]
    anything: Any

class Camel(BaseModel, alias_generator=to_camel):
    pass

class Black(Camel):
    pet_type: Literal["cat"] = "cat"
    colour: Literal["black"]

class White(Camel):
    pet_type: Literal["cat"] = "cat"
    colour: Literal["white"]

class Dog(Camel):
    pet_type: Literal["dog", "puppy"]

Cat = Annotated[Black | White, Field(discriminator="colour")]
Pet = Annotated[Cat | Dog, Field(discriminator="pet_type")]
NamedCat = TypeAliasType("NamedCat", Cat)

class Home(BaseModel):
    pets: list[Pet | None]
    either: Black | Dog
    named: Annotated[NamedCat | Dog, Field(discriminator="pet_type")]

class Method(enum.StrEnum):
    CARD = "card"
    "By card."
    CASH = "cash"
    BANK = "bank"

class Level(enum.IntEnum):
    ONE = 1
    TWO = 2

class Card(BaseModel):
    method: Literal[Method.CARD] = Method.CARD

class Other(BaseModel):
    method: Literal[Method.CASH, Method.BANK]

Top = TypeAliasType("Top", Literal[Level.TWO])

class Borrower(BaseModel):
    payment: Annotated[Card | Other, Field(discriminator="method")]
    plain: Literal["card"]
    mixed: list[Literal[Method.CARD, Level.ONE, "other"] | None]
    by_level: dict[Level, int]
    by_priority: dict[Priority, int]
    by_either: dict[Level | Literal[Method.CASH], int]
    by_alias: dict[Top, int]

class Sail(BaseModel):
    kind: Literal["sail"] = Field(serialization_alias="type")

class Motor(BaseModel):
    kind: Literal["motor"] = Field(serialization_alias="type")

Drive = Annotated[Sail | Motor, Field(discriminator="kind")]

class Page(BaseModel, Generic[T]):
    items: list[T]

@dataclasses.dataclass
class Pair(Generic[T, U]):
    left: T
    right: U

class Generics(BaseModel):
    nested: Page[Page[Sail]]
    mixed: Page[dict[str, Priority | None]]
    pair: Pair[Motor, date]
    literal: Page[Literal[Method.CARD, -1]]
"""
Ref = graph.Reference
NULL = graph.Scalar("null")


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    tools = {"a": ("Plain", "Drive"), "b": ("Home", "Generics"), "c": ("Borrower", "Borrower")}
    return pipeline.describe(
        Project(harbour(tmp_path_factory.mktemp("graph"), tools, CONTRACTS).root)
    )


def fields_of(app, name):
    return {field.python_name: field for field in app.types_by_name[name].type.fields}


def test_a_field_has_both_names_its_default_and_its_place(app):
    fields = fields_of(app, "Plain")
    assert fields["crew"] == graph.Field(
        name="crew-size",
        python_name="crew",
        type=graph.Scalar("integer", constraints={"minimum": 1}, examples=(4,)),
        required=False,
        has_default=True,
        default=1,
        description="How many.",
        source=Position("harbour/contracts.py", 21, 5),
    )
    built = fields["built"]
    assert (built.has_default, built.default, built.deprecated) == (True, None, True)
    assert (built.type.nullable, built.type.without_null) == (True, graph.Scalar("string", "date"))
    assert (fields["priority"].required, fields["priority"].has_default) == (True, False)
    assert fields_of(app, "Dog")["pet_type"].name == "petType"
    assert app.resolve(app.tools[0].input.type).closed


def test_an_enum_has_its_members_names(app):
    members = (graph.Member(1, "LOW", "Can wait."), graph.Member(2, "HIGH"))
    assert app.resolve(fields_of(app, "Plain")["priority"].type) == graph.Enum(members)
    mode = fields_of(app, "Plain")["mode"].type
    assert json.dumps([(member.name, member.value) for member in mode.members]) == (
        '[[null, "auto"], [null, 1], [null, true]]'
    )


def members_in(node):
    enums = (held for held in graph.nodes_in(node) if held.kind == "enum")
    return [(member.value, member.enum, member.name) for held in enums for member in held.members]


@pytest.mark.parametrize("usage", ["Input", "Output"])
def test_a_literal_and_a_key_keep_their_enum(app, usage):
    fields = {name: field.type for name, field in fields_of(app, f"Borrower{usage}").items()}
    levels = [("1", "Level", "ONE"), ("2", "Level", "TWO")]
    assert {name: members_in(node) for name, node in fields.items()} == {
        "payment": [],
        "plain": [("card", None, None)],
        "mixed": [("card", "Method", "CARD"), (1, "Level", "ONE"), ("other", None, None)],
        "by_level": levels,
        "by_priority": [("1", "Priority", "LOW"), ("2", "Priority", "HIGH")],
        "by_either": [*levels, ("cash", "Method", "CASH")],
        "by_alias": levels[1:],
    }
    assert (fields["by_level"].keys.of, fields["mixed"].item.without_null.of) == ("Level", None)
    [tag] = app.resolve(fields["payment"].tag.cases[0].type).fields
    assert tag.type.members == (graph.Member("card", "CARD", "By card.", "Method"),)
    assert members_in(app.types_by_name["Level"].type) == [(1, None, "ONE"), (2, None, "TWO")]
    assert len(app.types_by_name["Method"].type.members) == 3


def test_a_borrowed_member_leaves_no_trace_in_the_published_schema(app):
    schema = app.tools_by_name["c"].input.schema
    assert schema["properties"]["by_level"]["propertyNames"] == {"enum": ["1", "2"]}
    assert "Method" not in json.dumps(schema)


def test_collections(app):
    fields = {name: field.type for name, field in fields_of(app, "Plain").items()}
    names = graph.List(graph.Scalar("string"), constraints={"uniqueItems": True})
    assert fields["paint"].values == names
    point = graph.Tuple((graph.Scalar("number"),) * 2, required=1, defaults=(0,))
    assert app.resolve(fields["at"]) == point
    assert fields["held"].content == graph.List(graph.Scalar("integer"))
    assert fields["anything"] == graph.Scalar("any")


def test_a_tagged_union_has_its_tag_and_an_untagged_one_has_none(app):
    fields = {name: field.type for name, field in fields_of(app, "Home").items()}
    by_colour = graph.Tag(
        "colour", (graph.Case("black", Ref("Black")), graph.Case("white", Ref("White")))
    )
    cat = graph.Union((Ref("Black"), Ref("White")), by_colour)
    dogs = graph.Case("dog", Ref("Dog")), graph.Case("puppy", Ref("Dog"))
    arms = Ref("Black"), Ref("White"), Ref("Dog"), NULL
    assert fields["pets"].item == graph.Union(
        arms, graph.Tag("petType", (graph.Case("cat", cat), *dogs))
    )
    assert fields["either"] == graph.Union((Ref("Black"), Ref("Dog")))
    assert fields["named"].tag == graph.Tag("petType", (graph.Case("cat", Ref("NamedCat")), *dogs))
    assert app.types_by_name["NamedCat"].type == cat


def test_an_outputs_tag_goes_by_the_name_that_is_sent(app):
    cases = graph.Case("sail", Ref("Sail")), graph.Case("motor", Ref("Motor"))
    assert app.resolve(app.tools[0].output.type).tag == graph.Tag("type", cases)


def test_a_generics_arguments_are_references(app):
    generics = {
        name: app.types_by_name[field.type.name].generic
        for name, field in fields_of(app, "Generics").items()
    }
    page, pair = "harbour.contracts.Page", "harbour.contracts.Pair"
    values = graph.Union((Ref("Priority"), NULL))
    card = graph.Member("card", "CARD", "By card.", "Method")
    assert generics == {
        "nested": graph.Generic(page, (Ref("PageOfSail"),)),
        "mixed": graph.Generic(page, (graph.Map(graph.Scalar("string"), values),)),
        "literal": graph.Generic(page, (graph.Enum((card, graph.Member(-1))),)),
        "pair": graph.Generic(pair, (Ref("Motor"), graph.Scalar("string", "date"))),
    }
    assert app.types_by_name["PageOfSail"].generic == graph.Generic(page, (Ref("Sail"),))
    assert app.types_by_name["Sail"].generic is None


def test_uses_names_what_the_graph_refers_to(app):
    for named in app.types:
        referred = {node.name for node in graph.nodes_in(named.type) if isinstance(node, Ref)}
        assert set(named.uses) == referred | {enum for _, enum, _ in members_in(named.type) if enum}
    reached = app.types_reached_from(["NamedCat"])
    assert [named.name for named in reached] == ["Black", "NamedCat", "White"]


def test_a_program_gets_the_same_graph_as_json(app):
    request = json.loads(json_text(Request(options={}, out=".", app=app)))
    jsonschema.validate(request, json.loads(published_schema("plugin-request")))
    assert [named["type"] for named in request["app"]["types"]] == [
        to_jsonable_python(named.type) for named in app.types
    ]
    assert "x-dockyard" not in json.dumps(request)


@pytest.mark.parametrize("size", ["empty", "typical", "large"])
def test_a_sample_of_a_random_schema_fits_it(size):
    rng, sampled = random.Random(7), 0
    for _ in range(400):
        document = random_document(rng)
        app = app_of(document.pop("$defs") | {"Root": document})
        contract = contract_of("Root", app)
        try:
            value = Sampler(app).sample(contract, size)
        except NoSample:
            continue
        sampled += 1
        assert jsonschema.Draft202012Validator(contract.schema).is_valid(value), (document, value)
    assert sampled > 250


def test_a_fingerprint_changes_exactly_where_the_changed_type_is_reached():
    rng = random.Random(3)
    for _ in range(300):
        names = list("abcdefgh")
        uses = {name: rng.choices(names, k=rng.randint(0, 2)) for name in names}
        own, changed = dict.fromkeys(names, "same"), rng.choice(names)
        before = deep_fingerprints(own, uses)
        shuffled = {name: uses[name] for name in rng.sample(names, len(names))}
        after = deep_fingerprints(own | {changed: "other"}, shuffled)
        for name in names:
            assert (before[name] != after[name]) == (changed in graph.reachable([name], uses.get))
