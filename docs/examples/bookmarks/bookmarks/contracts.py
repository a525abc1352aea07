from pydantic import BaseModel, Field, HttpUrl


class Link(BaseModel):
    url: HttpUrl = Field(description="The address of the page.")


class Bookmark(Link):
    title: str = Field(min_length=1, description="What to call the page.")
    tags: list[str] = Field(default=[], description="Words to find it by.")


class Saved(BaseModel):
    replaced: bool = Field(description="Whether this URL had been saved before.")


class Search(BaseModel):
    words: str = Field(default="", description="Words that the title or URL must all contain.")
    tag: str | None = Field(default=None, description="A tag that the bookmark must have.")
    limit: int = Field(default=20, ge=1, le=100, description="The most bookmarks to return.")


class Found(BaseModel):
    bookmarks: list[Bookmark] = Field(description="The first matches, in order of URL.")
    total: int = Field(description="How many bookmarks match in all.")


class Consent(BaseModel):
    delete: bool = Field(title="Delete it")
