from decimal import Decimal

from pydantic import BaseModel


class Job(BaseModel):
    folder: str = ""
    key: str = "charge"
    then: str = ""


class Payment(BaseModel):
    amounts: list[Decimal] = []
    count: int = 0
    rate: float = 0


class Sure(BaseModel):
    sure: bool
