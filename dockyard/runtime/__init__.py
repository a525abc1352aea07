"""What generated registration code imports. Loading it loads no SDK, pydantic or user code."""

from dockyard.runtime.app import App
from dockyard.runtime.core.bindings import (
    AnyPrompt,
    AnyResource,
    AnyTool,
    Lifespan,
    NoOutput,
    Prompt,
    Resource,
    Tool,
    ToolWithoutInput,
)
from dockyard.runtime.core.errors import CannotServe

__all__ = [
    "AnyPrompt",
    "AnyResource",
    "AnyTool",
    "App",
    "CannotServe",
    "Lifespan",
    "NoOutput",
    "Prompt",
    "Resource",
    "Tool",
    "ToolWithoutInput",
]
