"""The SMTP server: how safely to reach it, and what its refusals mean."""

import ipaddress
import os
import smtplib
import ssl
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import EmailMessage
from pathlib import Path

from turnledger.errors import TurnledgerError, did_you_mean
from turnledger.results import SmtpLogin
from turnledger.settings import SETTINGS_FILE, Email

PASSWORD_VARIABLE = "TURNLEDGER_SMTP_PASSWORD"
USUAL_PORTS = {"none": 25, "starttls": 587, "tls": 465}
PORT_ADVICE = 'Check email.host, email.port and email.security: port 465 usually wants "tls", and 587 "starttls".'


class ServerError(TurnledgerError):
    """No email at all can be sent."""

    def __init__(self, finding: str, fix: str) -> None:
        super().__init__(f"{finding} {fix}")
        self.finding, self.fix = finding, fix


@dataclass(frozen=True)
class Server:
    host: str
    port: int
    security: str
    ca_file: Path | None
    username: str | None
    password: str | None = field(repr=False)
    timeout_seconds: float

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


def mailbox(address: str) -> str:
    """Without the display name."""
    return address.rpartition("<")[2].removesuffix(">")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def choose_server(email: Email, project_dir: Path, login: SmtpLogin | None) -> Server:
    """Decides everything about the connection, without making it."""
    login = login or SmtpLogin()
    host, port, username = login.host or email.host, login.port or email.port, login.username or email.username
    password = login.password or os.environ.get(PASSWORD_VARIABLE)
    default = "tls" if port == USUAL_PORTS["tls"] else "none" if is_loopback(host) and not username else "starttls"
    security = login.security or email.security or default
    if security not in USUAL_PORTS:
        raise ServerError(f"{security!r} is no kind of mail security.", did_you_mean(security, USUAL_PORTS))
    if username and security == "none" and not is_loopback(host):
        raise ServerError(
            f'With security "none", the password would travel to {host} unencrypted, so no connection was made.',
            f'Set email.security to "starttls" or "tls" in {SETTINGS_FILE}, or take out the username.',
        )
    if username and not password:
        raise ServerError(f"There is no password for the mail user {username}.", f"Set {PASSWORD_VARIABLE}.")
    if username and not f"{username}{password}".isascii():
        raise ServerError("The mail username or password is not plain ASCII.", "Use a login that is.")
    ca_file = project_dir / Path(email.ca_file).expanduser() if email.ca_file else None
    return Server(host, port or USUAL_PORTS[security], security, ca_file, username, password, email.timeout_seconds)


def _tls_context(server: Server) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=server.ca_file)
    except OSError as error:
        raise ServerError(
            f"{server.ca_file} could not be read as certificates ({error.strerror}).",
            "Point email.ca_file at the PEM file of the authority that signed the mail server's certificate.",
        ) from None


def _reply(code: int, text: bytes | str) -> str:
    return " ".join(f"{code} {text.decode(errors='replace') if isinstance(text, bytes) else text}".split())[:200]


def _cause(error: Exception) -> str:
    return _reply(error.smtp_code, error.smtp_error) if isinstance(error, smtplib.SMTPResponseException) else str(error)


class Session:
    """Connects when first needed, and again after a failed email."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._client: smtplib.SMTP | None = None

    def connect(self) -> smtplib.SMTP:
        if self._client:
            return self._client
        try:
            return self._open()
        except ServerError:
            self.close()
            raise
        except (OSError, UnicodeError) as error:
            self.close()
            raise self._explain(error) from None

    def _open(self) -> smtplib.SMTP:
        server = self._server
        address, timeout = (server.host, server.port), server.timeout_seconds
        context = None if server.security == "none" else _tls_context(server)
        client: smtplib.SMTP
        if server.security == "tls":
            client = self._client = smtplib.SMTP_SSL(*address, timeout=timeout, context=context)
        else:
            client = self._client = smtplib.SMTP(*address, timeout=timeout)
        client.ehlo_or_helo_if_needed()
        if server.security == "starttls":
            if not client.has_extn("starttls"):
                raise ServerError(
                    f"The mail server {server} does not offer STARTTLS, and mail is never sent in plain text instead.",
                    'Use a port that offers it, or set email.security = "none" for a relay on a network you trust.',
                )
            client.starttls(context=context)
        if server.username and server.password:
            client.login(server.username, server.password)
        return client

    def _explain(self, error: Exception) -> ServerError:
        server = self._server
        if isinstance(error, ssl.SSLCertVerificationError):
            return ServerError(
                f"The certificate of the mail server {server} is not trusted ({error.verify_message}).",
                "Set email.host to the name on the certificate; for a private authority, set email.ca_file.",
            )
        if isinstance(error, smtplib.SMTPAuthenticationError):
            # Only the code: a server's own words could repeat what it was sent.
            return ServerError(
                f"The mail server {server} refused the login of {server.username} ({error.smtp_code}).",
                f"Check email.username and {PASSWORD_VARIABLE}, or the Airflow connection.",
            )
        if isinstance(error, smtplib.SMTPNotSupportedError):
            return ServerError(
                f"The mail server {server} offers no login on this connection.",
                'Set email.security to "starttls" or "tls", or take out email.username.',
            )
        return ServerError(f"The mail server {server} could not be reached ({_cause(error)}).", PORT_ADVICE)

    def send(self, message: EmailMessage, sender: str, recipients: list[str]) -> dict[str, str]:
        """Returns the reason for each recipient who was refused. The others have the email."""
        client = self.connect()
        try:
            refused = client.sendmail(mailbox(sender), recipients, message.as_bytes())
        except smtplib.SMTPRecipientsRefused as error:
            self.close()
            # A server that is shutting down stops at the first recipient, and the rest were not served either.
            last = [*error.recipients.values()][-1]
            refused = {recipient: error.recipients.get(recipient, last) for recipient in recipients}
        except OSError as error:
            self.close()
            raise TurnledgerError(f"The mail server {self._server} did not take it ({_cause(error)}).") from None
        return {recipient: _reply(*reply) for recipient, reply in refused.items()}

    def close(self) -> None:
        client, self._client = self._client, None
        if client:
            with suppress(OSError):
                client.quit()
            client.close()
