"""Mirror each call as one OpenTelemetry span, named by MCP's semantic conventions.

The SDK's own spans are switched off, since they would double these and they record exception text.
"""

import logging
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import entry_points
from typing import Any

from opentelemetry import context, trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from dockyard import __version__
from dockyard.runtime.core.caller import Caller
from dockyard.runtime.core.content import Json, present
from dockyard.runtime.core.descriptor import Descriptor
from dockyard.runtime.core.parts import Part
from dockyard.runtime.wire.server import Server

logger = logging.getLogger("dockyard")

_CONVENTIONS = {
    "tool.call": ("tools/call", "gen_ai.tool.name"),
    "prompt.get": ("prompts/get", "gen_ai.prompt.name"),
    "resource.read": ("resources/read", "mcp.resource.uri"),
    "app.load": ("resources/read", "mcp.resource.uri"),
}
_NETWORK_TRANSPORTS = {"stdio": "pipe", "http": "tcp"}
_tracer = trace.get_tracer("dockyard", __version__)


class OpenTelemetry(Part):
    def __init__(self, server: Server) -> None:
        self._descriptor, recorder = server.service.descriptor, server.service.recorder
        recorder.start_mirror = partial(_start_span, recorder.transport)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Export as the `OTEL_*` variables say, unless the project has set up a provider itself."""
        names = _exporter_names()
        provider = _new_provider(self._descriptor, names) if names and not _has_provider() else None
        try:
            yield
        finally:
            if provider:
                provider.force_flush(timeout_millis=5000)


class OtelSpan:
    """It is the current span until it ends, so spans that a handler starts are its children."""

    def __init__(self, span: trace.Span, parent: trace.SpanContext) -> None:
        own = span.get_span_context()
        parent_id = trace.format_span_id(parent.span_id) if parent.is_valid else None
        self.ids = trace.format_trace_id(own.trace_id), trace.format_span_id(own.span_id), parent_id
        self._span = span
        self._token = context.attach(trace.set_span_in_context(span))

    def add_event(self, name: str, attributes: Json) -> None:
        self._span.add_event(name, attributes)

    def end(self, error: Json | None) -> None:
        context.detach(self._token)
        if error:
            self._span.set_attribute("error.type", error["type"])
            self._span.set_status(trace.StatusCode.ERROR, error["message"])
        self._span.end()


def _start_span(transport: str, kind: str, name: str, caller: Caller) -> OtelSpan | None:
    if not _has_provider():
        return None
    method, name_attribute = _CONVENTIONS[kind]
    attributes = {
        "mcp.method.name": method,
        "mcp.protocol.version": caller.protocol_version,
        "jsonrpc.request.id": None if caller.request_id is None else str(caller.request_id),
        "gen_ai.operation.name": "execute_tool" if kind == "tool.call" else None,
        "network.transport": _NETWORK_TRANSPORTS.get(transport),
        name_attribute: name,
    }
    headers = {"traceparent": caller.traceparent, "tracestate": caller.tracestate}
    carrier = {key: value for key, value in headers.items() if isinstance(value, str)}
    inherited = TraceContextTextMapPropagator().extract(carrier, context.get_current())
    parent = trace.get_current_span(inherited).get_span_context()
    span = _tracer.start_span(
        method if method == "resources/read" else f"{method} {name}",
        inherited,
        trace.SpanKind.SERVER,
        present(**attributes),
    )
    # A disabled SDK hands back an empty span, or the parent.
    own = span.get_span_context()
    return OtelSpan(span, parent) if own.is_valid and own.span_id != parent.span_id else None


def _new_provider(descriptor: Descriptor, names: list[str]) -> Any:
    try:
        from opentelemetry.sdk.resources import OTELResourceDetector, Resource
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
    except ImportError:
        logger.warning("OTEL_* asks for traces, but Dockyard's `otel` extra is not installed")
        return None
    identity = {"service.name": descriptor.name, "service.version": descriptor.version}
    provider = TracerProvider(
        resource=Resource.create(identity).merge(OTELResourceDetector().detect())
    )
    installed = entry_points(group="opentelemetry_traces_exporter")
    for name in names:
        if name in installed.names:
            provider.add_span_processor(BatchSpanProcessor(installed[name].load()()))
        else:
            logger.warning("No OpenTelemetry exporter named %s is installed", name)
    trace.set_tracer_provider(provider)
    return provider


def _has_provider() -> bool:
    return not isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider)


def _exporter_names() -> list[str]:
    def otlp(setting: str) -> str | None:
        specific = os.environ.get(f"OTEL_EXPORTER_OTLP_TRACES_{setting}")
        return specific or os.environ.get(f"OTEL_EXPORTER_OTLP_{setting}")

    listed = os.environ.get("OTEL_TRACES_EXPORTER") or ("otlp" if otlp("ENDPOINT") else "")
    otlp_name = "otlp_proto_grpc" if otlp("PROTOCOL") == "grpc" else "otlp_proto_http"
    names = listed.replace(",", " ").split()
    return [otlp_name if name == "otlp" else name for name in names if name != "none"]
