"""What a scenario changes."""

import re
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any, Literal, Self

from turnledger.errors import UsageError

MOST_TOKENS = 10**10
SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
UNITS = {"d": "day", "h": "hour", "m": "minute", "s": "second"}
DURATION = re.compile(r"(\d+(?:\.\d+)?) *(|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?)")
COUNT = re.compile(r"(\d{1,3}(?:,\d{3})+|\d+(?:_\d+)*(?:\.\d+)?) *([km]?)")


def option(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def parse_count(value: object, name: str, least: int = 0, most: int = MOST_TOKENS) -> int:
    """A whole number, which may be typed as 60000, 60,000 or 60k."""
    found = COUNT.fullmatch(str(value).strip().lower())
    number = round(float(found[1].replace(",", "")) * {"": 1, "k": 1e3, "m": 1e6}[found[2]], 6) if found else -1.0
    # In much of the world 60.000 is sixty thousand.
    is_ambiguous = found and isinstance(value, str) and "." in found[1] and not found[2]
    if is_ambiguous or not (least <= number <= most and number.is_integer()):
        raise UsageError(
            f"{option(name)} takes a whole number from {least:,} to {most:,}, such as 8 or 60k, not {value!r}."
        )
    return int(number)


def parse_seconds(value: object, name: str) -> int:
    found = DURATION.fullmatch(str(value).strip().lower())
    if not found:
        raise UsageError(f"{option(name)} takes a time such as 90s, 5m, 1h or 2d, not {value!r}.")
    return round(float(found[1]) * SECONDS[found[2][:1] or "s"])


def duration(seconds: int) -> str:
    """As it is read: 1 hour."""
    unit = next(unit for unit, length in SECONDS.items() if seconds % length == 0 and (seconds or unit == "s"))
    return f"{seconds // SECONDS[unit]:,} {UNITS[unit]}{'' if seconds == SECONDS[unit] else 's'}"


@dataclass(frozen=True)
class Levers:
    """A lever that is None is left as it was."""

    compact_at: int | None = None
    summary_tokens: int | None = None
    reread_tokens: int | None = None
    summariser: Literal["cached", "uncached"] | None = None
    keep_last: int | None = None
    clear_tool_results: int | None = None
    tool_result_share: float | None = None
    fresh_after: int | None = None
    cache: Literal["on", "off"] | None = None
    cache_lifetime: int | None = None
    fixed_tokens: int | None = None
    model: str | None = None

    @classmethod
    def parse(cls, **typed: Any) -> Self:
        """From what a user typed or passed."""
        if unknown := typed.keys() - {field.name for field in fields(cls)}:
            raise UsageError(f"{', '.join(sorted(unknown))} is not an option of replay or plan. See --help.")
        given = {name: value for name, value in typed.items() if value is not None}
        if isinstance(given.get("cache"), bool):
            given["cache"] = "on" if given["cache"] else "off"
        for name, value in given.items():
            if name in ("compact_at", "clear_tool_results"):
                given[name] = parse_count(value, name, least=1)
            elif name in ("summary_tokens", "reread_tokens", "keep_last", "fixed_tokens"):
                given[name] = parse_count(value, name)
            elif name in ("fresh_after", "cache_lifetime"):
                given[name] = parse_seconds(value, name)
        for name, choices in (("cache", ("on", "off")), ("summariser", ("cached", "uncached"))):
            if given.get(name, choices[0]) not in choices:
                raise UsageError(f"{option(name)} takes {' or '.join(choices)}, not {given[name]!r}.")
        levers = cls(**given)
        if levers.cache == "off" and levers.cache_lifetime is not None:
            raise UsageError("--cache-lifetime has no effect with --cache off. Leave one of them out.")
        if levers.model is not None and not (isinstance(levers.model, str) and levers.model.strip()):
            raise UsageError(f"--model takes a model's name, not {levers.model!r}.")
        share = levers.tool_result_share
        if share is not None and not (isinstance(share, Real) and 0 <= share <= 1 and levers.clear_tool_results):
            raise UsageError("--tool-result-share is a number from 0 to 1, and goes with --clear-tool-results.")
        return levers

    def require_effect(self, *, compacts: bool) -> None:
        """An assumption about compactions that never happen would be ignored without a word."""
        needless = ["summary_tokens", "summariser"] + ["reread_tokens"] * (self.fresh_after is None)
        for name in needless:
            if getattr(self, name) is not None and not compacts:
                raise UsageError(f"{option(name)} describes a compaction. Give --compact-at too.")

    @property
    def caches(self) -> bool:
        return self.cache == "on" or self.cache_lifetime is not None

    @property
    def shortens(self) -> bool:
        """Whether a lever other than compaction makes prompts smaller."""
        levers = self.keep_last, self.clear_tool_results, self.fresh_after, self.fixed_tokens
        return any(lever is not None for lever in levers)

    def without_compaction(self) -> Self:
        kept_reread = self.reread_tokens if self.fresh_after is not None else None
        return replace(self, compact_at=None, summary_tokens=None, summariser=None, reread_tokens=kept_reread)

    def describe(self) -> str:
        phrases = []
        if self.compact_at is not None:
            phrases.append(f"compact at {self.compact_at:,}")
        if self.keep_last is not None:
            phrases.append(f"keep the last {self.keep_last:,}")
        if self.clear_tool_results is not None:
            phrases.append(f"clear tool results after {self.clear_tool_results:,}")
        if self.fresh_after is not None:
            phrases.append(f"fresh after {duration(self.fresh_after)}")
        if self.cache_lifetime is not None:
            phrases.append(f"cache for {duration(self.cache_lifetime)}")
        elif self.cache:
            phrases.append(f"cache {self.cache}")
        if self.fixed_tokens is not None:
            phrases.append(f"fixed prompt of {self.fixed_tokens:,}")
        if self.model:
            phrases.append(f"model {self.model}")
        return ", ".join(phrases) or "nothing changed"
