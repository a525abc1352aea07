"""An authorization server's public side, on loopback, with real keys."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from secrets import token_hex

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

RESOURCE = "https://notes.example/mcp"

_NEW_KEY = {
    "RS256": lambda: rsa.generate_private_key(65537, 2048),
    "ES256": lambda: ec.generate_private_key(ec.SECP256R1()),
    "EdDSA": ed25519.Ed25519PrivateKey.generate,
}


class Key:
    def __init__(self, algorithm="ES256"):
        self.id, self.algorithm, self.private = token_hex(4), algorithm, _NEW_KEY[algorithm]()
        public = jwt.get_algorithm_by_name(algorithm).to_jwk(self.private.public_key(), True)
        self.public = public | {"kid": self.id}


class Issuer:
    def __init__(self, path="", metadata_path="/.well-known/oauth-authorization-server"):
        self.keys = [Key()]
        self.key_fetches = 0
        issuer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                issuer.key_fetches += self.path == "/keys"
                key_set = {"keys": [key.public for key in issuer.keys]}
                document = {metadata_path: issuer.metadata, "/keys": key_set}.get(self.path)
                self.send_response(200 if document else 404)
                self.end_headers()
                self.wfile.write(json.dumps(document).encode())

            def log_message(self, *arguments):
                pass

        self._handler, self._port = Handler, 0
        self.start()
        self.url = f"http://127.0.0.1:{self._port}{path}"
        self.metadata = {"issuer": self.url, "jwks_uri": f"http://127.0.0.1:{self._port}/keys"}

    def start(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", self._port), self._handler)
        self._port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def claims(self, **changed):
        usual = {"iss": self.url, "aud": RESOURCE, "sub": "ada", "client_id": "one-client"}
        usual |= {"exp": time.time() + 600, "scope": "notes:read notes:write"}
        return {name: value for name, value in (usual | changed).items() if value is not None}

    def token(self, key=None, **changed):
        key = key or self.keys[-1]
        return jwt.encode(self.claims(**changed), key.private, key.algorithm, {"kid": key.id})
