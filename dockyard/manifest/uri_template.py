"""The variables of an RFC 6570 template, in the subset that a server can match a URI against."""

import re
from typing import NamedTuple

_EXPRESSION = re.compile(r"\{([+#./;?&]?)([^{}]*)\}")
_VARIABLE = re.compile(r"(\w+(?:\.\w+)*)(\*?)", re.ASCII)
_QUERY = ("?", "&")
_PATH_LIKE = (".", "/", ";")


class Variable(NamedTuple):
    name: str
    operator: str
    exploded: bool

    @property
    def in_query(self) -> bool:
        return self.operator in _QUERY


def template_variables(uri: str) -> list[Variable]:
    """The variables of a URI template, in order.

    Raises `ValueError`, with the reason, for a template that cannot be matched.
    """
    if re.search(r"[{}]", _EXPRESSION.sub("", uri)):
        raise ValueError("its braces do not pair up")
    variables = [
        _variable(written, operator)
        for operator, body in _EXPRESSION.findall(uri)
        for written in body.split(",")
    ]
    if len({variable.name for variable in variables}) < len(variables):
        raise ValueError("a variable is used twice")
    if sum(variable.exploded or variable.operator in ("+", "#") for variable in variables) > 1:
        raise ValueError("only one variable may span several segments")
    if re.search(r"\}\{[+\w]|\*\}\{[^?&]|\}\{[./;][^}]*\*", uri):
        raise ValueError("two variables have nothing between them")
    if uri.count("{?") > 1:
        raise ValueError("it has two queries; write `{?a,b}`")
    return variables


def _variable(written: str, operator: str) -> Variable:
    if not (match := _VARIABLE.fullmatch(written)):
        raise ValueError(f"`{written}` is not a variable name")
    if match[2] and operator not in _PATH_LIKE:
        raise ValueError(f"`{written}` can be exploded only after `/`, `.` or `;`")
    return Variable(match[1], operator, bool(match[2]))
