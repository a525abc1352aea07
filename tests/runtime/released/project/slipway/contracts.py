from decimal import Decimal

from pydantic import BaseModel, Field


class Confirm(BaseModel):
    approved: bool
    days: int = Field(default=1, gt=0)
    code: str = Field(default="a", pattern="^[a-z]+$")


class Quote(BaseModel):
    price: Decimal


class Bill(BaseModel):
    price: Decimal
    quoted_by: list[str]
    stored: dict[str, int]
