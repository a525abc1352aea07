"""Check a JWT access token, and say who it speaks for."""

import json
import time
from collections import OrderedDict
from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

import jwt

from dockyard.runtime.auth.keys import IssuerKeys
from dockyard.runtime.core.caller import Principal
from dockyard.runtime.core.content import Json
from dockyard.runtime.core.descriptor import Auth

ALGORITHMS = {
    **dict.fromkeys(("RS256", "RS384", "RS512", "PS256", "PS384", "PS512"), "RSA"),
    **dict.fromkeys(("ES256", "ES384", "ES512"), "EC"),
    "EdDSA": "OKP",
}
"""Each with its type of key. With a shared secret, whoever can check a token can forge one."""

_LONGEST_TOKEN = 16 * 1024
_MOST_REMEMBERED = 4096
_CLOCK_SKEW_SECONDS = 60
_EXPIRED = "The access token has expired."
_REASONS = {
    jwt.ExpiredSignatureError: _EXPIRED,
    jwt.ImmatureSignatureError: "The access token is not valid yet.",
    jwt.InvalidIssuerError: "The access token is from another issuer.",
    jwt.MissingRequiredClaimError: "The access token lacks one of iss, exp and sub.",
}


class InvalidToken(Exception):
    """The message says why in fixed words, which hold nothing of the token."""


class _Verified(NamedTuple):
    key_id: str | None
    key: Json
    claims: str
    """As JSON, so that each request gets a copy of its own."""


class TokenVerifier:
    def __init__(self, auth: Auth, tool_scopes: Iterable[str] = ()) -> None:
        self._auth = auth
        self._scopes_with_a_uri = {s for s in (*auth.required_scopes, *tool_scopes) if "://" in s}
        self._keys = IssuerKeys(auth.issuer)
        self._verified: OrderedDict[bytes, _Verified] = OrderedDict()
        """By the token's hash. Checking a signature costs more than all the rest of a call."""

    async def verify(self, token: str) -> Principal:
        """Raises `InvalidToken` or `IssuerUnavailable`."""
        digest = sha256(token.encode()).digest()
        verified = self._verified.get(digest)
        if not verified or verified.key not in await self._keys.find(verified.key_id):
            verified = self._verified[digest] = await self._verify_anew(token)
            if len(self._verified) > _MOST_REMEMBERED:
                self._verified.popitem(last=False)
        return _principal(json.loads(verified.claims), self._scopes_with_a_uri)

    async def _verify_anew(self, token: str) -> _Verified:
        header = _header_of(token)
        algorithm = header.get("alg")
        if not isinstance(algorithm, str) or algorithm not in ALGORITHMS:
            raise InvalidToken("The access token is not signed with an allowed algorithm.")
        for key in await self._keys.find(header.get("kid")):
            if _may_sign(key, algorithm) and (claims := self._claims(token, key, algorithm)):
                self._check_audience(claims)
                return _Verified(header.get("kid"), key, json.dumps(claims))
        raise InvalidToken("The access token is not signed by a key of the issuer.")

    def _check_audience(self, claims: Json) -> None:
        # Cognito's ID tokens name the client as their audience.
        if claims.get("token_use", "access") != "access":
            raise InvalidToken("This is not an access token.")
        if (named := claims.get("aud")) is None:
            if claims.get("client_id") not in self._auth.audience:
                raise InvalidToken(
                    "The access token has no audience, and its client is not listed."
                )
            return
        ours = [each.removesuffix("/") for each in self._auth.audience or [self._auth.resource]]
        theirs = named if isinstance(named, list) else [named]
        if not any(isinstance(each, str) and each.removesuffix("/") in ours for each in theirs):
            raise InvalidToken("The access token is for another resource.")

    def _claims(self, token: str, key: Json, algorithm: str) -> Json | None:
        """None if `key` did not sign the token."""
        try:
            claims: Json = jwt.decode(
                token,
                jwt.PyJWK(key, algorithm),
                algorithms=[algorithm],
                issuer=[self._auth.issuer],
                leeway=_CLOCK_SKEW_SECONDS,
                options={"require": ["iss", "exp", "sub"], "verify_aud": False},
            )
        except (jwt.InvalidSignatureError, jwt.InvalidKeyError, jwt.PyJWKError):
            return None
        except (jwt.PyJWTError, TypeError, ValueError, OverflowError) as error:
            raise InvalidToken(
                _REASONS.get(type(error), "The access token is malformed.")
            ) from None
        return claims


def _header_of(token: str) -> Json:
    if len(token) > _LONGEST_TOKEN:
        raise InvalidToken("The access token is too long.")
    try:
        return jwt.get_unverified_header(token)
    except (jwt.PyJWTError, RecursionError, ValueError):
        raise InvalidToken("The access token is not a JWT.") from None


def _may_sign(key: Json, algorithm: str) -> bool:
    return (
        key.get("kty") == ALGORITHMS[algorithm]
        and key.get("use", "sig") == "sig"
        and key.get("alg", algorithm) == algorithm
    )


def _principal(claims: Json, scopes_with_a_uri: set[str]) -> Principal:
    # An issuer's clock may run ahead of this one, but no token outlives its expiry.
    if not float(claims["exp"]) > time.time():
        raise InvalidToken(_EXPIRED)
    if not claims["sub"]:
        raise InvalidToken("The access token has an empty subject.")
    client_id = next(filter(None, map(claims.get, ("client_id", "azp", "cid", "appid"))), None)
    scopes = _scopes(claims, scopes_with_a_uri)
    return Principal(claims["sub"], scopes, claims["iss"], client_id and str(client_id), claims)


def _scopes(claims: Json, scopes_with_a_uri: set[str]) -> frozenset[str]:
    # An app's own token has `roles` and no scopes. So may an ID token, but that names no client.
    roles = claims.get("roles") if claims.keys() & {"azp", "appid"} else None
    granted = claims.get("scope", claims.get("scp", roles))
    listed = granted.split() if isinstance(granted, str) else granted
    scopes = frozenset(map(str, listed)) if isinstance(listed, list) else frozenset()
    if "scope" in claims or isinstance(claims.get("scp"), list):
        return scopes
    # In this form, which is Entra ID's, `api://harbour/read` is granted as `read`.
    return scopes | {scope for scope in scopes_with_a_uri if scope.rpartition("/")[2] in scopes}
