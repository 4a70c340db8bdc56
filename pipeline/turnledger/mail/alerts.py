"""Which incidents are news, and the evidence that goes with each."""

from datetime import UTC, date, datetime
from pathlib import Path

from turnledger.errors import TurnledgerError, UsageError
from turnledger.ledger import Connection, fetch_dicts, read_info, set_variable, transaction, write_info
from turnledger.mail import stories
from turnledger.mail.outbox import OPENED, RESOLVED, WITHDRAWN, Details, Notice, Outbox
from turnledger.mail.rendering import as_text
from turnledger.resources import read_sql
from turnledger.settings import Settings

# The queries in sql/mail that back each kind of incident, by the name of their rows. Any other kind goes without.
EVIDENCE = {
    "bias": {"impact": "bias_impact", "recent": "bias_buckets", "examples": "bias_examples"},
    "coverage": {"impact": "coverage_impact", "recent": "coverage_days", "examples": "coverage_examples"},
    "silence": {"impact": "silence_impact", "recent": "silence_days"},
    "bill": {"impact": "bill_causes", "recent": "bill_days"},
    "overrun": {"impact": "overrun_impact", "recent": "overrun_days"},
    "spike": {"impact": "spike_impact", "recent": "spike_recent"},
    "policy": {"impact": "policy_impact", "recent": "policy_days", "examples": "policy_examples"},
}


def set_mail_clock(connection: Connection, as_of: datetime | None) -> date:
    """Mail never goes back in time, so a backfill cannot reopen what is over. Returns the day it is judged on."""
    [(data_ends_at,)] = connection.execute("select data_ends_at from clock").fetchall()
    before = read_info(connection).get("mail_as_of")
    known = [moment for moment in (as_of, data_ends_at, before and datetime.fromisoformat(before)) if moment]
    if known:
        set_variable(connection, "as_of", max(known).isoformat())
        # A mistyped year must not hold every later run in the future.
        write_info(connection, mail_as_of=min(max(known), datetime.now(UTC)).isoformat())
    return _today(connection)


def _today(connection: Connection) -> date:
    [(today,)] = connection.execute("select coalesce(as_of_day, current_date) from clock").fetchall()
    return date.fromisoformat(str(today))


def silenced_on(connection: Connection, today: date) -> set[str]:
    rows = connection.execute("select alert_id from silenced_incidents where last_day >= ?", [today]).fetchall()
    return {alert_id for (alert_id,) in rows}


def find_news(connection: Connection, settings: Settings, outbox: Outbox, today: date) -> list[Notice]:
    """Openings not yet queued, and the endings of those that somebody has received."""
    alerts = {
        alert["alert_id"]: alert
        for alert in fetch_dicts(connection, "select * from variance_alerts order by opened_on, workload, alert_id")
    }
    existing, latest, silenced = _existing_ids(connection), outbox.latest(), silenced_on(connection, today)
    announced = {topic: entry for topic, entry in latest.items() if entry[1].event == OPENED}
    news = [
        Notice(alert_id, OPENED, _details(connection, settings, alert, today))
        for alert_id, alert in alerts.items()
        if alert["resolved_on"] is None and alert_id not in {*announced, *silenced} and _is_wanted(settings, alert)
    ]
    for alert_id, (message, opening) in announced.items():
        if alert_id in silenced or not message.delivered_to:
            continue
        thread = {"headline": opening.details["headline"]}
        if alert_id not in existing:
            details = {name: value for name, value in opening.details.items() if name not in EVIDENCE["bias"]}
            news.append(Notice(alert_id, WITHDRAWN, details | {"as_of_day": today}))
        elif alerts.get(alert_id, {}).get("resolved_on"):
            news.append(Notice(alert_id, RESOLVED, _details(connection, settings, alerts[alert_id], today) | thread))
    return news


def _is_wanted(settings: Settings, alert: Details) -> bool:
    return settings.email is None or settings.email.workloads.get(alert["workload"]) != []


def _existing_ids(connection: Connection) -> set[str]:
    """With those that open after `as_of`: they are out of sight, but not withdrawn."""
    rows = connection.execute("select alert_id from incidents union select alert_id from variance_alerts").fetchall()
    return {alert_id for (alert_id,) in rows}


def _details(connection: Connection, settings: Settings, alert: Details, today: date) -> Details:
    details = {
        "alert": alert,
        "headline": stories.headline(alert),
        "as_of_day": today,
        "currency": settings.currency,
        "is_synthetic": bool(read_info(connection).get("synthetic")),
    }
    if queries := EVIDENCE.get(alert["kind"]):
        set_variable(connection, "incident", alert | {"today": today})
        connection.execute(read_sql("mail/incident"))
        details |= {name: fetch_dicts(connection, read_sql(f"mail/{query}")) for name, query in queries.items()}
    return details


def describe_alert(connection: Connection, settings: Settings, project_dir: Path, alert_id: str) -> str:
    found = fetch_dicts(connection, "select * from variance_alerts where alert_id = ?", [alert_id])
    today = _today(connection)
    if not found:
        for (opened_on,) in connection.execute(
            "select opened_on from incidents where alert_id = ?", [alert_id]
        ).fetchall():
            raise TurnledgerError(f"{alert_id} had not opened by {today}. To see it, add: --as-of {opened_on}")
        raise _unknown(alert_id)
    event = RESOLVED if found[0]["resolved_on"] else OPENED
    notice = Notice(alert_id, event, _details(connection, settings, found[0], today))
    return as_text(stories.incident_story(notice, project_dir)).rstrip()


def silence(connection: Connection, alert_id: str, last_day: date | None) -> None:
    if last_day is None:
        raise UsageError("A silence needs its last day. Give one, such as 2026-08-12.")
    if alert_id not in {*_existing_ids(connection), *Outbox(connection).latest()}:
        raise _unknown(alert_id)
    with transaction(connection):
        connection.execute("delete from silenced_incidents where alert_id = ?", [alert_id])
        connection.execute("insert into silenced_incidents values (?, ?)", [alert_id, last_day])


def _unknown(alert_id: str) -> TurnledgerError:
    return TurnledgerError(
        f"There is no incident {alert_id!r}; later data may have withdrawn it. List them with: turnledger alerts"
    )
