"""Which generators run, where each is found, and where each writes."""

import posixpath
from dataclasses import dataclass, field
from typing import Any

from dockyard.base.codes import report
from dockyard.base.diagnostics import Blocked, Diagnostic
from dockyard.cache.inputs import Inputs
from dockyard.emit.paths import unsafe_because
from dockyard.manifest.model import Entry, Manifest
from dockyard.manifest.names import dotted
from dockyard_schema.problems import ValuePath, closest

ENTRY_POINT_GROUP = "dockyard.generators"

_ALWAYS_ON = ("python", "jsonschema", "typescript", "svelte", "fixtures")
_BUILT_IN = (*_ALWAYS_ON, "docs")
_DEFAULT_TIMEOUT_MILLIS = 30_000


@dataclass(frozen=True)
class Selected:
    """With neither `function` nor `command`, it is the built-in of that name."""

    name: str
    out: str
    path: ValuePath = ()
    """Its place in the manifest."""
    options: dict[str, Any] = field(default_factory=dict)
    function: str | None = None
    command: list[str] | None = None
    timeout_seconds: float = _DEFAULT_TIMEOUT_MILLIS / 1000


def select_generators(
    manifest: Manifest, package_dir: str, inputs: Inputs
) -> tuple[list[Selected], list[Diagnostic]]:
    entries: dict[str, tuple[ValuePath, Entry]] = {name: ((), {}) for name in _ALWAYS_ON}
    entries |= {entry["name"]: (path, entry) for path, entry in manifest.entries("generators")}
    python_out = manifest.python_folder(package_dir)
    typescript_out = entries["typescript"][1].get("out", "web/src/generated")
    default_outs = {
        "python": python_out,
        "jsonschema": f"{python_out}/schemas",
        "typescript": typescript_out,
        "svelte": typescript_out,
        "fixtures": "fixtures",
        "docs": "docs/api",
    }
    selected = []
    faults: list[Diagnostic] = []
    for name, (path, entry) in entries.items():
        is_idle = name == "svelte" and not (path or manifest.has_svelte_apps)
        if entry.get("enabled", True) and not is_idle:
            try:
                function, command = _find(name, entry, manifest, path)
                out = _folder(entry.get("out", default_outs.get(name)), manifest, path, inputs)
            except Blocked as fault:
                faults += fault.diagnostics
                continue
            seconds = entry.get("timeout_millis", _DEFAULT_TIMEOUT_MILLIS) / 1000
            options = entry.get("options", {})
            selected.append(Selected(name, out, path, options, function, command, seconds))
    return selected, faults


def _folder(out: str | None, manifest: Manifest, path: ValuePath, inputs: Inputs) -> str:
    if out is None:
        message = "`out` is required: the folder that this generator writes to"
        raise Blocked(report("manifest/missing-key", message, manifest.at(*path, "out")))
    folder = out if ".." in out.split("/") else posixpath.normpath(out)
    reason = None if folder == "." else unsafe_because(folder)
    if not reason and not inputs.stays_inside(folder):
        reason = "a symbolic link leads out of the project"
    if reason:
        message = f"the folder `{out}` is refused: {reason}"
        raise Blocked(report("generator/path", message, manifest.at(*path, "out")))
    return folder


def _find(
    name: str, entry: Entry, manifest: Manifest, path: ValuePath
) -> tuple[str | None, list[str] | None]:
    if "module" in entry:
        return ":".join(dotted(entry["module"]).rsplit(".", 1)), None
    if "command" in entry or name in _BUILT_IN:
        return None, entry.get("command")

    from importlib.metadata import entry_points
    from shutil import which

    installed = entry_points(group=ENTRY_POINT_GROUP)
    if name in installed.names:
        return installed[name].value, None
    if program := which(f"dockyard-gen-{name}"):
        return None, [program]
    meant = closest(name, [*_BUILT_IN, *sorted(installed.names)])
    hint = (
        f"Did you mean `{meant}`?" if meant else "Install it, or give it a `module` or `command`."
    )
    message = (
        f"`{name}` is not a built-in generator, an entry point or `dockyard-gen-{name}` on PATH"
    )
    raise Blocked(report("generator/not-found", message, manifest.at(*path, "name"), hint))
