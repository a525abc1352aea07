"""The public API for generator authors.

A generator is a function from a `Request` to a `Response`. It never touches the disk.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from dockyard import __version__
from dockyard.base.diagnostics import Blocked, Diagnostic
from dockyard.base.templates import HEADER, render_template
from dockyard.cache.memo import remembered
from dockyard.manifest.names import python_name
from dockyard_schema.basics import json_text
from dockyard_schema.ir import (
    App,
    Contract,
    NamedType,
    Position,
    Prompt,
    Resource,
    Schema,
    Tool,
    UiApp,
)
from dockyard_schema.problems import format_path, options_of, types_of
from dockyard_schema.validation import Checker
from dockyard_schema.walk import alternatives, dereference, referenced_name, union_arms, walk

__all__ = [
    "HEADER",
    "App",
    "Blocked",
    "Checker",
    "Contract",
    "Diagnostic",
    "File",
    "Generator",
    "NamedType",
    "NoOptions",
    "Position",
    "Prompt",
    "Request",
    "Resource",
    "Response",
    "Schema",
    "Tool",
    "UiApp",
    "alternatives",
    "dereference",
    "format_path",
    "json_text",
    "options_of",
    "python_name",
    "referenced_name",
    "remembered",
    "render_template",
    "run_generator",
    "types_of",
    "union_arms",
    "walk",
]

OptionsT_co = TypeVar("OptionsT_co", covariant=True)


@dataclass(frozen=True)
class NoOptions:
    """The options of a generator that takes none."""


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


@dataclass(frozen=True)
class File:
    path: str
    """POSIX, relative to the generator's folder, and inside it."""
    content: str


@dataclass(frozen=True)
class Response:
    """What a generator returns. A user's mistake is a diagnostic, not an exception."""

    files: Sequence[File] = ()
    diagnostics: Sequence[Diagnostic] = ()
    protocol: Literal[1] = 1


Generator = Callable[[Request[Any]], Response]


def run_generator(
    generator: Generator, project: str | PathLike[str], options: Mapping[str, Any] | None = None
) -> Response:
    """For tests: run `generator` on the project in a folder, in this process, writing nothing.

    Bad options and unsafe paths come back as diagnostics, as `dockyard generate` would report
    them. A project that does not resolve raises `Blocked`.
    """
    from dockyard.emit.trial import trial_run

    return trial_run(generator, Path(project), dict(options or {}))
