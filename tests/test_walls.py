"""The wall that import-linter cannot see: the toolchain neither prints nor exits."""

import ast

from tests.support.programs import REPOSITORY

# A served project is a process of its own, and so is a child.
MAY_EXIT = ("dockyard/cli/", "dockyard/resolve/child/", "dockyard/runtime/")
FORBIDDEN = {"print", "exit", "sys.exit", "os._exit", "SystemExit", "sys.stdout.write"}


def test_only_the_cli_prints_or_exits():
    sources = [
        path
        for folder in ("dockyard", "generators", "schema")
        for path in (REPOSITORY / folder).rglob("*.py")
        if not path.relative_to(REPOSITORY).as_posix().startswith(MAY_EXIT)
    ]
    assert len(sources) > 50
    offences = [
        f"{path}:{node.lineno}"
        for path in sources
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call) and ast.unparse(node.func) in FORBIDDEN
    ]
    assert offences == []
