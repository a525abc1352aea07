"""A stream tells its caller only what that caller may know, and only while its token lasts."""

import time
from contextlib import closing

import pytest

from tests.runtime.issuer import RESOURCE, Issuer
from tests.runtime.servers import (
    LEGACY,
    MODERN,
    HttpServer,
    call,
    events_in,
    generated_copy,
    messages_in,
    request,
)
from tests.runtime.yard import TASKS

NOTES = ["ferry://notes/ada", "ferry://notes/bo"]


@pytest.fixture(scope="module")
def signed_in(ferry, tmp_path_factory):
    with closing(Issuer()) as issuer:
        auth = [("tools:", f"auth: {{issuer: '{issuer.url}', resource: '{RESOURCE}'}}\ntools:")]
        root = generated_copy(ferry, tmp_path_factory.mktemp("auth") / "ferry", auth).root
        with HttpServer(root, "-m", "ferry") as server:

            def signed_in(era=MODERN, **claims):
                return server.client(
                    era, headers={"authorization": f"Bearer {issuer.token(**claims)}"}
                )

            yield signed_in


def test_whoever_may_not_read_a_resource_cannot_subscribe_to_it(signed_in):
    modern, older = signed_in(sub="bo"), signed_in(LEGACY, sub="bo")
    refused, taken = (
        older.ask(request("resources/subscribe", {"uri": uri}, era=LEGACY)) for uri in NOTES
    )
    assert (refused["error"]["message"], taken["result"]) == ("This is not your note.", {})
    listen = request("subscriptions/listen", {"notifications": {"resourceSubscriptions": NOTES}})
    with modern.stream(listen) as first, older.stream() as second:
        streams = [events_in(each.iter_lines()) for each in (first, second)]
        assert next(streams[0])["params"]["notifications"] == {"resourceSubscriptions": NOTES[1:]}
        modern.call("announce")
        assert [next(stream)["params"]["uri"] for stream in streams] == [NOTES[1]] * 2


def test_too_many_subscriptions_are_refused_at_once(signed_in):
    uris = [f"ferry://notes/{number}" for number in range(1025)]
    listen = request("subscriptions/listen", {"notifications": {"resourceSubscriptions": uris}})
    assert "at most 1024 resources" in signed_in().ask(listen)["error"]["message"]


def test_streams_end_when_their_token_expires(signed_in, tmp_path):
    lasting = signed_in()
    created = lasting.ask(call("account", {"folder": str(tmp_path)}, capabilities=TASKS))
    wanted = {"notifications": {"taskIds": [task_id := created["result"]["taskId"]]}}
    expiry = time.time() + 4
    modern, older = signed_in(exp=expiry), signed_in(LEGACY, exp=expiry)
    with (
        modern.stream(request("subscriptions/listen", wanted, capabilities=TASKS)) as listening,
        older.stream() as session,
    ):
        waited = messages_in(older.post(request("tasks/result", {"taskId": task_id}, era=LEGACY)))
        assert "access token has expired" in waited[-1]["error"]["message"]
        assert "result" in list(events_in(listening.iter_lines()))[-1]
        assert list(events_in(session.iter_lines())) == []
    (tmp_path / "go").touch()
