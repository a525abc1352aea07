from datetime import date
from decimal import Decimal
from enum import StrEnum
from typing import Generic, TypeVar

from pydantic import BaseModel, Field

T = TypeVar("T")


class Side(StrEnum):
    """A side of the quay."""

    PORT = "port"
    STARBOARD = "starboard"


class FindBerthInput(BaseModel):
    """Find a free berth for a vessel.

    Berths are held for ten minutes.
    """

    vessel_name: str = Field(max_length=40)
    """The vessel's name."""
    arrival: date
    """The first night."""
    side: Side = Side.PORT


class Berth(BaseModel):
    id: int
    side: Side
    price: Decimal
    """For a night, in euros."""
    position: tuple[float, float] | None = None


class Page(BaseModel, Generic[T]):
    items: list[T]


class Tool(BaseModel):
    berth_id: int
    """The berth to book."""


BerthPage = Page[Berth]
Sides = list[Side]
