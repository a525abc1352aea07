"""One executable file that holds the project and every dependency. It needs only Python."""

import json
import sys
from importlib.metadata import distributions
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging import tags
from packaging.markers import default_environment

from dockyard.base.codes import report
from dockyard.base.diagnostics import Blocked
from dockyard.emit.write import write_files
from dockyard.ship.build.carried import runtime_files
from dockyard.ship.build.contents import Contents
from dockyard.ship.build.programs import run_module

# Each with the system and the machine as Python names them.
TARGETS = {
    "linux-amd64": ("Linux", "x86_64"),
    "linux-arm64": ("Linux", "aarch64"),
    "macos-amd64": ("Darwin", "x86_64"),
    "macos-arm64": ("Darwin", "arm64"),
}
_OLDEST_GLIBC_MINOR = 28
_OLDEST_MACOS = (13, 0)


def make_pex(contents: Contents, target: str | None) -> bytes:
    """Build a pex for this version of Python, and for one of `TARGETS` or else this machine."""
    if target and not contents.wheel_name.endswith("-any.whl"):
        raise Blocked(report("build/failed", f"the project has compiled code, so not for {target}"))
    major, minor = sys.version_info[:2]
    with TemporaryDirectory(prefix="dockyard-") as folder:
        scratch = Path(folder)
        write_files(scratch / "sources", contents.files | runtime_files())
        (scratch / "constraints.txt").write_text(_installed_versions(target), encoding="utf-8")
        options = {
            "--sources-directory": str(scratch / "sources"),
            "--constraints": str(scratch / "constraints.txt"),
            "--entry-point": contents.entry_point,
            "--python-shebang": f"/usr/bin/env python{major}.{minor}",
            # It unpacks into a virtual environment once, and later starts are as quick as any.
            "--venv": "prepend",
            "--output-file": str(scratch / "out.pex"),
        }
        arguments = [f"{option}={value}" for option, value in options.items()]
        if target:
            (scratch / "platform.json").write_text(json.dumps(_platform(*TARGETS[target])))
            # What is built from source here would not run there.
            arguments += [f"--complete-platform={scratch / 'platform.json'}", "--no-build"]
        failure = f"no pex could be made for {target or 'this machine'}"
        run_module("pex", [*arguments, "--use-pip-config", *contents.always_required], failure)
        return (scratch / "out.pex").read_bytes()


def _platform(system: str, machine: str) -> dict[str, object]:
    if system == "Linux":
        versions = [f"_2_{minor}" for minor in range(_OLDEST_GLIBC_MINOR, 4, -1)]
        platforms = [
            f"manylinux{version}_{machine}" for version in [*versions, "2014", "2010", "1"]
        ]
    else:
        platforms = list(tags.mac_platforms(_OLDEST_MACOS, machine))
    python = "cp{}{}".format(*sys.version_info)
    wheel_tags = [
        *tags.cpython_tags(abis=[python], platforms=platforms),
        *tags.compatible_tags(interpreter=python, platforms=platforms),
    ]
    markers = dict(default_environment()) | {
        "os_name": "posix",
        "platform_machine": machine,
        "platform_release": "",
        "platform_system": system,
        "platform_version": "",
        "sys_platform": system.lower(),
    }
    return {"marker_environment": markers, "compatible_tags": list(map(str, wheel_tags))}


def _installed_versions(target: str | None) -> str:
    """The versions that the project was tested with; older ones where a target lacks those."""
    bound = "<=" if target else "=="
    versions = {found.name: found.version for found in reversed(list(distributions()))}
    return "".join(
        f"{name}{bound}{version}\n" for name, version in versions.items() if "+" not in version
    )
