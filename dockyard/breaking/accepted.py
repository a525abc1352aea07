"""`accepted_breaks`: the manifest's record of the breaks that were made on purpose."""

from collections import Counter
from collections.abc import Iterable, Mapping

from dockyard.breaking.rules import Change
from dockyard.cache.facts import digest_text

SECTION = "accepted_breaks"

_KEYS = ("code", "name", "path", "digest")
_DIGEST_LENGTH = 16


def entry_for(change: Change, baseline_identity: str) -> dict[str, str]:
    """The entry that accepts a change, without its reason."""
    digest = digest_text([change.what, change.forms, baseline_identity])[:_DIGEST_LENGTH]
    return {"code": change.rule.code, "name": change.name, "path": change.path, "digest": digest}


def counted(entries: Iterable[Mapping[str, object]]) -> Counter[tuple[str, ...]]:
    """How often each entry is there, whatever its reason."""
    return Counter(tuple(str(entry.get(key)) for key in _KEYS) for entry in entries)
