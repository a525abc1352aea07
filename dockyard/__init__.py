"""The API that handlers are written against.

Every `dockyard` command imports this module, so its names are loaded only when first used.
"""

from typing import TYPE_CHECKING

__version__ = "0.1.0"

__all__ = [
    "Audio",
    "Context",
    "Declined",
    "EmbeddedResource",
    "Image",
    "Message",
    "NotFound",
    "PermissionDenied",
    "Principal",
    "ResourceLink",
    "Result",
    "Root",
    "Sample",
    "Store",
    "Text",
    "ToolError",
    "Transaction",
    "Unsupported",
]

if TYPE_CHECKING:
    from dockyard.runtime.core.caller import Principal
    from dockyard.runtime.core.content import (
        Audio,
        EmbeddedResource,
        Image,
        Message,
        ResourceLink,
        Result,
        Text,
    )
    from dockyard.runtime.core.context import Context
    from dockyard.runtime.core.errors import (
        Declined,
        NotFound,
        PermissionDenied,
        ToolError,
        Unsupported,
    )
    from dockyard.runtime.core.questions import Root, Sample
    from dockyard.runtime.core.store import Store, Transaction
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'dockyard' has no attribute {name!r}")
        from dockyard.runtime.core import caller, content, context, errors, questions, store

        homes = (caller, content, context, errors, questions, store)
        return next(getattr(home, name) for home in homes if hasattr(home, name))
