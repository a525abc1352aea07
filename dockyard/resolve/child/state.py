"""Notice when one module changes another's data, such as by adding to a registry."""

from collections.abc import Iterator
from operator import is_not
from types import ModuleType

State = dict[str, list[object]]
"""For each name, its value and then the value's members."""


def state_of(module: ModuleType) -> State:
    return {name: [value, *_members(value)] for name, value in _variables(module)}


def has_changed(module: ModuleType, before: State) -> bool:
    now = state_of(module)
    return any(
        len(held) != len(now.get(name, ())) or any(map(is_not, held, now[name]))
        for name, held in before.items()
    )


def _variables(module: ModuleType) -> Iterator[tuple[str, object]]:
    """The module's globals, and the collections that its own classes and objects hold."""
    for name, value in list(vars(module).items()):
        if name.startswith("__") or issubclass(type(value), ModuleType):
            continue
        yield name, value
        owner = value if issubclass(type(value), type) else type(value)
        if vars(owner).get("__module__") == module.__name__:
            for attribute, held in list(getattr(value, "__dict__", {}).items()):
                if type(held) in (list, set, dict) and not attribute.startswith(("__", "_value2")):
                    yield f"{name}.{attribute}", held


def _members(value: object) -> list[object]:
    if issubclass(kind := type(value), dict):
        return [*dict.keys(value), *dict.values(value)]  # type: ignore[arg-type]
    return list(value) if issubclass(kind, list | set) else []  # type: ignore[call-overload]
