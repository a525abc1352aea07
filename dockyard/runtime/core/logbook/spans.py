"""Record a call as events that share a span, under the trace that its caller began."""

import asyncio
import logging
import re
import time
from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import partial
from hashlib import sha256
from itertools import count
from random import Random
from types import TracebackType
from typing import Any, Protocol, Self

from pydantic_core import from_json, to_json

from dockyard.runtime.core import errors
from dockyard.runtime.core.caller import AnswerLater, Caller
from dockyard.runtime.core.content import Json, present, sendable
from dockyard.runtime.core.descriptor import Entry
from dockyard.runtime.core.failures import explain
from dockyard.runtime.core.logbook.events import Event, Phase
from dockyard.runtime.core.logbook.ring import Logbook

logger = logging.getLogger("dockyard")

LONGEST_TEXT = 2000
"""Messages are cut to this length, so that a full ring has a known size."""

_TRACEPARENT = re.compile(
    r"(?!ff)[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-(?!0{16})([0-9a-f]{16})-[0-9a-f]{2}(-.*)?"
)
_ERROR_WORDS: Mapping[type[BaseException], str] = {
    asyncio.CancelledError: "The call was cancelled.",
    errors.Busy: "Too much work is in flight.",
    errors.Crashed: "The handler raised an exception.",
    errors.Declined: "A question got no usable answer.",
    errors.InvalidArguments: "The arguments break the contract.",
    errors.InvalidResult: "The result breaks the contract.",
    errors.NotBuilt: "The App has not been built.",
    errors.NotFound: "What was asked for does not exist.",
    errors.PermissionDenied: "The caller may not do this.",
    errors.StepNotRecorded: "A step's result cannot be recorded.",
    errors.TimedOut: "The handler ran past its time limit.",
    errors.Unsupported: "The client lacks a capability.",
}
_BROKEN_CONTRACT = (errors.InvalidArguments, errors.InvalidResult)
_new_event = partial(tuple.__new__, Event)

Ids = tuple[str | None, str, str, str | None]
"""Of the session, the trace, the span and its parent."""


def fingerprint(secret: str) -> str:
    """Stands in for an id that grants access, so that its events can still be grouped."""
    return sha256(secret.encode()).hexdigest()[:16]


def flags_of(entry: Entry) -> list[str]:
    """The flags that every call of this tool, prompt or resource has."""
    return ["deprecated"] if entry.deprecated else []


class Mirror(Protocol):
    """A span's twin in a tracing system."""

    ids: tuple[str, str, str | None]

    def add_event(self, name: str, attributes: Json) -> None: ...

    def end(self, error: Json | None) -> None: ...


class Recorder:
    """Writes the events of one server process."""

    def __init__(self, logbook: Logbook, server_name: str, transport: str) -> None:
        self.logbook = logbook
        self.transport = transport
        self.explains_errors = False
        self.start_mirror: Callable[[str, str, Caller], Mirror | None] = lambda *_: None
        """Is given each span's kind, name and caller."""
        self._random_bits = Random().getrandbits
        self._instance = self.new_id(6)
        self.server_id = f"{server_name}-{self._instance}"
        self._numbers = count(1)

    def new_id(self, size: int) -> str:
        """These ids grant nothing, so they need not cost a system call."""
        return self._random_bits(8 * size).to_bytes(size).hex()

    def emit(self, kind: str, payload: Json, inside: "Span | None" = None) -> None:
        """Record something that takes no time, as a child of the call that it happened `inside`."""
        session_id, trace_id, parent_id = (
            inside.ids[:3] if inside else (None, self.new_id(16), None)
        )
        self.write((session_id, trace_id, self.new_id(8), parent_id), kind, "emit", payload)

    def write(
        self,
        ids: Ids,
        kind: str,
        phase: Phase,
        payload: Json,
        duration_ms: float | None = None,
        error: Json | None = None,
    ) -> None:
        head = (f"{self._instance}-{next(self._numbers)}", time.time(), self.server_id)
        self.logbook.write(_new_event(head + ids + (kind, phase, payload, duration_ms, error)))


class Span:
    """Once started, it ends when its `with` block does, and records the block's error."""

    def __init__(self, recorder: Recorder, kind: str, name: str, caller: Caller) -> None:
        self._recorder = recorder
        self._kind = kind
        self._name = name
        self._caller = caller
        self.payload: Json = {}
        """Of the event that ends the span."""
        self._started: int | None = None
        self._mirror: Mirror | None = None
        fresh = recorder.new_id(24)
        trace_id, parent_id = fresh[:32], None
        if isinstance(header := caller.traceparent, str) and (
            inherited := _TRACEPARENT.fullmatch(header)
        ):
            trace_id, parent_id = inherited[1], inherited[2]
        session_id = caller.session_id and fingerprint(caller.session_id)
        self.ids: Ids = (session_id, trace_id, fresh[32:], parent_id)

    @property
    def trace_id(self) -> str:
        return self.ids[1]

    @property
    def span_id(self) -> str:
        return self.ids[2]

    def start(self, payload: Json, given: object = None) -> None:
        """What the caller has `given` is recorded only through a redactor."""
        recorder = self._recorder
        self._mirror = recorder.start_mirror(self._kind, self._name, self._caller)
        if self._mirror:
            self.ids = (self.ids[0], *self._mirror.ids)
        self._started = time.perf_counter_ns()
        self.payload = payload
        if recorder.logbook.redactor and given is not None:
            self.capture("input", given)
        recorder.write(self.ids, self._kind, "start", payload.copy())

    def capture(self, what: str, value: Any) -> None:
        if (redacted := self._redacted(what, value)) is not None:
            self.payload[what] = redacted

    def progress(self, fraction: float, message: str | None) -> None:
        if self._started is not None:
            subject = dict([next(iter(self.payload.items()))])
            step = present(fraction=fraction, message=message and message[:LONGEST_TEXT])
            self._recorder.write(self.ids, self._kind, "progress", subject | step)

    def log(self, level: str, logger_name: str, message: str) -> None:
        payload = {"level": level, "logger": logger_name, "message": message[:LONGEST_TEXT]}
        self._recorder.emit("log", payload, inside=self)
        if self._mirror:
            self._mirror.add_event("log", payload)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: object, raised: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if self._started is None:
            return
        error = None
        if isinstance(raised, AnswerLater):
            self.payload["input_required"] = True
        elif raised is not None:
            error = self._describe(raised)
            if "contract_ok" in self.payload:
                self.payload["contract_ok"] = not isinstance(raised, _BROKEN_CONTRACT)
        duration_ms = (time.perf_counter_ns() - self._started) // 1000 / 1000
        self._recorder.write(self.ids, self._kind, "end", self.payload, duration_ms, error)
        if self._mirror:
            self._mirror.end(error)

    def _describe(self, raised: BaseException) -> Json:
        words = _ERROR_WORDS.get(type(raised), "The handler reported an error.")
        explained = {}
        if self._recorder.explains_errors and raised.__cause__:
            explained["cause"] = explain(raised.__cause__)
        elif self._recorder.explains_errors:
            explained["cause"] = {"message": sendable(str(raised))[:LONGEST_TEXT]}
        if isinstance(raised, errors.Crashed) and raised.__cause__:
            raised = raised.__cause__
        redacted = self._recorder.logbook.redactor and self._redacted("error", raised)
        message = redacted[:LONGEST_TEXT] if isinstance(redacted, str) else words
        return {"type": type(raised).__name__, "message": message} | explained

    def _redacted(self, what: str, value: Any) -> Any:
        if (redactor := self._recorder.logbook.redactor) is None:
            return None
        try:
            copy = str(value) if isinstance(value, BaseException) else deepcopy(value)
            return from_json(to_json(redactor(what, copy), inf_nan_mode="null"))
        except Exception:
            logger.exception("The Logbook redactor raised, so the %s was left out", what)
            return None
