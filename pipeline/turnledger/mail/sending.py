"""Queues what is news, then delivers what is owed. Each step is committed before the next."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import datetime
from email.message import EmailMessage
from pathlib import Path

from turnledger.errors import TurnledgerError
from turnledger.files import write_atomically, writing_folder
from turnledger.formatting import counted
from turnledger.ledger import Connection, transaction
from turnledger.mail import alerts, stories
from turnledger.mail.outbox import OPENED, REVIEW, Message, Notice, Outbox
from turnledger.mail.rendering import compose
from turnledger.mail.review import ReviewPage, queue_review
from turnledger.mail.story import one_line
from turnledger.mail.transport import ServerError, Session, choose_server, mailbox
from turnledger.results import MailResult, SmtpLogin
from turnledger.settings import SETTINGS_FILE, Email, Settings

EXAMPLE_SECTION = """
[email]
host = "smtp.example.com"
sender = "finops@example.com"
to = ["oncall@example.com"]
review_to = ["finance@example.com"]"""


def send_alerts(
    connection: Connection,
    settings: Settings,
    project_dir: Path,
    as_of: datetime | None,
    *,
    dry_run: bool = False,
    login: SmtpLogin | None = None,
) -> MailResult:
    """Also sends a review that an outage left behind, which would otherwise wait a month."""
    with Sender(connection, settings, project_dir, dry_run, login).working() as sender:
        with sender.step():
            today = alerts.set_mail_clock(connection, as_of)
        sender.silenced = alerts.silenced_on(connection, today)
        sender.refresh_reviews()
        # An ending is queued once its opening has arrived, which after an outage is in the first round.
        for _ in range(2):
            sender.queue_notices(alerts.find_news(connection, settings, sender.outbox, today))
            sender.deliver(sender.outbox.unsent)
    return sender.result


def send_review(
    connection: Connection,
    settings: Settings,
    project_dir: Path,
    page: Path,
    *,
    dry_run: bool = False,
    login: SmtpLogin | None = None,
) -> MailResult:
    with Sender(connection, settings, project_dir, dry_run, login).working() as sender:
        if not sender.email.review_to:
            raise TurnledgerError(
                f'The review has no recipients. Add review_to = ["finance@example.com"] to [email] in {SETTINGS_FILE}.'
            )
        sender.queue_review(page)
        sender.refresh_reviews()
        sender.deliver_reviews()
    return sender.result


def _mailboxes(addresses: list[str]) -> list[str]:
    return list(dict.fromkeys(map(mailbox, addresses)))


class Sender:
    """One run of sending. A dry run does the same work in a transaction that is rolled back."""

    def __init__(
        self, connection: Connection, settings: Settings, project_dir: Path, dry_run: bool, login: SmtpLogin | None
    ) -> None:
        if settings.email is None:
            raise TurnledgerError(f"Email is not set up. Add a section like this to {SETTINGS_FILE}:{EXAMPLE_SECTION}")
        self.email: Email = settings.email
        self.outbox = Outbox(connection)
        self.result = MailResult()
        self.silenced: set[str] = set()
        self._connection, self._project_dir, self._dry_run, self._login = connection, project_dir, dry_run, login
        self._wait_seconds = settings.wait_seconds
        self._domain = mailbox(self.email.sender).rpartition("@")[2]
        self._session: Session | None = None
        self._outage: ServerError | None = None
        self._tried: set[str] = set()
        self._drafts: list[EmailMessage] = []
        self._problems: list[str] = []

    @contextmanager
    def working(self) -> Iterator["Sender"]:
        if self._dry_run:
            self._connection.begin()
        try:
            yield self
        finally:
            if self._session:
                self._session.close()
            if self._dry_run:
                self._connection.rollback()
        if self._dry_run:
            self._write_drafts()
        if self._problems:
            done = f"Wrote {counted(len(self._drafts), 'file')}" if self._dry_run else (
                f"Sent {counted(len(self.result.sent), 'email')}"
            )  # fmt: skip
            closing = f"{done}. Nothing was lost: the next run sends what is still owed."
            raise TurnledgerError("\n".join([*dict.fromkeys(self._problems), closing]))

    def step(self) -> AbstractContextManager[None]:
        return nullcontext() if self._dry_run else transaction(self._connection)

    def queue_review(self, path: Path) -> None:
        with self.step():
            queue_review(self.outbox, ReviewPage(path), _mailboxes(self.email.review_to), self._domain)

    def refresh_reviews(self) -> None:
        """Since its email was queued, a page may have been published again, or its month unloaded."""
        topics = self._connection.execute("select distinct strftime(day, 'review-%Y-%m') from daily_spend").fetchall()
        for message in self._unsent_reviews():
            notice = message.notices[0]
            if (notice.topic,) not in topics:
                with self.step():
                    self.outbox.abandon(message)
            elif self._page_of(notice).is_file():
                self.queue_review(self._page_of(notice))

    def deliver_reviews(self) -> None:
        self.deliver(self._unsent_reviews())

    def _unsent_reviews(self) -> list[Message]:
        return [message for message in self.outbox.unsent if message.notices[0].event == REVIEW]

    def _page_of(self, notice: Notice) -> Path:
        return self._project_dir / "out" / f"{notice.topic}.html"

    def queue_notices(self, notices: list[Notice]) -> None:
        groups: defaultdict[frozenset[str], list[Notice]] = defaultdict(list)
        for notice in notices:
            if audience := self._audience(notice):
                groups[frozenset(audience)].append(notice)
            else:
                self._problems.append(
                    f"Incident {notice.topic} has no recipients. "
                    f'Add to = ["oncall@example.com"] to [email] in {SETTINGS_FILE}.'
                )
        with self.step():
            for group in groups.values():
                for batch in [group] if len(group) > self.email.digest_above else [[notice] for notice in group]:
                    self.outbox.add(batch, self._audience(batch[0]), self._domain)

    def _audience(self, notice: Notice, message: Message | None = None) -> list[str]:
        """From today's settings, so that correcting an address frees the email that was stuck on it."""
        email = self.email
        if notice.event == REVIEW:
            return _mailboxes(email.review_to)
        if notice.event == OPENED:
            return _mailboxes(email.workloads.get(notice.details["alert"]["workload"], email.to))
        opening = self.outbox.thread(notice.topic, before=message)[-1]
        listed = _mailboxes([address for group in (email.to, *email.workloads.values()) for address in group])
        gone = set(message.refused if message else []) - set(listed)
        return [address for address in [*opening.delivered_to, *opening.owed] if address not in gone]

    def deliver(self, messages: list[Message]) -> None:
        for message in messages:
            if message.message_id in self._tried or all(notice.topic in self.silenced for notice in message.notices):
                continue
            self._tried.add(message.message_id)
            audience = [address for notice in message.notices for address in self._audience(notice, message)]
            message.recipients = list(dict.fromkeys(audience))
            if due := self._due(message):
                self._attempt(message, due)
            with self.step():
                if message.recipients or message.notices[0].is_closing:
                    self.outbox.save(message)
                else:
                    self.outbox.abandon(message)

    def _thread(self, message: Message) -> list[Message]:
        earlier = {other for notice in message.notices for other in self.outbox.thread(notice.topic, before=message)}
        return sorted(earlier, key=lambda other: other.position)

    def _due(self, message: Message) -> list[str]:
        """Nobody gets an ending before its opening."""
        waiting = {address for earlier in self._thread(message) for address in earlier.owed}
        return [address for address in message.owed if address not in waiting]

    def _attempt(self, message: Message, due: list[str]) -> None:
        name = f"The email about {', '.join(notice.topic for notice in message.notices[:3])}"
        try:
            subject, refused = self._transmit(message, due)
        except ServerError as error:
            self._outage, message.last_error = error, str(error)
        except TurnledgerError as error:
            message.last_error = f"{name} was not sent. {error}"
        else:
            message.delivered_to += [address for address in due if address not in refused]
            message.refused = list(dict.fromkeys([*message.refused, *refused]))
            if len(refused) < len(due) and not self._dry_run:
                self.result.sent.append(subject)
            if not refused:
                return
            reasons = ", ".join(f"{address} ({one_line(reason)})" for address, reason in refused.items())
            message.last_error = (
                f"{name} was refused for {reasons}. If the address is wrong, correct or remove it in {SETTINGS_FILE}."
            )
        self._problems.append(message.last_error)

    def _transmit(self, message: Message, due: list[str]) -> tuple[str, dict[str, str]]:
        if self._dry_run:
            self._drafts.append(self._compose(message))
            return "", {}
        if self._outage:
            raise self._outage
        self._session = self._session or Session(choose_server(self.email, self._project_dir, self._login))
        self._session.connect()
        email = self._compose(message)
        return str(email["Subject"]), self._session.send(email, self.email.sender, due)

    def _compose(self, message: Message) -> EmailMessage:
        try:
            return self._render(message)
        except (ValueError, LookupError, TypeError) as error:
            # Left to rise, it would hold up every later email on every run.
            raise TurnledgerError(f"It could not be rendered ({error!r}): a fault in turnledger. Report it.") from error

    def _render(self, message: Message) -> EmailMessage:
        first, attachments = message.notices[0], {}
        if first.event == REVIEW:
            page = ReviewPage(self._page_of(first))
            story, attachments = page.story(first.details["revision"]), {page.path.name: page.content}
        elif len(message.notices) > 1:
            story = stories.digest_story(message.notices, self._project_dir)
        else:
            story = stories.incident_story(first, self._project_dir)
        return compose(story, message, self.email.sender, self._thread(message), attachments)

    def _write_drafts(self) -> None:
        """The folder shows the latest dry run alone."""
        folder = self._project_dir / "out" / "outbox"
        with writing_folder(folder, self._wait_seconds):
            for earlier in folder.glob("draft-*.eml"):
                earlier.unlink()
            for number, draft in enumerate(self._drafts, start=1):
                self.result.files.append(folder / f"draft-{number:03}.eml")
                write_atomically(self.result.files[-1], draft.as_bytes())
