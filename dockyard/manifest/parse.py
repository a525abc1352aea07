"""Parse the manifest: each of its files, then the rules between all their keys."""

from collections.abc import Mapping

from dockyard.base.codes import report
from dockyard.base.diagnostics import Blocked, Diagnostic
from dockyard.base.project import MANIFEST
from dockyard.cache.inputs import Inputs
from dockyard.manifest.document import read_document
from dockyard.manifest.includes import BadPattern, matching_files
from dockyard.manifest.model import SECTIONS, Manifest, Places
from dockyard.manifest.rules import broken_rules


def read_manifest(inputs: Inputs, source: bytes | None = None) -> Manifest:
    """The project's manifest, with what it includes. `source` stands in for the main file."""
    source = source or inputs.read(MANIFEST) or b""
    main, faults = read_document(MANIFEST, source)
    included: dict[str, bytes] = {}
    bad_patterns = []
    for index, pattern in enumerate(main.data.get("include", ())):
        try:
            # A pattern that is not text has been reported.
            for file in matching_files(pattern, inputs) if isinstance(pattern, str) else ():
                included[file] = inputs.read(file) or b""
        except BadPattern as bad:
            message, where = f"`{pattern}` {bad}", main.at("include", index)
            bad_patterns.append(report("manifest/include", message, where, bad.hint))
    if bad_patterns:
        raise Blocked(*faults, *bad_patterns)
    return parse_manifest(source, included)


def parse_manifest(source: bytes, included: Mapping[str, bytes] | None = None) -> Manifest:
    """Make one manifest of a main file and its included files.

    Raises `Blocked`, with every fault that can be found in one pass.
    """
    main, faults = read_document(MANIFEST, source)
    # A copy, since documents are shared.
    manifest = Manifest(
        dict(main.sources), dict(main.data), dict(main.value_places), dict(main.key_places)
    )
    diagnostics = list(faults)
    for file, content in (included or {}).items():
        part, faults = read_document(file, content)
        diagnostics += (*faults, *_repeated_keys(manifest, part))
        _append(manifest, part)
    if diagnostics := diagnostics + broken_rules(manifest):
        raise Blocked(*diagnostics)
    return manifest


def _repeated_keys(manifest: Manifest, part: Manifest) -> list[Diagnostic]:
    return [
        report(
            "manifest/duplicate-key",
            f"`{key}` is also given in {manifest.at_key(key).path}",
            part.at_key(key),
        )
        for key in part.data
        if key in manifest.data and key not in SECTIONS
    ]


def _append(manifest: Manifest, part: Manifest) -> None:
    """Add one file's content. Its entries follow those that each section already has."""
    counts = {section: len(manifest.data.get(section, ())) for section in SECTIONS}
    manifest.sources.update(part.sources)
    for key, value in part.data.items():
        manifest.data[key] = manifest.data.get(key, []) + value if key in SECTIONS else value
    _add_places(manifest.value_places, part.value_places, counts)
    _add_places(manifest.key_places, part.key_places, counts)


def _add_places(places: Places, more: Places, counts: Mapping[str, int]) -> None:
    for path, place in more.items():
        match path:
            case (str(section), int(index), *rest) if counts.get(section):
                places[section, counts[section] + index, *rest] = place
            case _:
                places.setdefault(path, place)
