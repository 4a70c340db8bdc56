"""The review's email. It quotes the page that it attaches, so the two cannot disagree."""

import hashlib
import re
from collections import defaultdict
from html.parser import HTMLParser
from pathlib import Path

from turnledger.errors import TurnledgerError
from turnledger.mail.outbox import REVIEW, Notice, Outbox
from turnledger.mail.story import Line, Section, Story

NUMBER = re.compile(r"[−+]?[$€£]?\d+(?:[.,]\d+)*")


class ReviewPage(HTMLParser):
    """A published review's title, period, findings and figures."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        try:
            self.content = path.read_bytes()
        except OSError as error:
            raise TurnledgerError(
                f"{path} could not be attached ({error.strerror}). "
                f"Render it again: turnledger review {path.stem.removeprefix('review-')}"
            ) from None
        self._open: list[tuple[str, set[str]]] = []
        self._text: defaultdict[str, str] = defaultdict(str)
        self._findings: list[tuple[str, defaultdict[str, str]]] = []
        self.feed(self.content.decode(errors="replace"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        names = {tag, *(name for key, value in attrs if key in ("class", "id") for name in (value or "").split())}
        self._open.append((tag, names))
        if tag == "h2":
            self._text["h2"] = ""
        if "finding" in names:
            self._findings.append((self._text["h2"], defaultdict(str)))

    def handle_endtag(self, tag: str) -> None:
        # Elements such as <br> have no end tag, and close with their parent.
        while self._open and self._open.pop()[0] != tag:
            pass

    def handle_data(self, data: str) -> None:
        within = {name for _, names in self._open for name in names}
        for part in within & {"h1", "h2", "period", "banner"}:
            self._text[part] += data
        if "body" in within and not within & {"svg", "inputs", "methods"}:
            self._text["body"] += f" {data}"
        if "finding" in within:
            part = next((part for part in ("basis", "answer", "saving") if part in within), "rest")
            _, found = self._findings[-1]
            found[part] += f", {data}" if part == "basis" and found[part] else data

    @property
    def figures_hash(self) -> str:
        """Of the numbers that a reader sees, so that a new look or a file's new checksum is no revision."""
        return hashlib.sha256(" ".join(NUMBER.findall(self._text["body"])).encode()).hexdigest()

    def story(self, revision: int) -> Story:
        title = f"Budget review, {self._text['h1']}"
        mark = f" (revision {revision})" if revision else ""
        summary = [Line("Revised: the figures have changed since the last email, which this one replaces.")]
        lines: defaultdict[str, list[Line]] = defaultdict(list)
        for heading, found in self._findings:
            answer = f"{found['answer']}: {found['saving']}" if found["saving"] else found["answer"]
            lines[heading].append(Line(answer.strip(), found["basis"] or None))
            lines[heading] += [Line(found["rest"])] if found["rest"].strip() else []
        headline = lines.pop("", [])
        sections = [Section(heading, said) for heading, said in lines.items()]
        return Story(
            subject=f"[turnledger] {title}{mark}",
            label="Budget review",
            title=self._text["h1"] + mark,
            summary=[*(summary if revision else []), Line(self._text["period"]), *headline],
            sections=[*sections, Section("The full review", [Line(f"Open {self.path.name}, attached, in a browser.")])],
            is_synthetic=bool(self._text["banner"]),
        )


def queue_review(outbox: Outbox, page: ReviewPage, recipients: list[str], domain: str) -> None:
    """Unsent figures that have since changed give way to the new ones, under a new Message-ID."""
    topic = page.path.stem
    for message in outbox.thread(topic):
        if message.finished_at is None and message.notices[0].details["figures_hash"] != page.figures_hash:
            outbox.abandon(message)
    thread = outbox.thread(topic)
    if thread and thread[-1].notices[0].details["figures_hash"] == page.figures_hash:
        thread[-1].recipients = recipients
        outbox.save(thread[-1])
    else:
        details = {"figures_hash": page.figures_hash, "revision": len(thread)}
        outbox.add([Notice(topic, REVIEW, details)], recipients, domain)
