"""Projects of other shapes than the main workload: each one's contract modules, and its tools."""

from tests.benchmarks.toolchain import workload

_HEADER = (
    "from __future__ import annotations\n"
    "from typing import Annotated, Literal\n"
    "from pydantic import BaseModel, Field\n"
)


def spread(tools, per_module):
    modules = workload.modules(tools, per_module)
    contracts = [
        [f"{module}.{name}" for name in workload.models_of(tool)]
        for module, numbers in modules.items()
        for tool in numbers
    ]
    return workload.contract_files(tools, per_module), contracts


def deep(tools, depth):
    """Each tool takes a chain of nested models of its own."""
    models = [
        f"class Link{tool}Level{level}(BaseModel):\n    size: int\n    note: str | None = None\n"
        + (f"    inner: Link{tool}Level{level - 1}\n" if level else "")
        for tool in range(tools)
        for level in range(depth)
    ]
    return _one_module(models), [[f"part0.Link{n}Level{depth - 1}"] * 2 for n in range(tools)]


def recursive(tools, kinds):
    """Each tool takes a tree whose nodes are a tagged union."""
    models = [
        f'class Node{n}(BaseModel):\n    kind: Literal["n{n}"]\n    children: list[Node]\n'
        for n in range(kinds)
    ]
    union = " | ".join(f"Node{n}" for n in range(kinds))
    models.append(f'Node = Annotated[{union}, Field(discriminator="kind")]\n')
    models += (f"class Tree{n}(BaseModel):\n    root_{n}: Node\n" for n in range(tools))
    return _one_module(models), [[f"part0.Tree{n}"] * 2 for n in range(tools)]


def _one_module(models):
    files = {"bench/__init__.py": "", "bench/contracts/__init__.py": ""}
    return files | {"bench/contracts/part0.py": "\n".join([_HEADER, *models])}


SHAPES = {
    "1,000 tools in one module": lambda: spread(1000, 1000),
    "1,000 tools, a module each": lambda: spread(1000, 1),
    "50 tools, each 20 models deep": lambda: deep(50, 20),
    "100 tools on a recursive union of 12": lambda: recursive(100, 12),
}


def as_project(files, contracts):
    tools = "".join(
        f"  - {{name: tool_{n}, description: Looks up., handler: bench.handlers.handle,"
        f" input: bench.contracts.{given}, output: bench.contracts.{returned}}}\n"
        for n, (given, returned) in enumerate(contracts)
    )
    return files | {
        "dockyard.app.yaml": f"name: bench\nversion: 1.0.0\ntools:\n{tools}",
        "bench/handlers.py": "def handle(request):\n    return request\n",
    }
