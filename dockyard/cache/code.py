"""Facts about Python code: what a child process has loaded, and Dockyard's own."""

import os
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec

import dockyard
from dockyard.cache.facts import Facts, digest_text, observe

_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
# Such as lib/python3.13/site-packages, or Lib\site-packages on Windows.
_PACKAGE_FOLDER = re.compile(
    r"(?:^|[/\\])(?:lib|(?:python|pypy)[\d.t]*)[/\\](?:site|dist)-packages(?:$|[/\\])",
    re.IGNORECASE,
)
_OWN_PACKAGES = ["dockyard", "dockyard_generators", "dockyard_schema"]
_OWN_PACKAGES += ["dockyard_web_bridge", "dockyard_web_ui"]


def is_installed(path: str) -> bool:
    """Whether a path belongs to Python or to an installed package, and not to the user."""
    return bool(_PACKAGE_FOLDER.search(path)) or is_standard(path)


def is_standard(path: str) -> bool:
    return (path + os.sep).startswith(_STANDARD_LIBRARY) and not _PACKAGE_FOLDER.search(path)


def loaded_code(but: set[str]) -> Facts:
    """A fact for the file of each imported module, except for the named ones."""
    modules = [module for name, module in list(sys.modules.items()) if name not in but]
    paths = [getattr(module, "__dict__", {}).get("__file__") for module in modules]
    subjects = [f"signature:{path}" for path in paths if path and not is_standard(path)]
    return {subject: observe(subject) for subject in subjects}


def toolchain() -> str:
    """A digest of Python, the installed packages' versions and Dockyard's own code."""
    # The first entry depends on how the command was started, and no child inherits it.
    search_path = sys.path if sys.flags.safe_path else sys.path[1:]
    packages = [observe(f"listing:{folder}") for folder in search_path if is_installed(folder)]
    return digest_text([sys.executable, sys.version, search_path, packages, _own_code()])


@cache
def _own_code() -> list[str | None]:
    """The signatures of Dockyard's files.

    They are taken once, since a process that lives through an upgrade still runs the old code.
    """
    # Installing it again writes every file, but in a checkout any one may change.
    files = [dockyard.__file__] if is_installed(dockyard.__file__) else _checked_out_files()
    return [observe(f"signature:{path}") for path in files]


def _checked_out_files() -> Iterator[str]:
    specs = filter(None, map(find_spec, _OWN_PACKAGES))
    pending = [folder for spec in specs for folder in spec.submodule_search_locations or ()]
    for folder in pending:
        with os.scandir(folder) as entries:
            for entry in entries:
                if not entry.is_dir():
                    yield entry.path
                elif entry.name != "__pycache__":
                    pending.append(entry.path)
