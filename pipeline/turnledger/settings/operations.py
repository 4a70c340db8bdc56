"""[email], [schedule] and [retention]"""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from turnledger.settings.section import Name, Section


def _check_address(text: str) -> str:
    mailbox = r"[\w.!#$%&'*+/=?^`{|}~-]+@[\w.-]+"
    if not re.fullmatch(rf'(?a:{mailbox})|[^<>,;"\x00-\x1f]*<(?a:{mailbox})>', text):
        raise ValueError('is not one email address. Write it as "a@example.com" or "FinOps <a@example.com>".')
    return text


Address = Annotated[str, AfterValidator(_check_address)]


class Email(Section):
    host: Name = "localhost"
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    security: Literal["starttls", "tls", "none"] | None = None
    ca_file: Name | None = None
    username: Name | None = None
    connection: Name | None = None
    timeout_seconds: Annotated[float, Field(gt=0)] = 30
    sender: Address
    to: list[Address] = []
    workloads: dict[Name, list[Address]] = {}
    review_to: list[Address] = []
    digest_above: Annotated[int, Field(ge=1)] = 3


class Schedule(Section):
    nightly: Name = "0 2 * * *"
    review_wait_days: Annotated[int, Field(ge=0, le=27)] = 3
    queue: Name | None = None
    retry_minutes: Annotated[float, Field(ge=0)] = 5


class Retention(Section):
    days: Annotated[int, Field(strict=True, ge=1)] | None = None
