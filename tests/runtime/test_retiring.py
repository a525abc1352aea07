"""A renamed tool stays callable and keeps its tasks, and a deprecated one says so in Logbook."""

from copy import copy
from dataclasses import replace

from dockyard import Principal
from dockyard.testing import Client


def changed(app, section, old_name, **fields):
    """The app as a later manifest would have it."""
    later, entries = copy(app), dict(getattr(app.descriptor, section))
    entry = replace(entries.pop(old_name), **fields)
    loaders = {entry.name: getattr(app.loaders, section)[old_name]}
    later.descriptor = replace(app.descriptor, **{section: entries | {entry.name: entry}})
    later.loaders = replace(app.loaders, **{section: getattr(app.loaders, section) | loaders})
    return later


def test_a_former_name_is_callable_and_unlisted_and_its_task_goes_on(yard_app, era, tmp_path):
    options = {"protocol": era, "store_url": f"sqlite:///{tmp_path}/store.db"}
    with Client(yard_app, **options) as before:
        (task := before.start("repair")).wait()
    renamed = changed(yard_app, "tools", "repair", name="mend", formerly=["repair"])
    yes = {"confirm": {"approved": True}}
    with Client(renamed, **options) as after:
        assert "repair" not in [tool["name"] for tool in after.list_tools()]
        assert after.resume(task).result(yes).output.name == "job"
        assert after.call("repair", answers=yes).output.name == "job"


def test_a_former_name_needs_the_tools_scopes(app):
    renamed = changed(app, "tools", "about", name="me", formerly=["about"], scopes=["read"])
    with Client(renamed, principal=Principal("ada")) as client:
        assert "needs the scopes: read" in client.call("about").text


def test_using_what_is_deprecated_raises_a_flag(app):
    later = app
    for section, name in (("tools", "greet"), ("prompts", "plan"), ("resources", "tides")):
        later = changed(later, section, name, deprecated="Use another.")
    with Client(later) as client:
        events = app.logbook.reader()
        client.call("about")
        client.call("greet", {"name": "Ada"})
        client.get_prompt("plan", {"vessel": "Tern"})
        client.read_resource("marina://tides/1")
        flags = [event.payload["flags"] for event in events.take() if event.phase == "end"]
    assert flags == [[], *[["deprecated"]] * 3]
