"""Fingerprint each type together with all the types that it reaches."""

from collections.abc import Iterator, Mapping, Sequence

from dockyard.cache.facts import short_digest


def deep_fingerprints(own: Mapping[str, str], uses: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """`own` has a digest of each type alone. The types of a cycle share one fingerprint."""
    deep: dict[str, str] = {}
    for cycle in _cycles_leaves_first(uses):
        pieces: list[str] = []
        for name in sorted(cycle):
            pieces += (name, own[name], *[used + deep.get(used, "") for used in uses[name]])
        fingerprint = short_digest(" ".join(pieces).encode())
        for name in cycle:
            deep[name] = fingerprint
    return deep


def _cycles_leaves_first(uses: Mapping[str, Sequence[str]]) -> Iterator[list[str]]:
    """The strongly connected components, each after those that it uses: the path-based method."""
    finished: set[str] = set()
    path: list[str] = []
    depths: dict[str, int] = {}
    cycle_starts: list[int] = []
    pending = [(name, False) for name in uses]
    while pending:
        name, is_leaving = pending.pop()
        if is_leaving:
            if cycle_starts[-1] == depths[name]:
                cycle = path[cycle_starts.pop() :]
                del path[depths[name] :]
                finished.update(cycle)
                yield cycle
        elif name in finished:
            continue
        elif finished.issuperset(uses[name]):
            finished.add(name)
            yield [name]
        elif name not in depths:
            depths[name] = len(path)
            cycle_starts.append(len(path))
            path.append(name)
            pending.append((name, True))
            pending += [(used, False) for used in uses[name] if used not in finished]
        else:
            while cycle_starts[-1] > depths[name]:
                cycle_starts.pop()
