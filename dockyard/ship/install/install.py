"""Work out the change to a host's file, and make it."""

import codecs
import os
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, NoReturn

from tomlkit.exceptions import TOMLKitError

from dockyard.base.codes import report
from dockyard.base.diagnostics import CannotRun
from dockyard.base.os_text import for_programs
from dockyard.emit.write import write_files
from dockyard.resolve.serving import GeneratedServer
from dockyard.ship.install import json_config, toml_config
from dockyard.ship.install.known import Host

_NOT_PYTHON = {"bunx", "deno", "node", "npx"}


def launch_command(
    server: GeneratedServer, action: str = "app.run(transport='stdio')"
) -> list[str]:
    """The command with which a host starts the server.

    It names every path in full, and loads nothing of the toolchain.
    """
    # As bytes, since the host's locale need not be this one.
    folders = list(map(os.fsencode, server.import_paths))
    paths = f"import os, sys; sys.path[:0] = map(os.fsdecode, {folders})"
    return [sys.executable, "-P", "-c", f"{paths}; from {server.module} import app; {action}"]


class HostFile:
    """A host's configuration file, and this server's entry in it."""

    def __init__(self, host: Host, path: Path, name: str) -> None:
        self._host, self._name, self.path = host, name, path
        self._format = toml_config if host.is_toml else json_config
        self._source = path.read_bytes() if path.exists() else None
        try:
            self.text = (self._source or b"").decode("utf-8-sig")
            self._data = self._format.read(self.text)
        except UnicodeDecodeError:
            self._refuse("it is not saved as UTF-8")
        except RecursionError:
            self._refuse("it is nested too deeply")
        except ValueError as error:
            self._refuse(f"it cannot be parsed: {error}")
        servers = self._data.get(host.section, {}) if isinstance(self._data, dict) else None
        if not isinstance(servers, dict) or not isinstance(servers.get(name, {}), dict):
            self._refuse(f"it does not keep its servers by name under `{host.section}`")
        self._servers = servers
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
        return transport | {"command": for_programs(command[0]), "args": command[1:]}

    def with_entry(self, command: list[str]) -> str:
        settings, path = self.settings(command), [self._host.section, self._name]
        changes = [(path, settings)]
        if (entry := self._entry) is not None:
            changes = [
                ([*path, key], new) for key, new in settings.items() if entry.get(key) != new
            ]

        def edit() -> str:
            text = self.text
            for place, value in changes:
                text = self._format.put(text, place, value)
            return text

        return self._checked(edit, self._servers | {self._name: (self._entry or {}) | settings})

    def without_entry(self) -> str:
        if self._entry is None:
            return self.text
        others = {name: entry for name, entry in self._servers.items() if name != self._name}
        path = [self._host.section, self._name]
        return self._checked(lambda: self._format.remove(self.text, path), others)

    def save(self, text: str) -> Path | None:
        """Write the file. Returns the path of its backup, if there was a file to back up."""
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

    def _checked(self, edit: Callable[[], str], servers: dict[str, Any]) -> str:
        """Read an edit back, and refuse it unless it changed only what was meant."""
        section = self._host.section
        with suppress(ValueError, RecursionError, TOMLKitError):
            if {section: {}} | self._format.read(text := edit()) == self._data | {section: servers}:
                return text
        self._refuse("its layout cannot be edited safely")

    def _refuse(self, reason: str) -> NoReturn:
        message = f"{self.path} was left as it is, because {reason}"
        raise CannotRun(report("install/config", message))
