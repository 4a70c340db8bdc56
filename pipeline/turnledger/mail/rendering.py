"""A story as plain text, as HTML, and as a whole email."""

from datetime import UTC, datetime
from email import policy
from email.header import Header
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import format_datetime
from functools import cache
from typing import TYPE_CHECKING, Any

from turnledger.mail.charts import CONFIG
from turnledger.mail.outbox import Message
from turnledger.mail.story import Chart, Story, Table, one_line
from turnledger.mail.transport import mailbox
from turnledger.resources import REPORTS_DIR

if TYPE_CHECKING:
    from jinja2 import Environment

CHART_WIDTH, CHART_HEIGHT = 360, 130
LONGEST_SUBJECT = 250
# Seven bits pass every relay unchanged.
POLICY = policy.SMTP.clone(cte_type="7bit")


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

    environment = Environment(
        loader=FileSystemLoader(REPORTS_DIR / "email"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(one_line=one_line, aligned=_aligned)
    return environment


def _aligned(table: Table) -> str:
    rows = [[one_line(cell) for cell in row] for row in table.rows]
    first, *rest = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join(["", row[0].ljust(first), *map(str.rjust, row[1:], rest)]) for row in rows)


def as_text(story: Story) -> str:
    return _environment().get_template("story.txt").render(story=story)


def _png(chart: Chart) -> bytes:
    """Mail programs drop SVG. The white background keeps the labels readable in a dark theme."""
    import vl_convert

    frame = {"width": CHART_WIDTH, "height": CHART_HEIGHT, "autosize": {"type": "fit-x", "contains": "padding"}}
    spec = chart.spec | frame | {"config": CONFIG | {"background": "white"}}
    return vl_convert.vegalite_to_png(spec, scale=2, allowed_base_urls=[])


def _header_text(text: str) -> str:
    """`=?` would start an encoded word, which can hide a line break."""
    return one_line(text).replace("=?", "= ?")


def compose(
    story: Story, message: Message, sender: str, thread: list[Message], attachments: dict[str, bytes]
) -> EmailMessage:
    email = EmailMessage(POLICY)
    # Folded by Header: the policy would move some subjects whole to a second line, and so begin them with a space.
    email.set_raw("Subject", Header(_header_text(story.subject)[:LONGEST_SUBJECT], header_name="Subject").encode())
    email["From"] = Address(_header_text(sender.rpartition("<")[0]), *mailbox(sender).rsplit("@", 1))
    email["To"] = [Address("", *recipient.rsplit("@", 1)) for recipient in message.recipients]
    email["Date"] = format_datetime(datetime.now(UTC))
    email["Message-ID"] = message.message_id
    email["Auto-Submitted"] = "auto-generated"
    if thread:
        email["In-Reply-To"] = thread[-1].message_id
        email["References"] = " ".join(earlier.message_id for earlier in thread)
    chart = next((section.chart for section in story.sections if section.chart), None)
    chart_id = f"chart.{message.message_id.strip('<>')}"
    html = _environment().get_template("story.html").render(story=story, chart_id=chart_id, chart_width=CHART_WIDTH)
    email.set_content(as_text(story))
    email.add_alternative(html, subtype="html")
    if chart:
        html_part: Any = email.get_body(("html",))
        html_part.add_related(_png(chart), "image", "png", cid=f"<{chart_id}>", disposition="inline")
    for name, content in attachments.items():
        email.add_attachment(content, "text", "html", filename=name, params={"charset": "utf-8"})
    return email
