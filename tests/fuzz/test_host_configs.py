"""A host's file gains or loses one entry, or is left as it is."""

import json
import re

import pytest

from dockyard.base.diagnostics import CannotRun
from dockyard.ship.install import json_config, toml_config
from dockyard.ship.install.install import HostFile
from dockyard.ship.install.known import HOSTS
from tests.fuzz.mutations import damaged_bytes, damaged_json, fuzz
from tests.ship.install.test_install import SAMPLES

OTHER = {"command": "x", "args": ["a"], "env": {"KEY": "1"}}
SETTINGS = {"theme": "dark", "mcpServers": {"other": OTHER, "harbour": OTHER, "last": {}}}
TOML = [
    "mcp_servers.other.command = 'x' # One\nmcp_servers.harbour.command = 'x'\n[a]\nb = 1 # Two\n",
    "mcp_servers = { other = { command = 'x' } } # One\n",
    "[mcp_servers.harbour]\ncommand = 'x'\n# One\n[a]\nb = '''\n[mcp_servers.harbour]\n'''\n[mcp_servers.harbour.env]\nA = 2027-01-02\n# Two\n[[c]]\nd = nan\n",
    "[mcp_servers.a]\nb = [\n  [1]\n]\n[x] # One\n[mcp_servers]\nharbour.command = 'x'\n",
]
TOKENS = [
    b"// c\n",
    b"/* c */",
    b"# c\n",
    b",",
    b"\r",
    b"\n",
    b"\n\n",
    b" ",
    b"[a]\n",
    b"a.b = 1\n",
]


def any_file(random, host):
    if host == "claude" and random.random() < 0.5:
        return damaged_json(random, SETTINGS)
    marks = random.choice(["«.*?»", "[«»]"])
    texts = [re.sub(marks, "", text, flags=re.DOTALL) for name, text in SAMPLES if name == host]
    texts += TOML if host == "codex" else [json.dumps(SETTINGS, indent=2)]
    return damaged_bytes(random, random.choice(texts).encode(), TOKENS)


def others_in(text, host):
    """All but the one entry, as text, since NaN does not equal itself."""
    settings = (toml_config if host.is_toml else json_config).read(text)
    servers = settings.pop(host.section, {})
    entry = servers.pop("harbour", None)
    return entry, json.dumps([settings, servers], sort_keys=True, default=str)


@pytest.mark.parametrize("name", ["claude", "codex"])
@fuzz(500)
def test_only_the_one_entry_changes(tmp_path_factory, name, random):
    host, path = HOSTS[name], tmp_path_factory.getbasetemp() / f"{name}.config"
    path.write_bytes(any_file(random, name))
    is_added = random.random() < 0.5
    try:
        file = HostFile(host, path, "harbour")
        file.user_environment()
        edited = file.with_entry(["py", "-x"]) if is_added else file.without_entry()
    except CannotRun as refusal:
        assert refusal.diagnostic.code == "install/config"
        assert "layout" not in refusal.diagnostic.message
        return
    entry, others = others_in(edited.encode().decode(), host)
    old_entry, old_others = others_in(file.text, host)
    assert others == old_others
    assert (entry and entry["args"]) == (["-x"] if is_added else None)
    if old_entry is None:
        remaining = iter(edited.replace(" ", ""))
        assert all(character in remaining for character in file.text.replace(" ", ""))
