from collections.abc import Callable
from threading import Event

from pydantic import AliasPath, BaseModel, Field

LIMIT = 3


class Berth(BaseModel):
    number: int


Berths = list[Berth]


class Engine(BaseModel, arbitrary_types_allowed=True):
    on_start: Callable[[], None]
    ready: list[Event]
    by_position: dict[tuple[int, int], str]
    first: str = Field(validation_alias=AliasPath("names", 0))


class Remote(BaseModel):
    address: str = Field(json_schema_extra={"$ref": "https://schemas.example/address"})


class Invalid(BaseModel):
    name: str = Field(json_schema_extra={"minLength": "three"})


class Unfinished(BaseModel):
    crew: "Sailor"  # noqa: F821
