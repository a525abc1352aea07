"""What a generator is given and what it returns. `dockyard.plugin` exports all of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from dockyard import __version__
from dockyard.base.diagnostics import Diagnostic
from dockyard_schema.ir import App, NamedType, Tool

OptionsT_co = TypeVar("OptionsT_co", covariant=True)


@dataclass(frozen=True)
class NoOptions:
    """The options of a generator that takes none."""


@dataclass(frozen=True)
class ToGenerate:
    """What an incremental generator is asked for. Whatever else it returns is ignored."""

    app: bool
    """Whether the response's own `files` and `diagnostics` are wanted."""
    tools: tuple[str, ...]
    """The names that are wanted in `by_tool`."""
    types: tuple[str, ...]
    """The names that are wanted in `by_type`."""


@dataclass(frozen=True, kw_only=True)
class Request(Generic[OptionsT_co]):
    """What a generator is given. Readers ignore fields that they do not know."""

    protocol: Literal[1] = 1
    dockyard_version: str = __version__
    options: OptionsT_co
    """The manifest's `options`. Annotate the parameter as `Request[YourOptions]` to type them."""
    out: str
    """The folder that the files go to, relative to the project."""
    app: App
    """The whole project, unless `to_generate` is set. Then it has the wanted tools and types, and
    the types that those reach. If `to_generate.app` is true it also has the prompts, the
    resources, the Apps and every other tool, whose contracts have empty schemas."""
    to_generate: ToGenerate | None = None
    """Null when everything is wanted, as it always is until a response says `incremental`."""

    @property
    def wants_app(self) -> bool:
        """Whether the response's own `files` and `diagnostics` are wanted."""
        return self.to_generate is None or self.to_generate.app

    @property
    def tools(self) -> Sequence[Tool]:
        """The tools that are wanted in `by_tool`."""
        if self.to_generate is None:
            return self.app.tools
        return [self.app.tools_by_name[name] for name in self.to_generate.tools]

    @property
    def types(self) -> Sequence[NamedType]:
        """The types that are wanted in `by_type`."""
        if self.to_generate is None:
            return self.app.types
        return [self.app.types_by_name[name] for name in self.to_generate.types]


@dataclass(frozen=True)
class File:
    path: str
    """POSIX, relative to the generator's folder, and inside it."""
    content: str
    section: int | None = None
    """Set it to give a file in pieces. They are joined by section, and within a section in the
    order of the response's own, the types' and the tools'."""


@dataclass(frozen=True)
class Output:
    """What a generator makes of one tool or one type."""

    files: Sequence[File] = ()
    diagnostics: Sequence[Diagnostic] = ()


@dataclass(frozen=True)
class Response:
    """What a generator returns. A user's mistake is a diagnostic, not an exception."""

    files: Sequence[File] = ()
    diagnostics: Sequence[Diagnostic] = ()
    protocol: Literal[1] = 1
    by_tool: Mapping[str, Output] | None = None
    """What it makes of each tool, by the tool's name."""
    by_type: Mapping[str, Output] | None = None
    """What it makes of each named type, by the type's name."""
    incremental: bool = False
    """A promise that lets Dockyard ask only for what changed. The output for a tool or a type
    depends on that one, the types that it reaches and the app's own fields. `files` and
    `diagnostics` depend on no schema and no named type."""
    reads: Sequence[str] = ()
    """For an incremental command: the files, beyond those that its `command` names, on which its
    output depends. Relative to the project, or absolute."""


Generator = Callable[[Request[Any]], Response]
