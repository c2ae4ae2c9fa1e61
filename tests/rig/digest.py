"""The camera's side of a digest login (RFC 7616), as an `answer` for a FaultyCamera."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from urllib.request import parse_http_list, parse_keqv_list

from rig.faulty_camera import Request

HASHES = {"MD5": "md5", "SHA-256": "sha256", "SHA-512-256": "sha512_256"}


@dataclass
class Digest:
    password: str
    algorithms: tuple[str, ...] = ("SHA-256",)  # offered in this order
    then: Callable[[Request], bytes | None] = lambda request: None
    uses: int = 1000  # of a nonce, which then expires without being called stale
    accepted: int = 0
    refused: int = 0

    @property
    def nonce(self) -> str:
        return f"nonce{self.accepted // self.uses}"

    def __call__(self, request: Request) -> bytes | None:
        scheme, _, text = request.header("Authorization").partition(" ")
        if scheme == "Digest" and self._is_right(request, parse_keqv_list(parse_http_list(text))):
            self.accepted += 1
            return self.then(request)
        self.refused += bool(scheme)
        challenge = f'Digest realm="a, b", qop="auth-int, auth", nonce="{self.nonce}", opaque="o"'
        offers = [
            f"WWW-Authenticate: {challenge}, algorithm={name}\r\n" for name in self.algorithms
        ]
        return request.reply("401 Unauthorized", "".join(offers))

    def _is_right(self, request: Request, given: dict[str, str]) -> bool:
        def digest(*parts: str) -> str:
            name = HASHES[given["algorithm"].removesuffix("-sess")]
            return hashlib.new(name, ":".join(parts).encode()).hexdigest()

        secret = digest("admin", "a, b", self.password)
        if given["algorithm"].endswith("-sess"):
            secret = digest(secret, self.nonce, given["cnonce"])
        target = digest(request.method, request.target)
        right = digest(secret, self.nonce, given["nc"], given["cnonce"], "auth", target)
        return (given["response"], given["uri"], given["opaque"]) == (right, request.target, "o")
