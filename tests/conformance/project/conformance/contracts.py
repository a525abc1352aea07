from typing import Annotated, Literal

from pydantic import BaseModel, Field


class SamplingInput(BaseModel):
    prompt: str = Field(description="What to ask the model.")


class ElicitationInput(BaseModel):
    message: str = Field(description="What to show the user.")


class AddInput(BaseModel):
    region: str = Field(
        description="Where to do the sum.", json_schema_extra={"x-mcp-header": "Region"}
    )
    numbers: list[int] = Field(default=[], description="The numbers to add.")


class AddOutput(BaseModel):
    total: int = Field(description="Their sum.")


class GreetInput(BaseModel):
    name: str = Field(description="Whom to greet.")


class ComputeInput(BaseModel):
    seconds: float = Field(ge=0, description="How long to take.")
    label: str = Field(default="", description="What to call the result.")


class DeleteInput(BaseModel):
    filename: str = Field(description="The file to ask about.")


class Consent(BaseModel):
    confirm: bool


class Account(BaseModel):
    username: str = Field(description="Your user name")
    email: str = Field(description="Your email address")


class Name(BaseModel):
    name: str


class Colour(BaseModel):
    color: str


class Confirmation(BaseModel):
    ok: bool


class PromptContext(BaseModel):
    context: str


class Defaults(BaseModel):
    name: str = "John Doe"
    age: int = 30
    score: float = 95.5
    status: Literal["active", "inactive", "pending"] = "active"
    verified: bool = True


Plain = Literal["option1", "option2", "option3"]
Titled = (
    Annotated[Literal["value1"], Field(title="First")]
    | Annotated[Literal["value2"], Field(title="Second")]
    | Annotated[Literal["value3"], Field(title="Third")]
)


class Choices(BaseModel):
    untitled_single: Plain = Field(alias="untitledSingle")
    titled_single: Titled = Field(alias="titledSingle")
    legacy_enum: Literal["opt1", "opt2", "opt3"] = Field(
        alias="legacyEnum", json_schema_extra={"enumNames": ["One", "Two", "Three"]}
    )
    untitled_multi: list[Plain] = Field(alias="untitledMulti")
    titled_multi: list[Titled] = Field(alias="titledMulti")
