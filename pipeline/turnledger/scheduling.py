"""What a scheduled run stands for, and how it logs in. Imported while DAGs are parsed, so nothing here is heavy."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from turnledger.errors import TurnledgerError, UsageError
from turnledger.results import SmtpLogin
from turnledger.settings import Email, Settings, read_settings

IMPLICIT_TLS_PORT = 465


def settings_from_env() -> Settings:
    folder = os.environ.get("TURNLEDGER_PROJECT", "")
    path = Path(folder).expanduser()
    # A missing folder would read as default settings, and so as another time zone and queue.
    if not (path.is_absolute() and path.is_dir()):
        state = f"is {folder}, which is not the full path of a folder here" if folder else "is not set"
        raise TurnledgerError(
            f"TURNLEDGER_PROJECT {state}. Set it to the project's folder, for the DAG processor and the workers."
        )
    return read_settings(path)


@dataclass(frozen=True)
class Run:
    """`due_at` is when the run was scheduled or triggered for, which a rerun keeps. All times have a zone."""

    zone: ZoneInfo
    now: datetime
    due_at: datetime
    is_manual: bool = False
    logical_date: datetime | None = None

    @property
    def page_as_of(self) -> datetime:
        """The end of the last whole day; for a manual run, the end of the day it names, or else its own time."""
        if not self.is_manual:
            return self._end_of(self._day(self._started_at) - timedelta(days=1))
        if self.logical_date is None:
            return self._started_at
        return min(self._end_of(self._day(self.logical_date)), self._started_at)

    @property
    def month(self) -> str:
        """The last whole month, or an earlier one that a manual run names."""
        last_month = self._day(self._started_at).replace(day=1) - timedelta(days=1)
        return f"{min(last_month, self._day(self._named_at)):%Y-%m}"

    @property
    def prune_as_of(self) -> datetime:
        return min(self._named_at, self._started_at)

    @property
    def _started_at(self) -> datetime:
        # In UTC, because Python compares two times of one zone by their wall clocks.
        return min(self.due_at.astimezone(UTC), self.now.astimezone(UTC))

    @property
    def _named_at(self) -> datetime:
        return self.logical_date.astimezone(UTC) if self.is_manual and self.logical_date else self._started_at

    def _day(self, moment: datetime) -> date:
        return moment.astimezone(self.zone).date()

    def _end_of(self, day: date) -> datetime:
        # Counted back from midnight: where clocks go back at midnight, 23:59 comes twice.
        midnight = datetime.combine(day + timedelta(days=1), time.min, self.zone)
        return midnight.astimezone(UTC) - timedelta(microseconds=1)


def with_security(login: SmtpLogin, extra: Mapping[str, object], email: Email) -> SmtpLogin:
    """Adds what an SMTP connection's extras say about encryption. They choose its kind, and never turn it off."""
    if extra.get("auth_type") == "oauth2":
        raise UsageError(
            f"The connection {email.connection} uses OAuth 2, which turnledger cannot. "
            "Name one with a login and password, or a relay that needs none."
        )
    # A connection written as a URI gives its extras as text.
    no_implicit_tls, no_starttls = (
        str(extra.get(key)).lower() in {"true", "1", "yes"} for key in ("disable_ssl", "disable_tls")
    )
    if no_implicit_tls != no_starttls:
        return replace(login, security="starttls" if no_implicit_tls else "tls")
    if no_starttls or not login.host or email.security in {"starttls", "tls"}:
        return login
    # The connection names its own server and leaves encryption on, whatever the settings say of theirs.
    return replace(login, security="tls" if (login.port or email.port) in {None, IMPLICIT_TLS_PORT} else "starttls")
