"""Test a project through the real protocol, in its own process and without a port."""

from typing import TYPE_CHECKING

__all__ = ["CANCEL", "DECLINE", "Client", "ProtocolError", "Question", "Reply", "Task"]

if TYPE_CHECKING:
    from dockyard.testing.answers import CANCEL, DECLINE, Question
    from dockyard.testing.client import Client
    from dockyard.testing.replies import ProtocolError, Reply
    from dockyard.testing.tasks import Task
else:

    def __getattr__(name):
        """Import on first use, since every pytest run loads this package for its plugin."""
        if name not in __all__:
            raise AttributeError(f"module 'dockyard.testing' has no attribute {name!r}")
        from dockyard.testing import answers, client, replies

        return next(
            getattr(home, name) for home in (answers, client, replies) if hasattr(home, name)
        )
