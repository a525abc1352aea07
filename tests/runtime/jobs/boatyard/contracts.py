from typing import Literal

from pydantic import BaseModel, Field


class Job(BaseModel):
    name: str = "job"
    ledger: str | None = None
    until: str | None = None
    seconds: float = 0


class Done(BaseModel):
    name: str
    subject: str | None = None


class Confirm(BaseModel):
    approved: bool


class Paint(BaseModel):
    colour: Literal["red", "blue"]
    coats: int = Field(default=2, ge=1)


Colours = list[str]
