"""Keep what a step made of each tool and type, so that the next run redoes only what changed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from dockyard.base.diagnostics import Diagnostic
from dockyard.cache.store import Cache
from dockyard.resolve.catalog import Catalog, Unit
from dockyard_schema.ir import App

Result = tuple[str, bool, list[dict[str, Any]], Any]
"""A unit's fingerprint, whether that covers positions, its diagnostics, and the step's value."""


class Results(NamedTuple):
    """One step's results. `by_unit` is plain data, which the step keeps in the cache."""

    catalog: Catalog
    by_unit: dict[Unit, Result]

    def stale(self, kinds: Sequence[str]) -> list[Unit]:
        """The units of these kinds that have no current result. Drops what no longer exists."""
        fingerprints, by_unit = self.catalog.fingerprints, self.by_unit
        for gone in by_unit.keys() - fingerprints.keys():
            del by_unit[gone]
        with_positions = self.catalog.fingerprint_with_positions
        return [
            unit
            for unit, fingerprint in fingerprints.items()
            if unit[0] in kinds
            and (
                (result := by_unit.get(unit)) is None
                or result[0] != (with_positions(unit) if result[1] else fingerprint)
            )
        ]

    def keep(
        self,
        unit: Unit,
        diagnostics: Iterable[Diagnostic] = (),
        value: Any = None,
        *,
        uses_positions: bool = False,
    ) -> None:
        """Record a unit's result. One with diagnostics goes stale when its lines move."""
        found = [*map(asdict, diagnostics)]
        if found or uses_positions:
            self.by_unit[unit] = self.catalog.fingerprint_with_positions(unit), True, found, value
        else:
            self.by_unit[unit] = self.catalog.fingerprints[unit], False, found, value

    def diagnostics(self) -> list[Diagnostic]:
        return [Diagnostic(**found) for result in self.by_unit.values() for found in result[2]]


Check = Callable[[App, Unit], Iterator[Diagnostic]]
"""Judges one tool or type, given an excerpt of the IR that holds it."""


def checked(
    name: str, kinds: Sequence[str], check: Check, catalog: Catalog, cache: Cache
) -> list[Diagnostic]:
    """What `check` finds in all units of these kinds. It is run only on those that changed."""
    results = Results(catalog, cache.get(name) or {})
    if stale := results.stale(kinds):
        excerpt = catalog.excerpt(stale)
        for unit in stale:
            results.keep(unit, check(excerpt, unit))
        cache.put(name, None, results.by_unit, {})
    return results.diagnostics()
