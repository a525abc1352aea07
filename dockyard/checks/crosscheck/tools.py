"""Compare each entry of the exported `Tools` type with that tool's schemas."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from dockyard.base.diagnostics import Diagnostic, in_order
from dockyard.checks.crosscheck.differences import Difference, differences
from dockyard.checks.crosscheck.equivalence import Graph
from dockyard.checks.crosscheck.schemas import read_schema
from dockyard.checks.crosscheck.shapes import REST, UNDEFINED, Shape, Slot, Slots, Unreadable
from dockyard.checks.crosscheck.syntax import Source
from dockyard.checks.crosscheck.typescript import Declarations
from dockyard_schema.basics import Schema

_T = TypeVar("_T")

_MISMATCH = "drift/typescript-mismatch"
_UNREADABLE = "drift/typescript-unreadable"
_HINT = "Run `dockyard generate`. If that does not mend it, the `typescript` generator is at fault."


@dataclass(frozen=True, slots=True)
class ToolSchemas:
    """A tool's published schemas, as read from disk."""

    input: Schema
    output: Schema | None


def cross_check(
    typescript: bytes, typescript_path: str, tools: Mapping[str, ToolSchemas]
) -> list[Diagnostic]:
    """Every way in which `Tools` in `typescript` disagrees with `tools`, at any depth."""
    check = _CrossCheck(Source(typescript), typescript_path)
    check.run(tools)
    return in_order(check.found)


class _CrossCheck:
    def __init__(self, source: Source, path: str) -> None:
        self.found: list[Diagnostic] = []
        self._source = source
        self._path = path
        self._graph = Graph()
        self._inlined: dict[str, Shape] = {}
        self._shapes: dict[int, Shape] = {}
        self._sides: list[tuple[str, str, Slot, Shape]] = []

    def run(self, tools: Mapping[str, ToolSchemas]) -> None:
        entries = self._from_typescript(self._read_entries)
        if entries is None:
            return
        declared, offset = entries
        for name, entry in declared.items():
            if name not in tools:
                subject = "any name as a tool" if name == REST else f"the tool `{name}`"
                self._report(_MISMATCH, f"`Tools` has {subject}, which has no schema", entry.offset)
        for name, schemas in tools.items():
            if name in declared:
                self._read_tool(name, declared[name], schemas)
            else:
                self._report(_MISMATCH, f"the tool `{name}` is missing from `Tools`", offset)
        self._compare()

    def _read_entries(self) -> tuple[Slots, int | None]:
        tools = Declarations(self._source).exported_object("Tools")
        return tools.slots, tools.offset

    def _read_tool(self, name: str, entry: Slot, schemas: ToolSchemas) -> None:
        is_object = not entry.optional and not entry.shape.atoms and len(entry.shape.arms) == 1
        sides = self._from_typescript(lambda: entry.shape.arms[0].slots) if is_object else {}
        if sides is None:
            return
        for side, schema in (("input", schemas.input), ("output", schemas.output)):
            if side not in sides or sides[side].optional:
                message = f"tool `{name}`: its entry in `Tools` must always have an `{side}`"
                self._report(_MISMATCH, message, entry.offset)
            elif self._from_typescript(partial(self._reach, sides[side].shape)):
                try:
                    is_absent = side == "output" and schema is None
                    wanted = UNDEFINED if is_absent else self._shape_of(schema)
                except (Unreadable, RecursionError) as error:
                    message = f"tool `{name}`: its {side} schema is malformed: {_reason(error)}"
                    self._report(_MISMATCH, message, sides[side].offset)
                else:
                    self._sides.append((name, side, sides[side], wanted))

    def _shape_of(self, schema: Schema | None) -> Shape:
        """The shape of a schema, read once for all the tools that share it."""
        if id(schema) not in self._shapes:
            self._shapes[id(schema)] = self._reach(read_schema(schema, self._inlined))
        return self._shapes[id(schema)]

    def _reach(self, shape: Shape) -> Shape:
        self._graph.add(shape)
        return shape

    def _from_typescript(self, read: Callable[[], _T]) -> _T | None:
        try:
            return read()
        except (Unreadable, RecursionError) as error:
            offset = error.offset if isinstance(error, Unreadable) else None
            self._report(_UNREADABLE, f"cannot read the TypeScript: {_reason(error)}", offset)
            return None

    def _compare(self) -> None:
        groups = self._graph.groups()
        # One fault in a shared type is one finding, however many tools reach it.
        reached_by: dict[tuple[object, ...], dict[str, Difference]] = {}
        for name, side, written, wanted in self._sides:
            for found in differences(written, wanted, side, groups):
                fault = found.path.rpartition(".")[2], *found[1:]
                reached_by.setdefault(fault, {}).setdefault(name, found)
        for tools in reached_by.values():
            name, found = next(iter(tools.items()))
            others = f" (and {len(tools) - 1} more)" if len(tools) > 1 else ""
            sides = f"{found.in_typescript} in TypeScript but {found.in_schema} in the schema"
            self._report(
                _MISMATCH, f"tool `{name}`{others}: `{found.path}` is {sides}", found.offset
            )

    def _report(self, code: str, message: str, offset: int | None) -> None:
        line, column = self._source.position(offset or 0)
        # A name may hold half of a surrogate pair, which no terminal can be sent.
        printable = message.encode(errors="backslashreplace").decode()
        self.found.append(
            Diagnostic(
                code=code, message=printable, path=self._path, line=line, column=column, hint=_HINT
            )
        )


def _reason(error: Exception) -> str:
    return "its types nest too deeply" if isinstance(error, RecursionError) else str(error)
