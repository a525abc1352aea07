"""Work out the change to a host's file, and make it."""

import codecs
import shutil
import sys
from copy import deepcopy
from itertools import count
from pathlib import Path
from typing import Any, NoReturn

from dockyard.codes import report
from dockyard.diagnostics import CannotRun
from dockyard.emit.write import write_files
from dockyard.hosts import json_config, toml_config
from dockyard.hosts.known import Host
from dockyard.project.serving import GeneratedServer

_NOT_PYTHON = {"bunx", "deno", "node", "npx"}


def launch_command(
    server: GeneratedServer, action: str = "app.run(transport='stdio')"
) -> list[str]:
    """It names every path in full, and loads nothing of the toolchain."""
    paths = f"import sys; sys.path[:0] = {server.import_paths!a}"
    return [sys.executable, "-P", "-c", f"{paths}; from {server.module} import app; {action}"]


class HostFile:
    def __init__(self, host: Host, path: Path, name: str) -> None:
        self._host, self._name, self.path = host, name, path
        self._format = toml_config if host.is_toml else json_config
        self._source = path.read_bytes() if path.exists() else None
        try:
            self.text = (self._source or b"").decode("utf-8-sig")
            self._data = self._format.read(self.text)
        except (ValueError, RecursionError) as error:
            self._refuse(f"it cannot be parsed: {error}")
        servers = self._data.get(host.section, {}) if isinstance(self._data, dict) else None
        if not isinstance(servers, dict) or not isinstance(servers.get(name, {}), dict):
            self._refuse(f"it does not keep its servers by name under `{host.section}`")
        self._entry: dict[str, Any] | None = servers.get(name)
        self.old_program = str((self._entry or {}).get("command", ""))
        if "url" in (self._entry or {}) or Path(self.old_program).stem in _NOT_PYTHON:
            self._refuse(f"its `{name}` is another server; rename that one, or this project")

    def user_environment(self) -> dict[str, str]:
        """What the user has set for this server, less what only the host can fill in."""
        env = (self._entry or {}).get("env")
        pairs = env.items() if isinstance(env, dict) else ()
        return {
            name: str(value)
            for name, value in pairs
            if value is not None and "${" not in str(value)
        }

    def settings(self, command: list[str]) -> dict[str, Any]:
        transport = {"type": "stdio"} if self._host.names_transport else {}
        return transport | {"command": command[0], "args": command[1:]}

    def with_entry(self, command: list[str]) -> str:
        settings = self.settings(command)
        text, expected = self.text, deepcopy(self._data)
        entry = expected.setdefault(self._host.section, {}).setdefault(self._name, {})
        for key, value in settings.items():
            if entry.get(key) != value:
                entry[key] = value
                text = self._format.put(text, [self._host.section, self._name, key], value)
        return self._checked(text, expected)

    def without_entry(self) -> str:
        if self._entry is None:
            return self.text
        expected = deepcopy(self._data)
        del expected[self._host.section][self._name]
        return self._checked(
            self._format.remove(self.text, [self._host.section, self._name]), expected
        )

    def save(self, text: str) -> Path | None:
        """Returns the backup, if there was a file to back up."""
        if (self.path.read_bytes() if self.path.exists() else None) != self._source:
            self._refuse("it changed while Dockyard was running; run the command again")
        backup = None
        if self._source is not None:
            backups = (self.path.with_name(f"{self.path.name}.{n}.bak") for n in count(1))
            backup = next(path for path in backups if not path.exists())
            backup.touch(0o600)
            shutil.copy(self.path, backup)
        bom = codecs.BOM_UTF8 if (self._source or b"").startswith(codecs.BOM_UTF8) else b""
        write_files(self.path.parent, {self.path.name: bom + text.encode()})
        return backup

    def _checked(self, text: str, expected: dict[str, Any]) -> str:
        """The edit is read back before it is trusted."""
        empty: dict[str, Any] = {self._host.section: {}}
        try:
            is_right = empty | self._format.read(text) == empty | expected
        except ValueError:
            is_right = False
        if not is_right:
            self._refuse("its layout cannot be edited safely")
        return text

    def _refuse(self, reason: str) -> NoReturn:
        message = f"{self.path} was left as it is, because {reason}"
        raise CannotRun(report("install/config", message))
