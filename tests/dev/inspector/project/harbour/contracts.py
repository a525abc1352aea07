from pydantic import BaseModel, Field


class Order(BaseModel):
    item: str = "rope"
    count: int = 1
    note: str = ""


class Stock(BaseModel):
    count: int = Field(ge=0)


class Reply(BaseModel):
    words: str
