"""Check a JWT access token, and say who it speaks for."""

import json
import time
from collections import OrderedDict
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
    jwt.InvalidAudienceError: "The access token is for another resource.",
    jwt.InvalidIssuerError: "The access token is from another issuer.",
    jwt.MissingRequiredClaimError: "The access token lacks one of iss, aud, exp and sub.",
}


class InvalidToken(Exception):
    """The message says why in fixed words, which hold nothing of the token."""


class _Verified(NamedTuple):
    key_id: str | None
    key: Json
    claims: str
    """As JSON, so that each request gets a copy of its own."""


class TokenVerifier:
    def __init__(self, auth: Auth) -> None:
        self._auth = auth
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
        return _principal(json.loads(verified.claims))

    async def _verify_anew(self, token: str) -> _Verified:
        header = _header_of(token)
        algorithm = header.get("alg")
        if not isinstance(algorithm, str) or algorithm not in ALGORITHMS:
            raise InvalidToken("The access token is not signed with an allowed algorithm.")
        for key in await self._keys.find(header.get("kid")):
            if _may_sign(key, algorithm) and (claims := self._claims(token, key, algorithm)):
                return _Verified(header.get("kid"), key, json.dumps(claims))
        raise InvalidToken("The access token is not signed by a key of the issuer.")

    def _claims(self, token: str, key: Json, algorithm: str) -> Json | None:
        """None if `key` did not sign the token."""
        try:
            claims: Json = jwt.decode(
                token,
                jwt.PyJWK(key, algorithm),
                algorithms=[algorithm],
                audience=self._auth.resource,
                issuer=[self._auth.issuer],
                leeway=_CLOCK_SKEW_SECONDS,
                options={"require": ["iss", "aud", "exp", "sub"]},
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


def _principal(claims: Json) -> Principal:
    # An issuer's clock may run ahead of this one, but no token outlives its expiry.
    if not float(claims["exp"]) > time.time():
        raise InvalidToken(_EXPIRED)
    if not claims["sub"]:
        raise InvalidToken("The access token has an empty subject.")
    granted = claims.get("scope", claims.get("scp"))
    listed = granted.split() if isinstance(granted, str) else granted
    scopes = frozenset(map(str, listed)) if isinstance(listed, list) else frozenset()
    client_id = claims.get("client_id") or claims.get("azp")
    return Principal(
        claims["sub"], scopes, claims["iss"], str(client_id) if client_id else None, claims
    )
