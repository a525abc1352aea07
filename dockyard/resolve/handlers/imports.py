"""Insert an import where an import sorter would put it, so that a clean module stays clean."""

import sys
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

import libcst as cst
from libcst.helpers import get_absolute_module_from_package_for_import, get_full_name_for_node

from dockyard.resolve.handlers.modules import Module

_LINE_WIDTH = 88


@dataclass(frozen=True, order=True)
class _Rank:
    section: int
    is_from: bool
    source: str


def add_import(
    tree: cst.Module, module: Module, source: str, names: list[tuple[str, str]]
) -> cst.Module:
    """Insert a `from` import, or extend an existing one.

    `names` are what to import from `source`, each with what to call it.
    """
    aliases = [
        cst.ImportAlias(cst.Name(name), None if name == local else cst.AsName(cst.Name(local)))
        for name, local in names
    ]
    body = list(tree.body)
    start = int(tree.get_docstring() is not None)
    leading = list(takewhile(bool, (_import_in(line) for line in body[start:])))
    ranks = [_rank(statement, module) for statement in leading if statement]
    rank = _Rank(_section(source, module), True, source)
    for offset, statement in enumerate(leading):
        if ranks[offset] == rank and isinstance(statement and statement.names, Sequence):
            extended = _with_names(cst.ensure_type(statement, cst.ImportFrom), aliases, tree)
            body[start + offset] = body[start + offset].with_changes(body=[extended])
            return tree.with_changes(body=body)

    fresh = cst.ensure_type(
        _import_in(cst.parse_statement(f"from {source} import _")), cst.ImportFrom
    )
    line = cst.SimpleStatementLine(
        [_with_names(fresh.with_changes(names=aliases[:1]), aliases[1:], tree)]
    )
    offset = max((n + 1 for n, other in enumerate(ranks) if other <= rank), default=0)
    index = start + offset
    joins_previous = offset > 0 and ranks[offset - 1].section == rank.section
    joins_next = offset < len(ranks) and ranks[offset].section == rank.section
    if index and not joins_previous:
        line = line.with_changes(leading_lines=[cst.EmptyLine()])
    if index < len(body):
        gap = list(body[index].leading_lines)
        if not joins_next:
            wanted = 2 if isinstance(body[index], cst.FunctionDef | cst.ClassDef) else 1
            gap = [cst.EmptyLine()] * (wanted - len(gap)) + gap
        elif line.leading_lines and gap and not gap[0].comment:
            # It now opens the section, so the blank line before that is its own.
            line = line.with_changes(leading_lines=[gap.pop(0)])
        body[index] = body[index].with_changes(leading_lines=gap)
    return tree.with_changes(body=[*body[:index], line, *body[index:]])


def _import_in(line: cst.CSTNode) -> cst.Import | cst.ImportFrom | None:
    if isinstance(line, cst.SimpleStatementLine) and len(line.body) == 1:
        statement = line.body[0]
        return statement if isinstance(statement, cst.Import | cst.ImportFrom) else None
    return None


def _rank(statement: cst.Import | cst.ImportFrom, module: Module) -> _Rank:
    if isinstance(statement, cst.Import):
        source = get_full_name_for_node(statement.names[0].name) or ""
        return _Rank(_section(source, module), False, source)
    source = get_absolute_module_from_package_for_import(module.package, statement) or ""
    return _Rank(_section(source, module), True, source)


def _section(source: str, module: Module) -> int:
    top = source.partition(".")[0]
    if top == module.name.partition(".")[0]:
        return 3
    return 0 if top == "__future__" else 1 if top in sys.stdlib_module_names else 2


def _with_names(
    statement: cst.ImportFrom, added: list[cst.ImportAlias], tree: cst.Module
) -> cst.ImportFrom:
    names = list(statement.names) if isinstance(statement.names, Sequence) else []
    is_exploded = "\n" in tree.code_for_node(statement) and statement.lpar and statement.rpar
    for alias in added:
        if is_exploded:
            names = _insert_line(statement, names, alias)
        else:
            names.insert(_place_of(alias, names), alias)
    statement = statement.with_changes(names=names)
    if is_exploded or statement.lpar or len(tree.code_for_node(statement)) <= _LINE_WIDTH:
        return statement
    commas = [cst.Comma(whitespace_after=_line_break(tree.default_indent))] * (len(names) - 1)
    commas.append(cst.Comma(whitespace_after=_line_break("")))
    return statement.with_changes(
        lpar=cst.LeftParen(_line_break(tree.default_indent)),
        names=[name.with_changes(comma=comma) for name, comma in zip(names, commas, strict=True)],
        rpar=cst.RightParen(),
    )


def _insert_line(
    statement: cst.ImportFrom, names: list[cst.ImportAlias], alias: cst.ImportAlias
) -> list[cst.ImportAlias]:
    """Add a name to a list in parentheses. A comment stays with the name that it follows."""
    opening = cst.ensure_type(statement.lpar, cst.LeftParen).whitespace_after
    indent = opening.last_line.value if isinstance(opening, cst.ParenthesizedWhitespace) else ""
    place = _place_of(alias, names)
    comma = names[-1].comma
    ending = comma.whitespace_after if isinstance(comma, cst.Comma) else None
    if place == len(names) and isinstance(ending, cst.ParenthesizedWhitespace):
        widened = ending.with_changes(last_line=cst.SimpleWhitespace(indent))
        last = names[-1].with_changes(comma=cst.Comma(whitespace_after=widened))
        closing = cst.Comma(whitespace_after=_line_break(ending.last_line.value))
        return [*names[:-1], last, alias.with_changes(comma=closing)]
    place = min(place, len(names) - 1)
    alias = alias.with_changes(comma=cst.Comma(whitespace_after=_line_break(indent)))
    return [*names[:place], alias, *names[place:]]


def _place_of(alias: cst.ImportAlias, names: list[cst.ImportAlias]) -> int:
    return bisect_right(names, _order(alias), key=_order)


def _order(imported: cst.ImportAlias) -> tuple[bool, bool, str]:
    """The sort key of an imported name: constants, then classes, then the rest."""
    name = imported.evaluated_name
    return not (len(name) > 1 and name.isupper()), not name[0].isupper(), name.lower()


def _line_break(indent: str) -> cst.ParenthesizedWhitespace:
    return cst.ParenthesizedWhitespace(indent=True, last_line=cst.SimpleWhitespace(indent))
