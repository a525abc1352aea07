"""Call a generator that is a Python function, with its options in the type that it declares."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, get_args, get_type_hints

from dockyard.emit.protocol import Generator, Request, Response
from dockyard_schema.basics import Position
from dockyard_schema.problems import closest, format_path

OptionFault = tuple[list[str | int], str]
"""A path inside the options, and what is wrong there."""


class BadOptions(Exception):
    """The manifest's `options` do not fit the generator's type for them."""

    def __init__(self, faults: list[OptionFault]) -> None:
        self.faults = faults


class NoSuchFunction(Exception):
    """A generator's `module` names no function."""

    def __init__(self, reason: str, hint: str) -> None:
        self.reason, self.hint = reason, hint


class GeneratorFailure(Exception):
    """A generator gave no usable response. The message follows the generator's name."""

    def __init__(self, what: str, stderr: str = "", where: Position | None = None) -> None:
        super().__init__(what)
        self.stderr = stderr
        self.where = where


def invoke(generator: Generator, request: Request[dict[str, Any]]) -> Response:
    """Call a generator, with its options converted to the type in its annotation."""
    hints = [hint for name, hint in get_type_hints(generator).items() if name != "return"]
    declared = get_args(hints[0]) if hints else ()
    if not declared:
        return generator(request)
    return generator(replace(request, options=_typed(request.options, declared[0])))


def _typed(options: dict[str, Any], options_type: Any) -> Any:
    if not options:
        # The usual case, which needs no pydantic.
        with suppress(TypeError, ValueError):
            return options_type()

    # Slow to load.
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(options_type).validate_python(options, extra="forbid")
    except ValidationError as error:
        known = getattr(options_type, "__annotations__", {})
        raise BadOptions([_describe(fault, known) for fault in error.errors()]) from None


def _describe(fault: Any, known: dict[str, Any]) -> OptionFault:
    path, name = list(fault["loc"]), format_path(fault["loc"])
    if fault["type"] == "missing":
        return path, f"the option `{name}` is required"
    if fault["type"] not in ("extra_forbidden", "unexpected_keyword_argument"):
        return path, f"the option `{name}` is invalid: {fault['msg']}"
    meant = closest(name, known)
    return path, f"there is no option `{name}`" + (f"; did you mean `{meant}`?" if meant else "")
