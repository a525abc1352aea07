"""Look names up in Python modules by reading their source. Nothing is imported."""

import ast
import os
import sys
import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import find_spec, resolve_name

from dockyard.base.codes import report
from dockyard.base.diagnostics import Blocked
from dockyard.cache.inputs import Inputs
from dockyard_schema.basics import Position

_BLOCKS = (
    ast.If,
    ast.Try,
    ast.TryStar,
    ast.ExceptHandler,
    ast.With,
    ast.For,
    ast.While,
    ast.Match,
    ast.match_case,
)

Binding = ast.stmt | str
"""The statement that defines a name, or the dotted name that it was imported from."""


@dataclass
class Module:
    name: str
    path: str
    """Relative to the project; absolute for an installed module."""
    source: bytes
    bindings: dict[str, Binding] = field(default_factory=dict)
    star_imports: list[str] = field(default_factory=list)
    top_level: dict[str, ast.stmt] = field(default_factory=dict)
    """The names that are bound whatever happens, outside any `if` or `try`."""

    @property
    def package(self) -> str:
        return self.name if self.path.endswith("/__init__.py") else self.name.rpartition(".")[0]

    @cached_property
    def mentions_yield(self) -> bool:
        return b"yield" in self.source

    def is_in_package(self, dotted_name: str) -> bool:
        """Whether a name is in the same top-level package."""
        return dotted_name.partition(".")[0] == self.name.partition(".")[0]

    def absolute(self, statement: ast.ImportFrom) -> str:
        """The module that a `from` statement imports from."""
        relative = "." * statement.level + (statement.module or "")
        try:
            return resolve_name(relative, self.package)
        except ImportError:
            return relative

    def at(self, node: ast.stmt | ast.expr | ast.arg) -> Position:
        return Position(self.path, node.lineno, node.col_offset + 1)


@dataclass(frozen=True)
class Definition:
    module: Module
    name: str
    node: ast.stmt | None
    """None for a name that cannot be followed any further."""


class Modules:
    """Finds and parses the project's modules, each once."""

    def __init__(self, import_paths: list[str], inputs: Inputs) -> None:
        self._own_folders = import_paths
        self._folders = [*import_paths, *sys.path]
        self._inputs = inputs
        self._modules: dict[str, Module | None] = {}

    def get(self, name: str) -> Module | None:
        """The module of that name, if the project has it. Raises `Blocked` if it is broken."""
        if name not in self._modules:
            self._modules[name] = self._load(name)
        return self._modules[name]

    def editable(self, name: str, package: str, packages: Collection[str]) -> Module | None:
        """A module of the project's that can take new code: an empty one, if it is yet to exist.

        `packages` are the names that must hold other modules.
        """
        if module := self.get(name):
            return None if os.path.isabs(module.path) else module
        stem = self._own_stem(name)
        # A file beside a folder of the same name would hide the folder's modules.
        is_package = name in packages or self._inputs.exists(stem)
        path = f"{stem}/__init__.py" if is_package else f"{stem}.py"
        is_possible = name.startswith(f"{package}.") and not self.file_above(name)
        return Module(name, path, b"") if is_possible else None

    def file_above(self, name: str) -> str | None:
        """The project's file that stands where `name` needs a package, and so hides it."""
        for stem in map(self._own_stem, parents_of(name)):
            if self._inputs.exists(f"{stem}.py") and not self._inputs.exists(f"{stem}/__init__.py"):
                return f"{stem}.py"
        return None

    def define(self, dotted_name: str, seen: frozenset[str] = frozenset()) -> Definition | None:
        """Follow imports to the statement that defines `package.module.name`."""
        module_name, _, name = dotted_name.rpartition(".")
        if dotted_name in seen or not module_name or not (module := self.get(module_name)):
            return None
        seen |= {dotted_name}
        binding = module.bindings.get(name)
        if isinstance(binding, ast.stmt):
            return Definition(module, name, binding)
        if binding is not None:
            source = binding.rpartition(".")[0]
            if module.is_in_package(source) or (source and self.get(source)):
                return self.define(binding, seen)
            return Definition(module, name, None)
        for source in reversed(module.star_imports):
            if found := self.define(f"{source}.{name}", seen):
                return found
        may_be_dynamic = "__getattr__" in module.bindings or not all(
            map(self.get, module.star_imports)
        )
        return Definition(module, name, None) if may_be_dynamic else None

    def exists(self, dotted_name: str) -> bool:
        """Whether importing it can succeed: it is a package, a module, or a name in one."""
        stem = f"{self._folders[0]}/{dotted_name.replace('.', '/')}"
        if self._inputs.exists(stem) or self._inputs.exists(f"{stem}.py"):
            return True
        module_name, _, name = dotted_name.rpartition(".")
        module = self.get(module_name) if module_name else None
        if module is None:
            # It may be a compiled module.
            folder, _, file = stem.removesuffix(f"/{name}").rpartition("/")
            return any(entry.startswith(f"{file}.") for entry in self._inputs.entries(folder))
        return name in module.bindings or self.define(dotted_name) is not None

    def can_import(self, package: str) -> bool:
        """Whether a top-level package or module is in the project, or installed."""
        if package in sys.stdlib_module_names or package in sys.modules:
            return True
        names = (entry for folder in self._own_folders for entry in self._inputs.entries(folder))
        return any(name.partition(".")[0] == package for name in names) or bool(find_spec(package))

    def _own_stem(self, name: str) -> str:
        """Where the project would keep a module, without `.py` or `/__init__.py`."""
        return f"{self._folders[0]}/{name.replace('.', '/')}".removeprefix("./")

    def _load(self, name: str) -> Module | None:
        if self.file_above(name):
            return None
        stem = name.replace(".", "/")
        for folder in self._folders:
            for candidate in (f"{stem}/__init__.py", f"{stem}.py"):
                path = f"{folder}/{candidate}".removeprefix("./")
                if (source := self._inputs.read(path)) is not None:
                    return _parse(Module(name, path, source))
        return None


def parents_of(name: str) -> Iterator[str]:
    """`a.b` and `a`, for `a.b.c`."""
    while name := name.rpartition(".")[0]:
        yield name


def parse_quietly(source: bytes) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(source)


def _parse(module: Module) -> Module:
    try:
        tree = parse_quietly(module.source)
    except (SyntaxError, ValueError, RecursionError) as error:
        line, column = getattr(error, "lineno", 1), getattr(error, "offset", 1)
        where = Position(module.path, max(1, line or 1), max(1, column or 1))
        message = f"this module cannot be parsed: {getattr(error, 'msg', error)}"
        raise Blocked(report("handler/syntax", message, where)) from None
    for statement in tree.body:
        for nested in _statements(statement):
            bound = dict(_bindings(nested, module))
            module.bindings |= bound
            if nested is statement:
                module.top_level |= dict.fromkeys(bound, statement)
    return module


def _statements(statement: ast.AST) -> Iterator[ast.stmt]:
    """The simple statements and the definitions that run in the module's own scope."""
    if isinstance(statement, _BLOCKS):
        for child in ast.iter_child_nodes(statement):
            if isinstance(child, ast.stmt | ast.ExceptHandler | ast.match_case):
                yield from _statements(child)
            else:
                # Its head may bind names too, as `for name in` and `with ... as name` do.
                yield ast.Expr(child, lineno=1, col_offset=0)  # type: ignore[arg-type]
    elif isinstance(statement, ast.stmt):
        yield statement


def _bindings(statement: ast.stmt, module: Module) -> Iterator[tuple[str, Binding]]:
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        yield statement.name, statement
    elif isinstance(statement, ast.Import):
        for alias in statement.names:
            top = alias.name.partition(".")[0]
            yield (alias.asname, alias.name) if alias.asname else (top, top)
    elif isinstance(statement, ast.ImportFrom):
        source = module.absolute(statement)
        for alias in statement.names:
            if alias.name == "*":
                module.star_imports.append(source)
            else:
                yield alias.asname or alias.name, f"{source}.{alias.name}"
    else:
        for node in ast.walk(statement):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                yield node.id, statement
            elif isinstance(node, ast.MatchAs | ast.MatchStar) and node.name:
                yield node.name, statement
