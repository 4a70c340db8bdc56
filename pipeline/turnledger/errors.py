"""Expected failures. Their messages say where, what and what to do, and never quote an event's content."""

from collections.abc import Iterable
from difflib import get_close_matches


class TurnledgerError(Exception):
    """Something a user can put right. Nothing was lost or half-written."""


class UsageError(TurnledgerError):
    """An argument that makes no sense."""


class AuditError(TurnledgerError):
    """The books do not add up, so the build was rolled back and nothing is published."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message: the nearest known word, or else all of them."""
    choices = sorted(known)
    near = get_close_matches(word.lower(), choices, n=1)
    return f"Did you mean {near[0]}?" if near else f"Choose from: {', '.join(choices)}."
