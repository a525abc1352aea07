"""Python names for what the manifest names."""

import keyword
import re


def dotted(reference: str) -> str:
    """The three spellings of a reference as one: `package.module.Name`."""
    return reference.replace("/", ".").replace(":", ".")


def python_name(name: str) -> str:
    """An identifier for a name from the manifest, which may hold dots and hyphens."""
    identifier = re.sub(r"\W", "_", name)
    if identifier[0].isdigit():
        return f"_{identifier}"
    return f"{identifier}_" if keyword.iskeyword(identifier) else identifier


def is_python_path(name: str) -> bool:
    return all(part.isidentifier() and not keyword.iskeyword(part) for part in name.split("."))
