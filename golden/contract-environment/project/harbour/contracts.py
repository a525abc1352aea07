import os

from pydantic import BaseModel, Field


class Find(BaseModel):
    program: str = Field(description=f"Looked for in {os.environ['PATH']}.")
