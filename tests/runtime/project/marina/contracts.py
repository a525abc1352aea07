from datetime import date
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, SecretStr, computed_field


class Greet(BaseModel):
    name: str
    times: int = 1


class Greeting(BaseModel):
    greeting: str


class Anything(BaseModel):
    value: Any = None


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid")

    day: date = Field(validation_alias="on", serialization_alias="date")
    seal: bytes
    pin: SecretStr = Field(default=SecretStr(""), exclude=True)

    @computed_field
    @property
    def year(self) -> int:
        return self.day.year


Depths = list[Greeting]
Tally = dict[str, int]


class Say(BaseModel):
    text: str
    times: int = 1


class Misbehave(BaseModel):
    how: str


class Reading(BaseModel):
    depth: float | None = None
    label: str = ""


class Chatter(BaseModel):
    lines: int = 0


class About(BaseModel):
    state: str
    process: int
    subject: str | None
    supports: list[str]
    meta: dict[str, Any]


class Wait(BaseModel):
    folder: str


class Book(BaseModel):
    ledger: str


class Quote(BaseModel):
    price: int
    valid_until: date


class Booking(BaseModel):
    price: int
    call_id: str
    process: int


class Confirm(BaseModel):
    approved: bool = True


class Interview(BaseModel):
    style: str


class Steps(BaseModel):
    how: str
    ledger: str


class Haggle(BaseModel):
    prices: list[int]
