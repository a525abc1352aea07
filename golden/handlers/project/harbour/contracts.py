from pydantic import BaseModel


class Berth(BaseModel):
    """Look a berth up."""

    number: int
    """Its number."""
