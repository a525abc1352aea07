from pydantic import BaseModel


class Item(BaseModel):
    amount: int
