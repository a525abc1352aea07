from pydantic import BaseModel


class Item(BaseModel):
    weight: int
