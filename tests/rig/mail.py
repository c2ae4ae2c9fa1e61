"""A real SMTP server, aiosmtpd, on loopback."""

import email
import email.policy
import time
from dataclasses import dataclass
from email.message import EmailMessage

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from rig import host
from rig.tls import Certificate


@dataclass
class Mail:
    time: float
    recipients: list[str]
    source: bytes

    @property
    def message(self) -> EmailMessage:
        return email.message_from_bytes(self.source, policy=email.policy.strict)

    @property
    def text(self) -> str:
        return self.message.get_body(["plain"]).get_content()

    @property
    def pictures(self) -> list[bytes]:
        return [part.get_content() for part in self.message.iter_attachments()]


class MailServer:
    """With a `certificate` it wants STARTTLS and then a login with `password`."""

    def __init__(self, certificate: Certificate | None = None, password: str = "") -> None:
        self.port = host.free_port()
        self.settings = {
            "url": f"smtp://127.0.0.1:{self.port}",
            "from": "vigil@example.org",
            "to": "ann@example.org",
        }
        self.certificate, self.password = certificate, password
        self.answer = "250 OK"
        self.mails: list[Mail] = []
        self.controller: Controller | None = None

    async def handle_DATA(self, server, session, envelope) -> str:
        if self.answer.startswith("2"):
            self.mails.append(Mail(time.time(), envelope.rcpt_tos, envelope.original_content))
        return self.answer

    def authenticate(self, server, session, envelope, mechanism, login) -> AuthResult:
        return AuthResult(success=login.password == self.password.encode(), handled=False)

    def start(self) -> None:
        secure = self.certificate and {
            "tls_context": self.certificate.server_context(),
            "require_starttls": True,
            "auth_required": True,
            "authenticator": self.authenticate,
        }
        self.controller = Controller(
            self,
            "127.0.0.1",
            self.port,
            server_hostname="localhost",
            ready_timeout=host.PATIENCE_S,
            **(secure or {}),
        )
        self.controller.start()

    def stop(self) -> None:
        if self.controller:
            self.controller.stop()
        self.controller = None
