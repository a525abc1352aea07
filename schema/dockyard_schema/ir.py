"""The intermediate representation: a project's whole surface, with every default filled in.

It holds no timestamp and no absolute path. Paths are POSIX and relative to the project.
"""

from dataclasses import dataclass
from typing import Literal

from dockyard_schema.basics import Position as Position  # noqa: PLC0414
from dockyard_schema.basics import Schema as Schema  # noqa: PLC0414
from dockyard_schema.basics import json_text


@dataclass(frozen=True, slots=True)
class NamedType:
    """A model, dataclass, TypedDict, enum or alias that some contract reaches."""

    name: str
    """An identifier, unique in the project."""
    ref: str
    """The Python type that it describes."""
    usage: Literal["input", "output", "both"]
    """A type whose two forms differ appears twice, under two names."""
    description: str | None
    schema: Schema
    """Other named types appear in it as `{"$ref": "#/$defs/<name>"}`."""
    source: Position | None
    """Null for a type from outside the project."""
    field_sources: dict[str, Position]
    """Where each property is declared, by its JSON name."""


@dataclass(frozen=True, slots=True)
class Contract:
    """A tool's input or output."""

    ref: str
    """The Python reference, as `package.module.Name`."""
    name: str
    """Its entry in `app.types`."""
    schema: Schema
    """The self-contained JSON Schema 2020-12 that the server publishes."""

    @property
    def schema_text(self) -> str:
        """`schema`, as its file holds it."""
        return json_text(self.schema)


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    title: str | None
    description: str | None
    input: Contract | None
    """Null for a tool without arguments."""
    output: Contract | None
    """Null for a tool that returns only content."""
    handler: str
    ui: str | None
    visibility: tuple[str, ...]
    task_support: Literal["forbidden", "optional", "required"]
    before_task: str | None
    immediate_response: str | None
    annotations: dict[str, bool]
    scopes: tuple[str, ...]
    timeout_millis: int | None
    source: Position

    @property
    def input_schema(self) -> Schema:
        """The published input schema, which a tool without arguments has too."""
        if self.input:
            return self.input.schema
        return {"type": "object", "properties": {}, "additionalProperties": False}


@dataclass(frozen=True, slots=True)
class PromptArgument:
    name: str
    description: str | None
    required: bool
    complete: str | None
    """A reference to the function that suggests values."""


@dataclass(frozen=True, slots=True)
class Prompt:
    name: str
    title: str | None
    description: str | None
    arguments: tuple[PromptArgument, ...]
    handler: str
    source: Position


@dataclass(frozen=True, slots=True)
class CacheHint:
    ttl_millis: int
    scope: Literal["private", "public"]


@dataclass(frozen=True, slots=True)
class ResourceVariable:
    """A variable of a URI template."""

    name: str
    required: bool
    """False for a query variable, which a URI may leave out."""
    repeated: bool
    """True for an exploded variable such as `{/path*}`, whose value is a list."""
    complete: str | None
    """A reference to the function that suggests values."""


@dataclass(frozen=True, slots=True)
class Resource:
    name: str
    title: str | None
    description: str | None
    uri: str
    variables: tuple[ResourceVariable, ...]
    """Empty for a fixed URI."""
    mime_type: str | None
    cache: CacheHint | None
    handler: str | None
    file: str | None
    """The project file that is served in place of a handler."""
    source: Position


@dataclass(frozen=True, slots=True)
class UiApp:
    """An MCP App: a user interface for some of the tools."""

    id: str
    uri: str
    entry: str
    bundle: str
    """The HTML file that is served: the build of a .svelte entry, or the copy of an .html one."""
    display_modes: tuple[str, ...]
    csp: dict[str, tuple[str, ...]]
    """The declared origins, under `connect`, `resource`, `frame` and `base_uri`."""
    permissions: tuple[str, ...]
    domain: str | None
    prefers_border: bool | None
    visibility: tuple[str, ...]
    source: Position


@dataclass(frozen=True, slots=True)
class UiSettings:
    framework: Literal["svelte"] = "svelte"
    bundle: Literal["single-file", "multi-file"] = "single-file"
    legacy_tool_meta: bool = False


@dataclass(frozen=True, slots=True)
class TaskSettings:
    default_ttl_millis: int = 7 * 24 * 3_600_000
    max_ttl_millis: int = 30 * 24 * 3_600_000
    purge_interval_millis: int = 60_000
    max_concurrent_per_requestor: int = 16
    status_notifications: bool = True


@dataclass(frozen=True, slots=True)
class Icon:
    src: str
    mime_type: str | None
    sizes: tuple[str, ...]
    theme: Literal["light", "dark"] | None


@dataclass(frozen=True, slots=True)
class Auth:
    issuer: str
    resource: str
    required_scopes: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Runtime:
    transports: tuple[str, ...]
    lifespan: str | None
    max_request_bytes: int
    ui: UiSettings


@dataclass(frozen=True, slots=True)
class App:
    """The whole project."""

    name: str
    title: str | None
    version: str
    description: str | None
    instructions: str | None
    website_url: str | None
    icons: tuple[Icon, ...]
    package: str
    package_dir: str
    """The package's folder: `harbour`, or `src/harbour`."""
    runtime: Runtime
    auth: Auth | Literal["none"] | None
    tools: tuple[Tool, ...]
    prompts: tuple[Prompt, ...]
    resources: tuple[Resource, ...]
    apps: tuple[UiApp, ...]
    tasks: TaskSettings
    types: tuple[NamedType, ...]
    """Sorted by name."""
    outputs: dict[str, str]
    """The folder of each generator that runs, by its name."""

    @property
    def definitions(self) -> Schema:
        """A root for following the references in named types: `{"$defs": {name: schema}}`."""
        return {"$defs": {named.name: named.schema for named in self.types}}
