"""The functions of `registry.py`, laid out as a formatter would leave them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from dockyard.plugin import App, Prompt, Resource, Tool, python_name

_LINE_WIDTH = 88
_INDENT = "    "
_NAMES_IN_USE = {"NoOutput", "Prompt", "Resource", "Tool", "ToolWithoutInput", "list", "str"}


class _Imports:
    """One loader's imports. A name that is taken gets an alias made from its module."""

    def __init__(self) -> None:
        self._local_names: dict[str, str] = {}

    def use(self, reference: str) -> str:
        if reference not in self._local_names:
            *qualifiers, local = reference.split(".")
            while local in _NAMES_IN_USE or local in self._local_names.values():
                local = f"{qualifiers.pop() if qualifiers else ''}_{local}"
            self._local_names[reference] = local
        return self._local_names[reference]

    def statements(self) -> list[str]:
        by_module = defaultdict(list)
        for reference, local in sorted(self._local_names.items()):
            module, _, name = reference.rpartition(".")
            by_module[module].append(name if name == local else f"{name} as {local}")
        return [_import(module, names, _INDENT) for module, names in sorted(by_module.items())]


class Loaders:
    def __init__(self, app: App) -> None:
        self.functions: list[str] = []
        self._name_uses: Counter[str] = Counter()
        self._runtime_names = {"App"}
        self.sections = {
            "tools": {tool.name: self._tool(tool) for tool in app.tools},
            "prompts": {prompt.name: self._prompt(prompt) for prompt in app.prompts},
            "resources": {
                resource.name: self._resource(resource, resource.handler)
                for resource in app.resources
                if resource.handler
            },
        }
        if app.runtime.lifespan:
            imports = _Imports()
            value = imports.use(app.runtime.lifespan)
            self._add("_lifespan", "Lifespan", imports, f"{_INDENT}return {value}")

    def runtime_import(self) -> str:
        return _import("dockyard.runtime", sorted(self._runtime_names), "")

    def _tool(self, tool: Tool) -> str:
        imports = _Imports()
        given = imports.use(tool.input.ref) if tool.input else None
        returned = imports.use(tool.output.ref) if tool.output else None
        arguments = [f"handler={imports.use(tool.handler)}"]
        arguments += [f"input={given}"] * bool(given)
        arguments.append(f"output={returned}")
        if tool.before_task:
            arguments.append(f"before_task={imports.use(tool.before_task)}")
        if not returned:
            self._runtime_names.add("NoOutput")
        types = [*filter(None, [given]), returned or "NoOutput"]
        body = self._construct("Tool" if given else "ToolWithoutInput", types, arguments)
        return self._add(f"_tool_{tool.name}", "AnyTool", imports, body)

    def _prompt(self, prompt: Prompt) -> str:
        types = ["str" if argument.required else "str | None" for argument in prompt.arguments]
        completers = [(argument.name, argument.complete) for argument in prompt.arguments]
        return self._with_text_arguments("Prompt", prompt.name, prompt.handler, types, completers)

    def _resource(self, resource: Resource, handler: str) -> str:
        types = [
            "list[str]" if variable.repeated else "str" if variable.required else "str | None"
            for variable in resource.variables
        ]
        completers = [(variable.name, variable.complete) for variable in resource.variables]
        return self._with_text_arguments("Resource", resource.name, handler, types, completers)

    def _with_text_arguments(
        self,
        kind: str,
        name: str,
        handler: str,
        types: list[str],
        completers: Iterable[tuple[str, str | None]],
    ) -> str:
        imports = _Imports()
        arguments = [f"handler={imports.use(handler)}"]
        if pairs := [f'"{key}": {imports.use(value)}' for key, value in completers if value]:
            arguments.append(_exploded("complete={", pairs, "}", _INDENT * 2).lstrip())
        body = self._construct(kind, types or ["()"], arguments)
        return self._add(f"_{kind.lower()}_{name}", f"Any{kind}", imports, body)

    def _construct(self, cls: str, types: Sequence[str], arguments: Sequence[str]) -> str:
        self._runtime_names.add(cls)
        head = f"return {cls}[{', '.join(types)}]("
        if len(_INDENT + head) > _LINE_WIDTH:
            head = _exploded(f"return {cls}[", types, "](", _INDENT).lstrip()
        return _exploded(head, arguments, ")", _INDENT)

    def _add(self, name: str, returns: str, imports: _Imports, body: str) -> str:
        # The name shares a line with the manifest's name for it, which may be long.
        function = python_name(name).lower()[: max(12, _LINE_WIDTH - 10 - len(name))]
        self._name_uses[function] += 1
        if (uses := self._name_uses[function]) > 1:
            function = f"_{uses}{function}"
        self._runtime_names.add(returns)
        signature = f"def {function}() -> {returns}:"
        self.functions.append("\n".join([signature, *imports.statements(), "", body]))
        return function


def _import(module: str, names: Sequence[str], indent: str) -> str:
    line = f"{indent}from {module} import {', '.join(names)}"
    if len(line) <= _LINE_WIDTH:
        return line
    return _exploded(f"from {module} import (", names, ")", indent)


def _exploded(opening: str, items: Sequence[str], closing: str, indent: str) -> str:
    lines = "".join(f"{indent}{_INDENT}{item},\n" for item in items)
    return f"{indent}{opening}\n{lines}{indent}{closing}"
