"""Where each host keeps a user's servers, and in what form."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_config_path


@dataclass(frozen=True)
class Host:
    title: str
    config: Callable[[], Path]
    section: str = "mcpServers"
    names_transport: bool = True
    """Whether an entry has `type: stdio`."""
    is_toml: bool = False


def _settings_of(application: str) -> Path:

    return user_config_path(application, appauthor=False, roaming=True)


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default)


HOSTS = {
    "claude": Host(
        "Claude Desktop",
        lambda: _settings_of("Claude") / "claude_desktop_config.json",
        names_transport=False,
    ),
    "claude-code": Host(
        "Claude Code", lambda: _folder("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json"
    ),
    "cursor": Host("Cursor", lambda: Path.home() / ".cursor/mcp.json"),
    "vscode": Host("VS Code", lambda: _settings_of("Code") / "User/mcp.json", section="servers"),
    "codex": Host(
        "Codex",
        lambda: _folder("CODEX_HOME", Path.home() / ".codex") / "config.toml",
        section="mcp_servers",
        names_transport=False,
        is_toml=True,
    ),
}
