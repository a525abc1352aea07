"""One or two types for each kind of contract that other tools get wrong."""

import re
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, IntEnum
from typing import Annotated, Any, Generic, Literal, NotRequired, TypeVar

from harbour import billing, shipping
from pydantic import (
    Base64Bytes,
    BaseModel,
    ConfigDict,
    Field,
    HttpUrl,
    NaiveDatetime,
    RootModel,
    WithJsonSchema,
    computed_field,
    create_model,
    field_serializer,
    model_validator,
)
from pydantic.alias_generators import to_camel
from typing_extensions import TypeAliasType, TypedDict

T = TypeVar("T")


class Side(Enum):
    """A side of the quay."""

    PORT = "port"
    STARBOARD = "starboard"


class Deck(IntEnum):
    LOWER = 1
    UPPER = 2


class Vessel(BaseModel):
    """A boat."""

    name: str
    side: Side


class Nested(BaseModel):
    vessel: Vessel


class Tree(BaseModel):
    children: list["Tree"]


Level = Vessel
for depth in range(12):
    Level = create_model(f"Level{depth}", __module__=__name__, left=Level, right=Level | None)


class Aliased(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)

    berth_count: int
    split: int = Field(validation_alias="splitIn", serialization_alias="splitOut")


class Serialized(BaseModel):
    width: int
    secret: str = Field(exclude=True)
    day: date
    loose: int

    @computed_field
    def area(self) -> int:
        return self.width**2

    @field_serializer("day")
    def as_year(self, day) -> int:
        return day.year

    @field_serializer("loose")
    def unannotated(self, loose):
        return str(loose)


class Defaulted(BaseModel):
    limit: int = 10


class Cat(BaseModel):
    kind: Literal["cat"] = "cat"
    lives: int = 9


class Dog(BaseModel):
    kind: Literal["dog"] = "dog"


class Pets(BaseModel):
    pet: Annotated[Cat | Dog, Field(discriminator="kind")]


class Sum(BaseModel):
    left: "Expression"
    op: Literal["sum"]


class Product(BaseModel):
    left: "Expression"
    op: Literal["product"]


class Leaf(BaseModel):
    op: Literal["leaf"]


Expression = Annotated[Sum | Product | Leaf, Field(discriminator="op")]


class Formula(BaseModel):
    expression: Expression


class Tolerant(BaseModel):
    model_config = ConfigDict(extra="allow")

    known: int = 0


class Forbidding(BaseModel):
    model_config = ConfigDict(extra="forbid")

    known: int = 0


class Options(BaseModel):
    dry_run: bool = False
    vessel: Vessel | None = None
    tolerant: Tolerant = Tolerant()
    forbidding: Forbidding = Forbidding()


class Overlapping(BaseModel):
    value: Annotated[Defaulted | dict[str, int], Field(union_mode="left_to_right")]


class Habits(BaseModel):
    numbers: list[int] = []
    vessels: list[Vessel] = []
    text: str | None = None
    mode: Literal["all"] | list[str] = "all"
    limit: int = 10
    maybe: int | None = 5
    counts: dict[str, int] = {}


class Strict(BaseModel):
    model_config = ConfigDict(strict=True)

    day: date
    side: Side
    pair: tuple[int, int]

    @model_validator(mode="before")
    @classmethod
    def look(cls, data):
        return data


class Reading(BaseModel):
    value: float = 0
    optional: float | None = None
    anything: Any = None
    at: datetime | None = None
    count: int = Field(0, ge=0)
    vessel: Vessel | None = None
    price: Decimal = Decimal(0)


class Fleet(BaseModel):
    flagship: Vessel
    others: list[Vessel | Cat]


class Times(BaseModel):
    opens: time
    stay: timedelta
    local: NaiveDatetime
    link: HttpUrl


class Blob(BaseModel):
    data: bytes
    encoded: Base64Bytes


class Price(BaseModel):
    amount: Decimal = Field(max_digits=30, decimal_places=2)


class Patterned(BaseModel):
    code: str = Field(pattern=r"\A(?P<letters>[A-Z]{2})\-\d+\z", examples=["AB-1"])
    word: str = Field(pattern=re.compile("^[a-z]+$", re.IGNORECASE), examples=["Quay"])


class Untyped(BaseModel):
    anything: Any
    mapping: dict[str, Any]
    written: Annotated[list[Any], WithJsonSchema({"type": "array", "items": True})]


class Keywords(BaseModel):
    title: str
    type: int
    ref: str = Field(alias="$ref")
    default: bool
    class_: str = Field(alias="class")
    a_b: int = Field(alias="a-b")
    abstract: str
    properties: Vessel


class Exact(BaseModel):
    pair: tuple[float, str]
    by_side: dict[Side, int]
    by_deck: dict[Deck, int]
    by_number: dict[int, str]
    tags: set[str]
    size: Literal["s", 2] | None


class Voyage(BaseModel):
    tug: Vessel = Field(description="Pulls.")
    barge: Vessel = Field(description="Is pulled.")
    escorts: list[Annotated[Vessel, Field(description="Follows.")]]


class Page(BaseModel, Generic[T]):
    items: list[T]


class Record(BaseModel):
    id: int


class Clashes(BaseModel):
    billed: Page[billing.Item]
    shipped: Page[shipping.Item]
    vessels: Page[Vessel]
    record: Record
    names: dict[str, Record]


class Grouping(BaseModel):
    tags: set[str] = {"e", "d", "c", "b", "a"}


class SetDefaults(BaseModel):
    nested: dict[str, list[frozenset[int]]] = {"k": [frozenset({300, 20, 1000, 4})]}
    model: Grouping = Grouping()


class Hostile(BaseModel):
    """Ends */ a comment, "quotes", {braces} and `ticks` ${x} {{ jinja }}.

    @ts-expect-error
    """

    odd: int = Field(alias='*/ "\n}\\', description="// line\u2028break */ export {")
    choice: Literal['"; type X = "', "a\\", "\u2028"] = "a\\"


class Documented(BaseModel):
    """The model's docstring."""

    plain: int
    """An attribute's docstring."""
    both: int = Field(description="The field's own.")
    """Loses to it."""


class Inheriting(Documented):
    pass


@dataclass
class Mooring:
    """A dataclass."""

    lines: int
    """How many lines."""
    spare: list[str] = field(default_factory=list)


class Manifest(TypedDict):
    crew: int
    note: NotRequired[str]
    mooring: Mooring


Vessels = list[Vessel]
Depth = TypeAliasType("Depth", Annotated[float, Field(ge=0)])


class Names(RootModel[list[str]]):
    pass


class Case(BaseModel):
    case: str
