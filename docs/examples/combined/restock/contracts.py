from typing import Literal

from pydantic import BaseModel, Field

Product = Literal["pallet wrap", "shipping labels", "dry ice"]


class StockLevelInput(BaseModel):
    product: Product
    """What to look up."""


class ReorderInput(BaseModel):
    product: Product
    """What to order."""
    quantity: int = Field(ge=1, le=10_000)
    """How many to propose. The user may change it."""


class Stock(BaseModel):
    product: Product
    weekly: list[int]
    """How many were in stock at the end of each week, with this week last."""
    on_order: int
    """How many have been ordered and have not arrived."""
