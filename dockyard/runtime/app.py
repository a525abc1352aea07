"""The object that generated code builds, and that a project serves."""

import logging
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from dockyard.runtime.core.bindings import AnyPrompt, AnyResource, AnyTool, Lifespan
from dockyard.runtime.core.caller import Principal
from dockyard.runtime.core.changes import Changes
from dockyard.runtime.core.descriptor import Descriptor, check_format, read_descriptor
from dockyard.runtime.core.errors import CannotServe
from dockyard.runtime.core.logbook import Logbook
from dockyard.runtime.core.settings import Settings
from dockyard.runtime.process import log_to_stderr, take_stdio

if TYPE_CHECKING:
    from dockyard.runtime.http.asgi import HttpApp

logger = logging.getLogger("dockyard")


class App:
    """A descriptor, and a loader for each handler. A loader runs when its handler is first used."""

    def __init__(
        self,
        descriptor: Path,
        *,
        format_version: int,
        tools: Mapping[str, Callable[[], AnyTool]] | None = None,
        prompts: Mapping[str, Callable[[], AnyPrompt]] | None = None,
        resources: Mapping[str, Callable[[], AnyResource]] | None = None,
        lifespan: Callable[[], Lifespan] | None = None,
    ) -> None:
        self.tools = tools or {}
        self.prompts = prompts or {}
        self.resources = resources or {}
        self.lifespan = lifespan
        self.logbook = Logbook()
        self.changes = Changes()
        self._descriptor_path = descriptor
        self._format_version = format_version

    @cached_property
    def descriptor(self) -> Descriptor:
        check_format(self._format_version)
        return read_descriptor(self._descriptor_path)

    def run(
        self,
        *,
        transport: str | None = None,
        address: str | None = None,
        workers: int | None = None,
        logbook_on_mcp_port: bool = False,
        stand_in: Principal | None = None,
    ) -> None:
        """Serve until told to stop. What is not given here is read from the environment.

        A server that cannot start says why on stderr, and exits with status 2.
        With the one argument `worker` on the command line, this is `work`.
        """
        if sys.argv[1:] == ["worker"]:
            return self.work()
        with _exiting_if_it_cannot_serve():
            given = {"TRANSPORT": transport, "HTTP_ADDR": address, "WORKERS": workers}
            settings = replace(
                Settings.read(given), logbook_on_mcp_port=logbook_on_mcp_port, stand_in=stand_in
            )
            if settings.transport == "stdio":
                take_stdio()
            settings.check_against(self.descriptor)
            from dockyard.runtime.serving import serve

            serve(self, settings)

    def work(self, *, concurrency: int | None = None) -> None:
        """Run tasks from the store until told to stop, and serve no client."""
        with _exiting_if_it_cannot_serve():
            settings = Settings.read({"TRANSPORT": "stdio", "TASK_CONCURRENCY": concurrency})
            from dockyard.runtime.serving import work

            work(self, replace(settings, transport="worker"))

    def asgi(self) -> "HttpApp":
        """The server as an ASGI app, to run under any ASGI server or to mount in another app."""
        from dockyard.runtime.http.asgi import HttpApp

        settings = Settings.read({"TRANSPORT": "http", "WORKERS": 1})
        settings.check_against(self.descriptor)
        return HttpApp(self, settings)


@contextmanager
def _exiting_if_it_cannot_serve() -> Iterator[None]:
    log_to_stderr()
    try:
        yield
    except CannotServe as reason:
        logger.error("%s", reason)
        raise SystemExit(2) from None
