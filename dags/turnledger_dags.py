"""The nightly run, the monthly review and retention, for the project in TURNLEDGER_PROJECT."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from airflow.sdk import DAG, Asset, Connection, CronDataIntervalTimetable, get_current_context, task
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from turnledger.errors import AuditError, UsageError
from turnledger.formatting import counted
from turnledger.results import SmtpLogin
from turnledger.scheduling import Run, settings_from_env, with_security

if TYPE_CHECKING:
    from turnledger.project import Project

__all__ = ["turnledger_monthly", "turnledger_nightly", "turnledger_retention"]

log = logging.getLogger(__name__)
settings = settings_from_env()

# By name alone: a DAG that declared the same name with another URI would make one of the two inactive.
LEDGER = Asset("turnledger_ledger")


@contextmanager
def open_project() -> Iterator["Project"]:
    """Leaves errors to be retried, except those that would only happen again."""
    from turnledger.project import Project  # Imported here to keep parsing cheap.

    try:
        yield Project.from_env()
    except (AuditError, UsageError) as error:
        raise AirflowFailException(str(error)) from None


def this_run() -> Run:
    run = get_current_context()["dag_run"]
    is_manual = run.run_type not in ("scheduled", "backfill")
    return Run(settings.zone, datetime.now(UTC), run.run_after, is_manual, run.logical_date)


def smtp_login() -> SmtpLogin | None:
    if settings.email is None:
        raise AirflowSkipException("Nothing was sent: turnledger.toml has no [email] section.")
    if settings.email.connection is None:
        return None
    found = Connection.get(settings.email.connection)
    login = SmtpLogin(found.host or None, found.port, found.login or None, found.password or None)
    return with_security(login, found.extra_dejson, settings.email)


@task
def load() -> bool:
    """Reads and prices what is new. Returns whether too much of it was rejected."""
    from turnledger.cli import summaries

    with open_project() as project:
        result = project.load()
    for line in summaries.load(result):
        log.info("%s", line)
    for line in summaries.warnings(result):
        log.warning("%s", line)
    return result.is_over_reject_limit


@task(outlets=[LEDGER])
def reconcile() -> None:
    """Builds every view and audits it."""
    with open_project() as project:
        project.reconcile()


@task
def check_rejects(is_over_limit: bool) -> None:
    """Nothing follows this task, so its failure stops no other and fails the run when they are done."""
    if is_over_limit:
        raise AirflowFailException(
            "Over 1% of the records were rejected, or a file could not be read to its end; the rest was loaded. "
            'See the log of the load task, or: turnledger query "select * from rejects"'
        )


@task
def publish() -> str:
    """Writes the night's page, and the reviews that changed."""
    as_of = this_run().page_as_of
    with open_project() as project:
        result = project.publish(as_of=as_of)
    log.info("As of %s, wrote: %s", as_of.astimezone(settings.zone), [page.name for page in result.pages])
    return str(result.index)


@task
def send_alerts() -> None:
    """Judges by the present even in a backfill, so that nobody is told of an incident that is long over."""
    with open_project() as project:
        log.info("Sent %s.", counted(len(project.send_alerts(as_of="now", login=smtp_login()).sent), "email"))


@task
def render_review() -> str:
    """Writes the month's review, closing it first if the settings ask and it ties. Returns the month."""
    month = this_run().month
    with open_project() as project:
        if month not in [row[0] for row in project.spend("month", output="rows").rows]:
            raise AirflowFailException(
                f"The ledger has no calls in {month}, so no review was written or sent. If there were some, check "
                "the sources (turnledger doctor) and clear this run."
            )
        if settings.bills.close_when_tied:
            closing = project.close(month, if_tied=True)
            log.info("%s: %s. %s", month, closing.outcome.replace("_", " "), "; ".join(closing.not_tied))
        log.info("Wrote %s", project.review(month))
    return month


@task
def send_review(month: str) -> None:
    """Emails the review, unless its recipients have it with the same figures."""
    if settings.email and not settings.email.review_to:
        raise AirflowSkipException("Nothing was sent: [email] in turnledger.toml has no review_to.")
    with open_project() as project:
        log.info("Sent %s.", counted(len(project.send_review(month, login=smtp_login()).sent), "email"))


@task
def prune() -> None:
    """Removes the conversations that are past the retention period."""
    if settings.retention.days is None:
        raise AirflowSkipException("Nothing was pruned: turnledger.toml sets no [retention] days.")
    with open_project() as project:
        result = project.prune(as_of=this_run().prune_as_of)
    log.info("Pruned %s that ended before %s.", counted(result.conversations, "conversation"), result.before)


def scheduled(dag_id: str, cron: str, description: str) -> DAG:
    queue = {"queue": settings.schedule.queue} if settings.schedule.queue else {}
    return DAG(
        dag_id,
        description=description,
        schedule=CronDataIntervalTimetable(cron, settings.timezone),
        start_date=datetime(2020, 1, 1, tzinfo=settings.zone),
        catchup=False,
        # The ledger takes one writer at a time, so tasks running side by side would only wait for each other.
        max_active_runs=1,
        max_active_tasks=1,
        default_args={"retries": 2, "retry_delay": timedelta(minutes=settings.schedule.retry_minutes), **queue},
        tags={"turnledger"},
    )


def load_and_audit() -> Any:
    loaded: Any = load()
    check_rejects(loaded)
    return loaded >> reconcile()


with scheduled(
    "turnledger_nightly", settings.schedule.nightly, "Load, audit, publish the nightly page and email incidents"
) as turnledger_nightly:
    load_and_audit() >> [publish(), send_alerts()]

with scheduled(
    "turnledger_monthly",
    f"0 6 {1 + settings.schedule.review_wait_days} * *",
    "Load late data, then render and email last month's review",
) as turnledger_monthly:
    send_review(load_and_audit() >> render_review())

with scheduled("turnledger_retention", "0 12 * * *", "Prune old conversations") as turnledger_retention:
    prune()
