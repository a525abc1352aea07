from pydantic import BaseModel


class Rope:
    pass


class Mooring(BaseModel):
    count: int
    rope: Rope
