"""Logbook: the versioned stream of events that says what a server is doing."""

from dockyard.runtime.core.logbook.events import SCHEMA_VERSION, Event
from dockyard.runtime.core.logbook.ring import Logbook, Reader, Redactor

__all__ = ["SCHEMA_VERSION", "Event", "Logbook", "Reader", "Redactor"]
