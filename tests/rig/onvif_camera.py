"""A mock ONVIF camera or recorder on loopback. test_onvif_peers.py holds it to ONVIF's schemas."""

import base64
import hashlib
import re
import ssl
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.etree import ElementTree
from xml.sax.saxutils import escape, quoteattr

WSDL = {
    "device": "http://www.onvif.org/ver10/device/wsdl",
    "media": "http://www.onvif.org/ver10/media/wsdl",
    "media2": "http://www.onvif.org/ver20/media/wsdl",
}
CHALLENGE = 'Digest realm="camera", qop="auth", nonce="5f2a9c", algorithm=MD5'


@dataclass
class Profile:
    uri: str
    width: int
    height: int
    source: str = "source 1"
    encoding: str = "H264"
    gop_frames: int = 10


def envelope(body: str, prologue: str = "") -> bytes:
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>{prologue}'
        '<s:Envelope xmlns:s="http://www.w3.org/2003/05/soap-envelope" '
        'xmlns:tt="http://www.onvif.org/ver10/schema" xmlns:ter="http://www.onvif.org/ver10/error">'
        f"<s:Body>{body}</s:Body></s:Envelope>"
    ).encode()


def fault(code: str, reason: str) -> bytes:
    return envelope(
        f"<s:Fault><s:Code><s:Value>s:Sender</s:Value><s:Subcode><s:Value>ter:{code}</s:Value>"
        f'</s:Subcode></s:Code><s:Reason><s:Text xml:lang="en">{reason}</s:Text></s:Reason>'
        "</s:Fault>"
    )


def elements(**children: object) -> str:
    return "".join(f"<tt:{name}>{value}</tt:{name}>" for name, value in children.items())


def md5(*parts: str) -> str:
    return hashlib.md5(":".join(parts).encode()).hexdigest()


@dataclass
class OnvifCamera:
    profiles: list[Profile]
    login: tuple[str, str] | None = None
    auth: tuple[str, ...] = ("token",)  # all that it demands, of "token" and "digest"
    services: tuple[str, ...] = ("media", "media2")
    clock_offset_s: float = 0
    calls_itself: str = ""  # HOST:PORT in the addresses of its services
    # For an operation: the status, the headers and the body to send in place of the reply, or None.
    answer: Callable[[str], tuple[int, dict[str, str], bytes] | None] = lambda operation: None
    tls: ssl.SSLContext | None = None
    port: int = 0
    bound_host: str = "127.0.0.1"

    # What it has seen.
    calls: list[str] = field(default_factory=list)  # as SERVICE.OPERATION
    wrong_logins: int = 0
    received: bytes = b""
    nonces: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        camera = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers["Content-Length"]))
                camera.received += self.headers.as_bytes() + body
                authorization = self.headers.get("Authorization", "")
                status, headers, reply = camera._respond(self.path, authorization, body)
                self.send_response_only(status)
                kind = {"Content-Type": "application/soap+xml", "Content-Length": str(len(reply))}
                date = {"Date": self.date_time_string(time.time() + camera.clock_offset_s)}
                for name, value in (kind | date | headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(reply)

        self.server = ThreadingHTTPServer((self.bound_host, self.port), Handler)
        self.port = self.server.server_port
        self.address = f"{self.bound_host}:{self.port}"
        if self.tls:
            self.server.socket = self.tls.wrap_socket(self.server.socket, server_side=True)
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self) -> None:
        self.server.shutdown()
        self.server.server_close()

    def _respond(self, path: str, authorization: str, body: bytes) -> tuple[int, dict, bytes]:
        request = ElementTree.fromstring(body)
        call = request.find("{*}Body/*")
        namespace, operation = call.tag[1:].split("}")
        service = path.removeprefix("/onvif/").removesuffix("_service")
        if namespace != WSDL.get(service):
            return 400, {}, fault("ActionNotSupported", "No such operation here")
        if instead := self.answer(operation):
            return instead
        if self.login and operation != "GetSystemDateAndTime":
            proofs = {
                "token": self._check_token(request.find("{*}Header/{*}Security/{*}UsernameToken")),
                "digest": self._check_digest(path, authorization),
            }
            verdicts = [proofs[kind] for kind in self.auth]
            if not all(verdicts):
                self.wrong_logins += False in verdicts
                refusal = fault("NotAuthorized", "The action needs a login")
                if "digest" in self.auth:
                    return 401, {"WWW-Authenticate": CHALLENGE}, refusal
                return 400, {}, refusal
        self.calls.append(f"{service}.{operation}")
        content = getattr(self, f"_{operation}")(call, service == "media2")
        tag = f"{operation}Response"
        return 200, {}, envelope(f'<{tag} xmlns="{namespace}">{content}</{tag}>')

    def _check_token(self, token: ElementTree.Element | None) -> bool | None:
        if token is None:
            return None
        username, digest, nonce, created = (
            token.findtext(f"{{*}}{name}") for name in ("Username", "Password", "Nonce", "Created")
        )
        proof = hashlib.sha1(base64.b64decode(nonce) + (created + self.login[1]).encode())
        age_s = time.time() + self.clock_offset_s - datetime.fromisoformat(created).timestamp()
        fresh = abs(age_s) < 30 and nonce not in self.nonces
        self.nonces.add(nonce)
        return fresh and username == self.login[0] and base64.b64decode(digest) == proof.digest()

    def _check_digest(self, path: str, authorization: str) -> bool | None:
        if not authorization:
            return None
        said = dict(re.findall(r'(\w+)="?([^",]*)', authorization))
        secret = md5(self.login[0], "camera", self.login[1])
        counted = (said["nc"], said["cnonce"], "auth")
        return said["response"] == md5(secret, "5f2a9c", *counted, md5("POST", path))

    def _url(self, service: str) -> str:
        scheme = "https" if self.tls else "http"
        return f"{scheme}://{self.calls_itself or self.address}/onvif/{service}_service"

    def _GetSystemDateAndTime(self, call: ElementTree.Element, media2: bool) -> str:
        now = datetime.fromtimestamp(time.time() + self.clock_offset_s, UTC)
        utc = elements(
            Time=elements(Hour=now.hour, Minute=now.minute, Second=now.second),
            Date=elements(Year=now.year, Month=now.month, Day=now.day),
        )
        clock = elements(DateTimeType="Manual", DaylightSavings="false", UTCDateTime=utc)
        return f"<SystemDateAndTime>{clock}</SystemDateAndTime>"

    def _GetServices(self, call: ElementTree.Element, media2: bool) -> str:
        return "".join(
            f"<Service><Namespace>{WSDL[name]}</Namespace><XAddr>{self._url(name)}</XAddr>"
            f"<Version>{elements(Major=2, Minor=60)}</Version></Service>"
            for name in ("device", *self.services)
        )

    def _GetCapabilities(self, call: ElementTree.Element, media2: bool) -> str:
        streaming = elements(RTP_RTSP_TCP="true")
        offered = elements(
            Device=elements(XAddr=self._url("device")),
            Media=elements(XAddr=self._url("media"), StreamingCapabilities=streaming),
        )
        return f"<Capabilities>{offered}</Capabilities>"

    def _GetProfiles(self, call: ElementTree.Element, media2: bool) -> str:
        describe = self._media2_profile if media2 else self._media_profile
        return "".join(
            f"<Profiles token={quoteattr(f'<profile & {number}>')}>{describe(profile)}</Profiles>"
            for number, profile in enumerate(self.profiles)
            if media2 or profile.encoding != "H265"
        )

    @staticmethod
    def _source(profile: Profile) -> str:
        named = elements(Name="source", UseCount=1, SourceToken=profile.source)
        return f'{named}<tt:Bounds x="0" y="0" width="{profile.width}" height="{profile.height}"/>'

    @staticmethod
    def _encoder(profile: Profile, **rest: object) -> str:
        size = elements(Width=profile.width, Height=profile.height)
        return elements(
            Name="video", UseCount=1, Encoding=profile.encoding, Resolution=size, **rest
        )

    def _media_profile(self, profile: Profile) -> str:
        group = elements(Type="IPv4", IPv4Address="0.0.0.0")
        encoder = self._encoder(
            profile,
            Quality=4,
            RateControl=elements(FrameRateLimit=10, EncodingInterval=1, BitrateLimit=512),
            H264=elements(GovLength=profile.gop_frames, H264Profile="Main"),
            Multicast=elements(Address=group, Port=0, TTL=1, AutoStart="false"),
            SessionTimeout="PT60S",
        )
        return (
            f'{elements(Name="profile")}<tt:VideoSourceConfiguration token="source">'
            f"{self._source(profile)}</tt:VideoSourceConfiguration>"
            f'<tt:VideoEncoderConfiguration token="video">{encoder}</tt:VideoEncoderConfiguration>'
        )

    def _media2_profile(self, profile: Profile) -> str:
        rate = elements(FrameRateLimit="10.0", BitrateLimit=512)
        return (
            '<Name>profile</Name><Configurations><VideoSource token="source">'
            f"{self._source(profile)}</VideoSource>"
            f'<VideoEncoder token="video" GovLength="{profile.gop_frames}">'
            f"{self._encoder(profile, RateControl=rate, Quality=4)}</VideoEncoder></Configurations>"
        )

    def _GetStreamUri(self, call: ElementTree.Element, media2: bool) -> str:
        number = re.fullmatch(r"<profile & (\d+)>", call.findtext("{*}ProfileToken"))[1]
        uri = escape(self.profiles[int(number)].uri)
        if media2:
            return f"<Uri>{uri}</Uri>"
        valid = {"InvalidAfterConnect": "false", "InvalidAfterReboot": "false", "Timeout": "PT0S"}
        return f"<MediaUri>{elements(Uri=uri, **valid)}</MediaUri>"
