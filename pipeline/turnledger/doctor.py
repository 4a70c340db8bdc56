"""What is wrong with a project's set-up, all in one run. Nothing is written, rebuilt or sent."""

import os
import secrets
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from turnledger.budgets.checks import check_file, check_names
from turnledger.build import Builder, Stage
from turnledger.errors import TurnledgerError, did_you_mean
from turnledger.formatting import counted
from turnledger.inputs import BUDGETS_FILE, EXCHANGE_FILE, RATES_FILE
from turnledger.ledger import LEDGER_FILE, Connection, Progress, fetch_dicts, open_ledger, scratch_ledger
from turnledger.loading.discovery import PathKeys, find_sources
from turnledger.loading.streams import UnreadableError
from turnledger.mail.outbox import Outbox
from turnledger.mail.transport import ServerError, Session, choose_server
from turnledger.policy_checks import missing_contract_facts
from turnledger.pricing.advice import rows_to_add
from turnledger.reporting.wording import listed
from turnledger.results import Check, SmtpLogin
from turnledger.settings import SETTINGS_FILE, Email, Settings, Source, read_settings
from turnledger.spark import require_extra
from turnledger.spark.session import check_prerequisites
from turnledger.spark.storage import Storage

WAIT_SECONDS = 1
MAIL_TIMEOUT_SECONDS = 10
FILES_SAMPLED = 200
NAMES_SHOWN = 5
# A rebuild holds the old tables and the new at once, and spills beside them.
ROOM_PER_LEDGER_BYTE, LEAST_ROOM_BYTES = 2, 100 * 10**6


def run_checks(project_dir: Path, login: SmtpLogin | None, progress: Progress) -> list[Check]:
    if not project_dir.is_dir():
        return [Check("project", "problem", f"{project_dir} is not a folder.", "Check --project, or: turnledger init")]
    checks: list[Check] = []

    def run(subject: str, find: Callable[..., Iterable[Check]], *arguments: object) -> None:
        progress(f"Checking {subject}")
        try:
            checks.extend(find(*arguments))
        except TurnledgerError as error:
            checks.append(Check(subject, "problem", str(error)))
        except OSError as error:
            finding = f"{error.filename} cannot be read ({error.strerror})."
            checks.append(Check(subject, "problem", finding, "Let this user read it."))

    run("settings", _settings, project_dir)
    is_readable = checks[0].status == "ok"
    settings = read_settings(project_dir) if is_readable else Settings()
    if not is_readable:
        finding = "Not checked, since they are in the settings. The rest is checked with default settings."
        checks.append(Check("sources and mail", "warning", finding, "Correct the settings and run doctor again."))
    elif not settings.sources:
        fix = f"A scheduled run needs [[sources]] in {SETTINGS_FILE}."
        checks.append(Check("sources", "warning", "None is listed, so a run loads only the paths it is given.", fix))
    for source in settings.sources:
        run(f"source {source.path}", _source, project_dir, settings, source)
    run("rates", _rates, project_dir, settings)
    for name in (BUDGETS_FILE, EXCHANGE_FILE):
        run(Path(name).stem.replace("_", " "), check_file, project_dir / name, settings)
    run("model facts", missing_contract_facts, settings)
    run("folder", _folder, project_dir)
    if settings.engine == "spark":
        run("spark", _spark, project_dir, settings)
    run("ledger", _ledger, project_dir, settings, progress)
    if settings.email:
        checks += _recipients(settings.email)
        run("mail server", _mail_server, project_dir, settings.email, login)
    elif is_readable:
        checks.append(Check("mail", "warning", "Email is not set up.", f"For alerts, add [email] to {SETTINGS_FILE}."))
    return checks


def _some(names: list[str]) -> str:
    return listed(names[:NAMES_SHOWN], len(names))


def _settings(project_dir: Path) -> Iterator[Check]:
    read_settings(project_dir)
    exists = (project_dir / SETTINGS_FILE).exists()
    yield Check("settings", "ok", f"{SETTINGS_FILE} is valid." if exists else f"No {SETTINGS_FILE}: defaults apply.")


def _source(project_dir: Path, settings: Settings, source: Source) -> Iterator[Check]:
    from turnledger.loading.recognise import has_no_records, recognise

    subject = f"source {source.path}"
    try:
        files, _ = find_sources([], project_dir, settings.model_copy(update={"sources": [source]}))
    except TurnledgerError as error:
        yield Check(subject, "problem", str(error), "")
        return
    if not files:
        yield Check(subject, "problem", "No file matches.", f"Correct its path, which starts from {project_dir}.")
        return
    newest = sorted(files, key=lambda found: found.raw_file().modified_ns, reverse=True)[:FILES_SAMPLED]
    sampled = {found.path for found in newest}
    names = PathKeys(secrets.token_hex(32), project_dir)
    formats: list[str] = []
    unknown, unreadable = [], []
    for found in files:
        try:
            file = found.raw_file()
            file.path.open("rb").close()
            if found.path in sampled:
                if recognised := recognise(file, source):
                    formats.append(recognised.log_format.name)
                elif not has_no_records(file):
                    unknown.append(names.shown_name(found.parts))
        except (UnreadableError, OSError) as error:
            cause = f"cannot be opened: {error.strerror}" if isinstance(error, OSError) else error
            unreadable.append(f"{names.shown_name(found.parts)} ({cause})")
    among = f" of the newest {len(newest):,}" if len(newest) < len(files) else ""
    if formats:
        kinds = listed([f"{formats.count(name):,} {name}" for name in sorted(set(formats))])
        yield Check(subject, "ok", f"{counted(len(files), 'file')} matched; formats{among}: {kinds}.")
    if unreadable:
        yield Check(
            subject, "problem", f"Unreadable: {_some(unreadable)}.", "Restore them, or let this user read them."
        )
    if unknown:
        fix = "Narrow the path to the logs, or see docs/events.md for the fields that an event needs."
        yield Check(subject, "warning" if formats else "problem", f"In no known format: {_some(unknown)}.", fix)
    if not (formats or unknown or unreadable):
        yield Check(subject, "warning", "No file holds a complete record yet.", "Check that the logs are written here.")


def _rates(project_dir: Path, settings: Settings) -> Iterator[Check]:
    from turnledger.pricing.contract import read_contract

    if not (project_dir / RATES_FILE).exists():
        yield Check("rates", "ok", f"No {RATES_FILE}: list prices apply.")
        return
    with scratch_ledger() as scratch:
        lines = {rate["line"] for rate in read_contract(project_dir / RATES_FILE, settings, scratch)}
    yield Check("rates", "ok", f"{RATES_FILE} is valid, with {counted(len(lines), 'row')}.")


def _folder(project_dir: Path) -> Iterator[Check]:
    ledger = project_dir / LEDGER_FILE
    for path in (project_dir, project_dir / "out", ledger):
        if path.exists() and not os.access(path, os.R_OK | os.W_OK):
            yield Check(
                "permissions", "problem", f"This user cannot write to {path}.", "Run as its owner, or chown it."
            )
    if ledger.exists() and os.name == "posix" and ledger.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        yield Check("permissions", "warning", f"{LEDGER_FILE} is open to other users.", f"chmod 600 {ledger}")
    free = shutil.disk_usage(project_dir).free
    needed = max(LEAST_ROOM_BYTES, ROOM_PER_LEDGER_BYTE * (ledger.stat().st_size if ledger.exists() else 0))
    finding = f"{free // 10**6:,} MB free."
    if free < needed:
        yield Check("disk", "problem", finding, f"Make room for {needed // 10**6:,} MB, which a run may need.")
    else:
        yield Check("disk", "ok", finding)


def _spark(project_dir: Path, settings: Settings) -> Iterator[Check]:
    require_extra()
    check_prerequisites(settings.spark)
    Storage(project_dir, settings.spark.storage).check()
    yield Check("spark", "ok", "The extra, the master's address and the storage folder are in order. No job was run.")


def _ledger(project_dir: Path, settings: Settings, progress: Progress) -> Iterator[Check]:
    path = project_dir / LEDGER_FILE
    if not path.exists():
        yield Check("ledger", "warning", "There is none yet, so unpriced usage was not checked.", "turnledger run")
        return
    brief = settings.model_copy(update={"wait_seconds": min(settings.wait_seconds, WAIT_SECONDS)})
    with open_ledger(path, brief, progress, write=False) as connection:
        yield Check("ledger", "ok", f"{LEDGER_FILE} is readable, in a format that this version knows.")
        yield from _unsent_mail(connection)
        if connection.execute("select 1 from duckdb_views() where view_name = 'missing_rates'").fetchall():
            is_current = Builder(project_dir, settings, progress).is_current(connection, Stage.PRICED)
            yield from _unpriced_usage(connection, settings, is_current=is_current)
            yield from _unknown_workloads(connection, settings)
            if Builder(project_dir, settings, progress).is_current(connection, Stage.RECONCILED):
                yield from check_names(connection)


def _unsent_mail(connection: Connection) -> Iterator[Check]:
    if unsent := Outbox(connection).unsent:
        errors = list(dict.fromkeys(message.last_error for message in unsent if message.last_error))
        finding = f"{counted(len(unsent), 'email')} unsent, the oldest since {unsent[0].queued_at:%Y-%m-%d}."
        finding = "\n".join([finding, *errors[:NAMES_SHOWN]])
        yield Check("outbox", "problem" if errors else "warning", finding, "turnledger alerts --send")


def _unpriced_usage(connection: Connection, settings: Settings, *, is_current: bool) -> Iterator[Check]:
    gaps = fetch_dicts(connection, "select * from missing_rates where rate_source = 'unpriced' order by tokens desc")
    models = list(dict.fromkeys(gap["model"] for gap in gaps))
    if not is_current:
        before = f" At the last run, usage of {_some(models)} was unpriced." if models else ""
        yield Check("prices", "warning", f"The ledger is behind its logs, rates or settings.{before}", "turnledger run")
    elif gaps:
        fix = f"Put these in {RATES_FILE}, in {settings.rates_currency} per million tokens:\n"
        fix += rows_to_add(gaps).rstrip()
        yield Check("prices", "warning", f"Usage of {_some(models)} is unpriced, and left out of every cost.", fix)
    else:
        yield Check("prices", "ok", "All usage is priced.")


def _unknown_workloads(connection: Connection, settings: Settings) -> Iterator[Check]:
    known = [name for (name,) in connection.execute("select distinct workload from daily_spend").fetchall()]
    named = [("recipients", "email.workloads", name) for name in (settings.email.workloads if settings.email else ())]
    named += [("policies", "A policy", policy.workload) for policy in settings.policies if policy.workload]
    for subject, setting, name in dict.fromkeys(named) if known else ():
        if name not in known:
            finding = f"{setting} names {name}, which has no calls in the ledger."
            yield Check(subject, "warning", finding, did_you_mean(name, known))


def _recipients(email: Email) -> Iterator[Check]:
    if not email.to:
        finding = "email.to is empty, so an incident outside email.workloads cannot be sent."
        yield Check("recipients", "warning" if email.workloads else "problem", finding, "Add an address to email.to.")
    if not email.review_to:
        yield Check("recipients", "warning", "Nobody gets the monthly review.", "Add an address to email.review_to.")


def _mail_server(project_dir: Path, email: Email, login: SmtpLogin | None) -> Iterator[Check]:
    if email.connection and login is None:
        finding = f"The Airflow connection {email.connection} can be read only in Airflow, and was not checked."
        yield Check("mail server", "warning", finding, "To try it, trigger turnledger_monthly.")
        return
    brief = email.model_copy(update={"timeout_seconds": min(email.timeout_seconds, MAIL_TIMEOUT_SECONDS)})
    try:
        server = choose_server(brief, project_dir, login)
        session = Session(server)
        session.connect()
        session.close()
    except ServerError as error:
        yield Check("mail server", "problem", error.finding, error.fix)
        return
    security = {"none": "without encryption", "starttls": "over STARTTLS", "tls": "over TLS"}[server.security]
    login_text = f"and accepts the login of {server.username}" if server.username else "with no login tried"
    yield Check("mail server", "ok", f"{server} answers {security}, {login_text}.")
