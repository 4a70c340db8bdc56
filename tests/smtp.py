"""A mail server on the loopback address, for tests. Import the `mail_server` fixture, or use MailServer directly."""

import socket
import ssl
from dataclasses import dataclass
from email import message_from_bytes, policy
from email.message import EmailMessage

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

HOST = "127.0.0.1"


@dataclass
class Delivery:
    recipients: list[str]
    message: EmailMessage
    is_encrypted: bool
    username: str | None


class MailServer:
    """`security` is none, starttls or tls; `login` is a (username, password) that the server then requires.

    `stop()` and `start()` make an outage: the port and the mail received so far are kept.
    """

    def __init__(self, folder, *, security="none", login=None, certified_name=HOST):
        self.host, self.security, self.login = HOST, security, login
        self.deliveries = []
        self.login_attempts = 0
        self.refused_addresses = set()
        self.refused_subject = None
        self.ca_file = self._context = self._controller = None
        with socket.create_server((HOST, 0)) as probe:
            self.port = probe.getsockname()[1]
        if security != "none":
            authority = trustme.CA()
            self.ca_file = folder / f"ca-{self.port}.pem"
            authority.cert_pem.write_to_path(self.ca_file)
            self._context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            authority.issue_cert(certified_name).configure_cert(self._context)

    @property
    def messages(self):
        return [delivery.message for delivery in self.deliveries]

    def settings(self, *lines):
        """An [email] section for this server. Recipients and any other keys go in `lines`."""
        keys = ["[email]", f'host = "{HOST}"', f"port = {self.port}", 'sender = "finops@example.com"']
        keys += [f'security = "{self.security}"', f"ca_file = '{self.ca_file}'"] if self.ca_file else []
        keys += [f'username = "{self.login[0]}"'] if self.login else []
        return "\n".join([*keys, *lines, ""])

    def start(self):
        is_starttls = self.security == "starttls"
        self._controller = Controller(
            self,
            hostname=HOST,
            port=self.port,
            server_hostname="mail.test",
            ssl_context=self._context if self.security == "tls" else None,
            tls_context=self._context if is_starttls else None,
            require_starttls=is_starttls,
            authenticator=self._authenticate,
            auth_require_tls=is_starttls,
        )
        self._controller.start()
        return self

    def stop(self):
        if self._controller:
            self._controller.stop()
            self._controller = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def _authenticate(self, server, session, envelope, mechanism, given):
        self.login_attempts += 1
        username, password = given.login.decode(), given.password.decode()
        return AuthResult(success=(username, password) == self.login, handled=False, auth_data=username)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if self.login and not session.authenticated:
            return "530 Authentication required"
        if address in self.refused_addresses:
            return "550 No such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        message = message_from_bytes(envelope.content, policy=policy.default)
        if self.refused_subject and self.refused_subject in message["Subject"]:
            return "554 Message refused"
        is_encrypted = server.transport.get_extra_info("ssl_object") is not None
        self.deliveries.append(Delivery(list(envelope.rcpt_tos), message, is_encrypted, session.auth_data))
        return "250 OK"


@pytest.fixture
def mail_server(tmp_path):
    """Starts servers that stop with the test: mail_server(security="starttls", login=("ops", "secret"))."""
    started = []

    def start(**options):
        started.append(MailServer(tmp_path, **options).start())
        return started[-1]

    yield start
    for server in started:
        server.stop()
