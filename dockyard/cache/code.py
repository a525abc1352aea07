"""Facts about the Python code that a process has loaded."""

import os
import sys
from collections.abc import Iterator

from dockyard.cache.facts import Facts, observe

_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep


def is_installed(path: str) -> bool:
    """Whether a path belongs to Python or to an installed package, and not to the user."""
    return "site-packages" in path or "dist-packages" in path or is_standard(path)


def is_standard(path: str) -> bool:
    return (path + os.sep).startswith(_STANDARD_LIBRARY) and "site-packages" not in path


def loaded_code(but: set[str]) -> Facts:
    """The files of all imported modules but the named ones, and which packages are installed."""
    modules = [module for name, module in list(sys.modules.items()) if name not in but]
    paths = [getattr(module, "__dict__", {}).get("__file__") for module in modules]
    subjects = [f"signature:{path}" for path in paths if path and not is_standard(path)]
    subjects += [f"signature:{path}" for path in _own_data_files()]
    subjects += [f"listing:{folder}" for folder in sys.path if is_installed(folder)]
    return {subject: observe(subject) for subject in subjects}


def _own_data_files() -> Iterator[str]:
    """Templates and schemas. Only in an editable install can they change while the code stays."""
    for name, module in list(sys.modules.items()):
        is_own_package = name.startswith("dockyard_") and "." not in name
        for folder in getattr(module, "__path__", ()) if is_own_package else ():
            for parent, _, names in () if is_installed(folder) else os.walk(folder):
                yield from (os.path.join(parent, n) for n in names if not n.endswith(".pyc"))
