"""Copy the agent skills that ship with Dockyard into a project."""

from pathlib import Path

import dockyard_templates
from dockyard.emit.write import write_files

SKILLS = Path(dockyard_templates.__file__).with_name("skills")


def add_skills(folder: Path) -> tuple[list[str], list[str]]:
    """Copy the skills. Returns the paths written, and those kept because they differ."""
    skills = {
        path.relative_to(SKILLS).as_posix(): path.read_bytes()
        for path in sorted(SKILLS.glob("*/SKILL.md"))
    }
    missing = {path: text for path, text in skills.items() if not (folder / path).exists()}
    write_files(folder, missing)
    return list(missing), [path for path in skills if (folder / path).read_bytes() != skills[path]]
