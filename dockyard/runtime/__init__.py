"""What generated registration code imports. Loading it loads no SDK and no user code."""

from dockyard.runtime.app import App
from dockyard.runtime.core.bindings import (
    AnyPrompt,
    AnyResource,
    AnyTool,
    NoOutput,
    Prompt,
    Resource,
    Tool,
    ToolWithoutInput,
)
from dockyard.runtime.core.errors import CannotServe
from dockyard.runtime.core.parts import Lifespan, Parts

__all__ = [
    "AnyPrompt",
    "AnyResource",
    "AnyTool",
    "App",
    "CannotServe",
    "Lifespan",
    "NoOutput",
    "Parts",
    "Prompt",
    "Resource",
    "Tool",
    "ToolWithoutInput",
]
