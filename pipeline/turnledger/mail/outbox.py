"""The ledger's record of what was emailed and what is still owed."""

import secrets
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import Any

from turnledger import typed_json
from turnledger.ledger import Connection, fetch_dicts, insert_rows

Details = dict[str, Any]

OPENED, RESOLVED, WITHDRAWN, REVIEW = "opened", "resolved", "withdrawn", "review"
# A Message-ID that does not fit a header line would be folded, and no longer match its replies.
LONGEST_DOMAIN = 36


@dataclass(eq=False)
class Notice:
    topic: str
    event: str
    details: Details

    @property
    def is_closing(self) -> bool:
        return self.event in (RESOLVED, WITHDRAWN)


@dataclass(eq=False)
class Message:
    """A row of the outbox, with its notices."""

    message_id: str
    position: int
    queued_at: datetime
    recipients: list[str]
    notices: list[Notice]
    delivered_to: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    last_error: str | None = None
    finished_at: datetime | None = None

    @property
    def owed(self) -> list[str]:
        return [recipient for recipient in self.recipients if recipient not in self.delivered_to]


class Outbox:
    """Writes through to the ledger. The caller holds the transactions."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        rows = fetch_dicts(connection, "select * from outbox order by position")
        by_id = {row["message_id"]: Message(**row, notices=[]) for row in rows}
        for message_id, topic, event, details in connection.execute(
            "select message_id, topic, event, details from notices order by place"
        ).fetchall():
            by_id[message_id].notices.append(Notice(topic, event, typed_json.loads(details)))
        self.messages = list(by_id.values())

    @property
    def unsent(self) -> list[Message]:
        return [message for message in self.messages if message.finished_at is None]

    def latest(self) -> dict[str, tuple[Message, Notice]]:
        """The last word on each topic."""
        return {notice.topic: (message, notice) for message in self.messages for notice in message.notices}

    def thread(self, topic: str, before: Message | None = None) -> list[Message]:
        earlier = self.messages[: self.messages.index(before)] if before else self.messages
        return [message for message in earlier if any(notice.topic == topic for notice in message.notices)]

    def add(self, notices: list[Notice], recipients: list[str], domain: str) -> None:
        message_id = f"<{secrets.token_hex(10)}@{domain[-LONGEST_DOMAIN:].strip('.-')}>"
        position = self.messages[-1].position + 1 if self.messages else 1
        self.messages.append(Message(message_id, position, datetime.now(UTC), recipients, notices))
        self.save(self.messages[-1])

    def save(self, message: Message) -> None:
        """An email that nobody is owed any more is finished, and keeps no references."""
        message.finished_at = None if message.owed else message.finished_at or datetime.now(UTC)
        if message.finished_at:
            message.last_error = None
            for notice in message.notices:
                notice.details.pop("examples", None)
        self._delete(message)
        insert_rows(self._connection, "outbox", [asdict(message)])
        self._connection.executemany(
            "insert into notices values (?, ?, ?, ?, ?)",
            [
                (message.message_id, place, notice.topic, notice.event, typed_json.dumps(notice.details))
                for place, notice in enumerate(message.notices, start=1)
            ],
        )

    def abandon(self, message: Message) -> None:
        """Sends it to nobody else. One that nobody has received leaves no trace."""
        if message.delivered_to:
            message.recipients = message.delivered_to
            self.save(message)
        else:
            self._delete(message)
            self.messages.remove(message)

    def _delete(self, message: Message) -> None:
        for table in ("outbox", "notices"):
            self._connection.execute(f"delete from {table} where message_id = ?", [message.message_id])


def forget_references(connection: Connection, references: set[str]) -> None:
    """Takes conversations out of the examples of unsent emails. The caller holds the transaction."""
    outbox = Outbox(connection)
    for message in outbox.unsent:
        for notice in message.notices:
            if examples := notice.details.get("examples"):
                notice.details["examples"] = [row for row in examples if row["reference"] not in references]
        outbox.save(message)
