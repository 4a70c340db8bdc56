"""What an email says, in a shape that plain text and HTML both show in full."""

from dataclasses import dataclass, field
from typing import Any


def one_line(text: object) -> str:
    """Names come from logs, and must not start a line of their own in a header, a body or a terminal."""
    return " ".join("".join(character if character.isprintable() else " " for character in str(text)).split())


@dataclass
class Line:
    text: str
    basis: str | None = None
    """measured, inferred or modelled, where the line has a figure."""


@dataclass
class Table:
    caption: Line
    rows: list[list[str]]
    """The first row is the header."""


@dataclass
class Chart:
    label: str
    spec: dict[str, Any]


@dataclass
class Section:
    heading: str
    lines: list[Line] = field(default_factory=list)
    table: Table | None = None
    chart: Chart | None = None
    command: str | None = None


@dataclass
class Story:
    subject: str
    label: str
    title: str
    summary: list[Line]
    sections: list[Section]
    is_synthetic: bool
    needs_attention: bool = False
