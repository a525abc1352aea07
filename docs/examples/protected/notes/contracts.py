from pydantic import BaseModel, Field


class Note(BaseModel):
    title: str = Field(min_length=1, max_length=200, description="What the note is about.")
    text: str = Field(description="The note itself.")


class Notes(BaseModel):
    notes: list[Note] = Field(description="The caller's notes, in order of title.")
