"""The protected example, served for real against an issuer on loopback."""

import asyncio
import json
import time
from contextlib import closing
from types import SimpleNamespace

import jwt
import pytest
from fastapi import FastAPI
from starlette.testclient import TestClient

from dockyard.runtime import App
from dockyard.runtime.auth import OAuth, keys, tokens
from dockyard.runtime.auth.keys import IssuerUnavailable
from dockyard.runtime.auth.tokens import InvalidToken, TokenVerifier
from dockyard.runtime.core.descriptor import Auth
from tests.runtime.issuer import RESOURCE, Issuer, Key
from tests.runtime.servers import (
    LEGACY,
    MODERN,
    HttpServer,
    accept,
    call,
    events_in,
    generated_copy,
    messages_in,
    notification,
    request,
    text_of,
    web,
)
from tests.support.programs import REPOSITORY

METADATA_URL = "https://notes.example/.well-known/oauth-protected-resource/mcp"
NOTE = {"title": "Tides", "text": "High at noon."}
ASKING_TOOL = "tools:\n  - {name: sure, description: Ask., handler: notes.asking.sure}\n"
ASKING_HANDLER = """
from pydantic import BaseModel

class Sure(BaseModel):
    sure: bool

async def sure(ctx):
    await ctx.ask("sure", Sure, "Sure?")
    return f"{ctx.principal.subject} of {ctx.principal.client_id}"
"""


@pytest.fixture(scope="module")
def issuer():
    with closing(Issuer()) as issuer:
        issuer.keys = [Key("RS256"), Key("EdDSA"), Key()]
        yield issuer


@pytest.fixture(scope="module")
def server(issuer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("notes")
    project = generated_copy(
        REPOSITORY / "docs/examples/protected",
        folder / "project",
        [("https://login.example", issuer.url), ("tools:\n", ASKING_TOOL)],
        {"notes/asking.py": ASKING_HANDLER},
    )
    env = {
        "DOCKYARD_STORE_URL": f"sqlite:///{folder}/store.db",
        "DOCKYARD_LOGBOOK_ADDR": "127.0.0.1:0",
    }
    with HttpServer(project.root, "-m", "dockyard", "run", env=env) as server:
        server.folder = folder
        yield server


def signed_in(server, token, era=MODERN):
    return server.client(era, headers={"authorization": f"Bearer {token}"})


def test_without_a_token_the_challenge_leads_to_the_metadata(server, issuer):
    for response in (server.client().post(call("list_notes")), web.get(server.url)):
        assert response.status_code == 401
        challenge = f'Bearer scope="notes:read", resource_metadata="{METADATA_URL}"'
        assert response.headers["www-authenticate"] == challenge
    metadata = web.get(METADATA_URL.replace("https://notes.example", server.origin)).json()
    assert (metadata["resource"], metadata["authorization_servers"]) == (RESOURCE, [issuer.url])
    assert metadata["scopes_supported"] == ["notes:read"]


def test_under_a_mount_the_challenge_leads_to_metadata_that_is_served(server):
    descriptor = server.folder / "project/notes/generated/descriptor.json"
    host = FastAPI()
    host.mount("/agents", App(descriptor, format_version=2, parts=lambda: [OAuth]).asgi())
    host.mount("/unguarded", App(descriptor, format_version=2).asgi())
    with TestClient(host, base_url="https://notes.example") as client:
        challenge = client.get("/agents/mcp").headers["www-authenticate"]
        assert client.get(challenge.split('"')[-2]).json()["resource"] == RESOURCE
        assert client.get("/unguarded/mcp").status_code == 503


def test_only_health_and_metadata_are_open_and_the_resources_host_is_allowed(server):
    assert web.get(f"{server.origin}/healthz", headers={"host": "notes.example"}).status_code == 200
    assert web.get(f"{server.origin}/obs/v1/stream").status_code == 404


@pytest.mark.parametrize("key", range(3))
def test_each_user_of_one_client_has_notes_of_their_own(server, issuer, era, key):
    ada, bo = (
        signed_in(server, issuer.token(issuer.keys[key], sub=f"{name}{era}{key}"), era)
        for name in ("ada", "bo")
    )
    assert text_of(ada.call("write_note", NOTE)) == "The note was saved."
    assert ada.call("list_notes")["result"]["structuredContent"] == {"notes": [NOTE]}
    assert bo.call("list_notes")["result"]["structuredContent"] == {"notes": []}


def borrowed_id(issuer):
    stranger = Key()
    stranger.id = issuer.keys[-1].id
    return issuer.token(stranger)


BAD_TOKENS = {
    "has expired": lambda issuer: issuer.token(exp=time.time() - 1),
    "not valid yet": lambda issuer: issuer.token(nbf=time.time() + 300),
    "another resource": lambda issuer: issuer.token(aud="https://other.example/mcp"),
    "for another resource": lambda issuer: issuer.token(aud=["https://notes.example"]),
    "another issuer": lambda issuer: issuer.token(iss=issuer.url[:-1]),
    "has no audience": lambda issuer: issuer.token(aud=None),
    "lacks one of iss": lambda issuer: issuer.token(iss=None),
    "exp and sub": lambda issuer: issuer.token(exp=None),
    "and sub": lambda issuer: issuer.token(sub=None),
    "empty subject": lambda issuer: issuer.token(sub=""),
    "malformed": lambda issuer: issuer.token(exp=[1]),
    "an allowed algorithm": lambda issuer: jwt.encode(issuer.claims(), None, "none"),
    "allowed algorithm": lambda issuer: jwt.encode(issuer.claims(), "k" * 32, "HS256"),
    "a key of the issuer": lambda issuer: issuer.token(Key()),
    "not signed by a key": borrowed_id,
    "not a JWT": lambda issuer: "opaque",
    "too long": lambda issuer: issuer.token(padding="x" * 20_000),
}


@pytest.mark.parametrize("reason", BAD_TOKENS)
def test_a_bad_token_is_refused_with_the_reason(server, issuer, reason):
    response = signed_in(server, BAD_TOKENS[reason](issuer)).post(call("list_notes"))
    assert response.status_code == 401
    assert response.headers["www-authenticate"].startswith('Bearer error="invalid_token"')
    assert reason in response.headers["www-authenticate"]


def test_missing_scopes_are_challenged_for(server, issuer, era):
    reader = signed_in(server, issuer.token(scope=None, scp=["notes:read"], sub="reader"), era)
    response = reader.post(call("write_note", NOTE, era=era))
    assert response.status_code == 403
    assert 'error="insufficient_scope"' in response.headers["www-authenticate"]
    assert 'scope="notes:read notes:write"' in response.headers["www-authenticate"]
    assert reader.call("list_notes")["result"]["structuredContent"] == {"notes": []}
    nobody = signed_in(server, issuer.token(scope="notes:readers"))
    assert nobody.post(request("tools/list")).status_code == 403


def test_neither_a_session_id_nor_a_waiting_call_lends_a_users_rights(server, issuer):
    bo = f"Bearer {issuer.token(sub='bo')}"
    session = signed_in(server, issuer.token(sub="owner"), LEGACY)
    session.call("write_note", NOTE)
    borrowed = session.post(call("list_notes", era=LEGACY), authorization=bo)
    assert messages_in(borrowed)[-1]["result"]["structuredContent"] == {"notes": []}

    ada = signed_in(server, issuer.token())
    state = ada.call("sure")["result"]["requestState"]
    answered = call("sure", state=state, answers={"sure": accept(sure=True)})
    assert "requestState" in ada.post(answered, authorization=bo).json()["error"]["message"]
    assert text_of(signed_in(server, issuer.token()).ask(answered)) == "ada of one-client"


def test_another_user_can_neither_answer_nor_cancel_in_a_session(server, issuer):
    bo, session = f"Bearer {issuer.token(sub='bo')}", signed_in(server, issuer.token(), LEGACY)
    with session.stream(message := call("sure", era=LEGACY)) as response:
        messages = events_in(response.iter_lines())
        answer = {"jsonrpc": "2.0", "id": next(messages)["id"]}
        cancel = notification("cancelled", requestId=message["id"])
        for sent in (answer | {"result": {"action": "decline"}}, cancel):
            assert session.post(sent, authorization=bo).status_code == 202
        session.post(answer | {"result": accept(sure=True)})
        assert text_of(next(messages)) == "ada of one-client"


def test_a_token_reaches_no_log_event_or_store(server, issuer, era):
    good, expired = issuer.token(), issuer.token(exp=1)
    signed_in(server, expired).post(call("list_notes"))
    client, trace_id = signed_in(server, good, era), era.replace("-", "") * 4
    client.call("write_note", NOTE, meta={"traceparent": f"00-{trace_id}-{'1' * 16}-01"})
    seen = server.stderr
    with web.stream("GET", server.said(r"Logbook is at (\S+)")[1]) as stream:
        for event in events_in(stream.iter_lines()):
            seen += json.dumps(event)
            if (event["trace_id"], event["phase"]) == (trace_id, "end"):
                break
    seen += "".join(path.read_text("latin-1") for path in server.folder.glob("store.db*"))
    assert NOTE["text"] in seen
    for secret in (good.split(".")[2], expired.split(".")[2], client.headers.get("mcp-session-id")):
        assert secret is None or secret not in seen


def test_a_new_key_is_fetched_and_while_the_issuer_is_down_nothing_new_gets_in(server, issuer):
    known = issuer.token()
    assert signed_in(server, known).post(call("list_notes")).status_code == 200
    issuer.keys.append(Key())
    issuer.close()
    try:
        assert signed_in(server, issuer.token()).post(call("list_notes")).status_code == 503
        assert signed_in(server, known).post(call("list_notes")).status_code == 200
    finally:
        issuer.start()
    assert signed_in(server, issuer.token()).post(call("list_notes")).status_code == 200


class TestKeys:
    @pytest.fixture
    def issuer(self, monkeypatch):
        monkeypatch.setattr(keys, "BETWEEN_FETCHES_SECONDS", 0)
        with closing(Issuer()) as issuer:
            verifier = TokenVerifier(Auth(issuer=issuer.url, resource=RESOURCE))
            issuer.verify = lambda token: asyncio.run(verifier.verify(token))
            issuer.verifier = verifier
            yield issuer

    def test_keys_are_cached_and_a_burst_of_unknown_ones_shares_a_fetch(self, issuer):
        async def burst():
            checks = [issuer.verifier.verify(issuer.token(Key())) for _ in range(30)]
            return await asyncio.gather(*checks, return_exceptions=True)

        assert {issuer.verify(issuer.token()).subject for _ in range(5)} == {"ada"}
        assert {type(outcome) for outcome in asyncio.run(burst())} == {InvalidToken}
        assert issuer.key_fetches == 2

    def test_a_withdrawn_key_stops_working_once_the_cache_is_old(self, issuer, monkeypatch):
        token = issuer.token()
        issuer.verify(token)
        issuer.keys = [Key()]
        monkeypatch.setattr(keys, "FRESH_SECONDS", 0)
        with pytest.raises(InvalidToken):
            issuer.verify(token)

    def test_a_known_token_still_expires_and_shares_no_claims(self, issuer, monkeypatch):
        token = issuer.token(groups=["crew"])
        issuer.verify(token).claims["groups"].append("masters")
        assert issuer.verify(token).claims["groups"] == ["crew"]
        monkeypatch.setattr(tokens, "time", SimpleNamespace(time=lambda: time.time() + 601))
        with pytest.raises(InvalidToken, match="expired"):
            issuer.verify(token)

    def test_old_keys_bridge_an_outage_but_not_for_ever(self, issuer, monkeypatch):
        issuer.verify(issuer.token())
        issuer.close()
        monkeypatch.setattr(keys, "FRESH_SECONDS", 0)
        assert issuer.verify(issuer.token()).subject == "ada"
        monkeypatch.setattr(keys, "USABLE_SECONDS", 0)
        with pytest.raises(IssuerUnavailable):
            issuer.verify(issuer.token())

    @pytest.mark.parametrize("marked", [{"use": "enc"}, {"alg": "ES384"}, {"x": "AA"}])
    def test_a_key_that_is_not_for_this_signature_is_not_used(self, issuer, marked):
        issuer.keys[0].public |= marked
        with pytest.raises(InvalidToken):
            issuer.verify(issuer.token())

    @pytest.mark.parametrize(
        ("changed", "logged"),
        [
            ({"issuer": "https://other.example"}, "must be equal"),
            ({"jwks_uri": "keys"}, "not https"),
        ],
    )
    def test_untrustworthy_metadata_fails_closed(self, issuer, changed, logged, caplog):
        issuer.metadata |= changed
        with pytest.raises(IssuerUnavailable):
            issuer.verify(issuer.token())
        assert logged in caplog.text

    @pytest.mark.parametrize(
        "where",
        ["/.well-known/oauth-authorization-server/eu", "/eu/.well-known/openid-configuration"],
    )
    def test_an_issuer_with_a_path_is_discovered(self, where):
        with closing(Issuer("/eu", where)) as issuer:
            verifier = TokenVerifier(Auth(issuer=issuer.url, resource=RESOURCE))
            assert asyncio.run(verifier.verify(issuer.token())).issuer == issuer.url
