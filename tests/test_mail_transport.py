"""How the mail server is reached. Other hosts appear only in decisions: no test connects to one."""

from contextlib import closing
from email.message import EmailMessage
from pathlib import Path

import pytest

from smtp import MailServer
from turnledger.mail.transport import PASSWORD_VARIABLE, ServerError, Session, choose_server
from turnledger.results import SmtpLogin
from turnledger.settings import Email

LOGIN = ("ops", "s3cret-word")


@pytest.fixture(autouse=True)
def password(monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, LOGIN[1])


def choose(login=None, **keys):
    return choose_server(Email(sender="a@example.com", **keys), Path(), login)


def send(server, login=None, **keys):
    keys = {"host": server.host, "port": server.port, "ca_file": server.ca_file and str(server.ca_file)} | keys
    with closing(Session(choose(login, **keys))) as session:
        return session.send(EmailMessage(), "a@example.com", ["b@example.com"])


@pytest.mark.parametrize(
    ("keys", "security", "port"),
    [
        ({}, "none", 25),
        ({"host": "::1", "port": 1025}, "none", 1025),
        ({"host": "127.0.0.1", "username": "ops"}, "starttls", 587),
        ({"host": "smtp.example.com"}, "starttls", 587),
        ({"host": "smtp.example.com", "port": 25}, "starttls", 25),
        ({"host": "localhost.example.com"}, "starttls", 587),
        ({"host": "127.0.0.1.example.com"}, "starttls", 587),
        ({"host": "192.0.2.1"}, "starttls", 587),
        ({"host": "smtp.example.com", "port": 465}, "tls", 465),
        ({"host": "smtp.example.com", "security": "tls"}, "tls", 465),
        ({"host": "smtp.example.com", "security": "none"}, "none", 25),
        ({"login": SmtpLogin(host="smtp.example.com", port=2525)}, "starttls", 2525),
    ],
)
def test_default_security_and_port(keys, security, port):
    server = choose(**keys)
    assert (server.security, server.port) == (security, port)
    assert LOGIN[1] not in repr(server)


@pytest.mark.parametrize(
    "keys",
    [
        {"host": "smtp.example.com", "username": "ops", "security": "none"},
        {"security": "none", "login": SmtpLogin(host="smtp.example.com", username="ops", password="x")},
    ],
)
def test_a_password_never_leaves_the_machine_unencrypted(keys):
    with pytest.raises(ServerError, match="unencrypted"):
        choose(**keys)


def test_a_username_needs_its_password(monkeypatch):
    monkeypatch.delenv(PASSWORD_VARIABLE)
    with pytest.raises(ServerError, match=PASSWORD_VARIABLE):
        choose(username="ops")


@pytest.mark.parametrize(("security", "keys"), [("starttls", {}), ("tls", {"security": "tls"})])
def test_mail_goes_encrypted_and_logged_in(tmp_path, security, keys):
    with MailServer(tmp_path, security=security, login=LOGIN) as server:
        assert send(server, username="ops", **keys) == {}
    assert [(delivery.is_encrypted, delivery.username) for delivery in server.deliveries] == [(True, "ops")]


@pytest.mark.parametrize(
    ("options", "keys", "words"),
    [
        ({"security": "starttls"}, {"ca_file": None}, "not trusted"),
        ({"security": "tls"}, {"ca_file": None, "security": "tls"}, "not trusted"),
        ({"security": "starttls", "certified_name": "other.test"}, {}, "not trusted .*mismatch"),
        ({"security": "starttls"}, {"ca_file": "missing.pem"}, "missing.pem could not be read"),
        ({"security": "none"}, {}, "does not offer STARTTLS"),
        ({"security": "none"}, {"security": "tls"}, "could not be reached"),
    ],
)
def test_an_unverified_server_gets_neither_password_nor_mail(tmp_path, options, keys, words):
    with MailServer(tmp_path, login=LOGIN, **options) as server, pytest.raises(ServerError, match=words):
        send(server, username="ops", **keys)
    assert (server.login_attempts, server.deliveries) == (0, [])


def test_a_wrong_password_is_not_repeated(tmp_path):
    with MailServer(tmp_path, security="starttls", login=LOGIN) as server, pytest.raises(ServerError) as caught:
        send(server, SmtpLogin(username="ops", password="wrong-word"))
    assert "refused the login of ops" in str(caught.value)
    assert "wrong-word" not in str(caught.value)
