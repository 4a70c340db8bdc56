"""The one definition of a history policy, shared by the settings, the audit, the replay and the guard."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import date
from decimal import Decimal
from itertools import pairwise
from typing import Any, Self

from turnledger.errors import did_you_mean

SETTINGS_FILE = "turnledger.toml"
FALLBACKS = ("truncate", "new_conversation", "larger_model", "human_review")
MAX_TOKENS = 10**10

Problem = tuple[str | None, str]


class DefinitionError(ValueError):
    """Everything wrong with one block of the settings, as (key, cause). The key is None for the block as a whole."""

    def __init__(self, problems: list[Problem]) -> None:
        super().__init__(" ".join(f"{key or 'The block'} {cause}" for key, cause in problems))
        self.problems = problems


def _key(is_valid: Callable[[Any], bool], wanted: str, default: Any = None) -> Any:
    return field(default=default, metadata={"is_valid": is_valid, "wanted": wanted})


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and bool(value)


def _name() -> Any:
    return _key(_is_name, "a name in quotes")


def _tokens() -> Any:
    return _key(lambda value: type(value) is int and 0 <= value <= MAX_TOKENS, "a whole number of tokens, unquoted")


def _choice(*words: str, default: str | None = None) -> Any:
    return _key(words.__contains__, "one of " + ", ".join(f'"{word}"' for word in words), default)


def _tidy(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_tidy, value))
    if isinstance(value, Decimal):
        return float(value)
    return value.strip() if isinstance(value, str) else value


def _in_toml(value: Any) -> str:
    return str(value) if isinstance(value, date) else json.dumps(value, ensure_ascii=False)


@dataclass(frozen=True, kw_only=True)
class Definition:
    """A block of turnledger.toml that checks itself."""

    def __post_init__(self) -> None:
        problems: list[Problem] = []
        for key in fields(self):
            value = _tidy(getattr(self, key.name))
            object.__setattr__(self, key.name, value)
            if value is not key.default and not key.metadata["is_valid"](value):
                problems.append((key.name, f"is not valid: should be {key.metadata['wanted']}."))
        if problems := problems or list(self._conflicts()):
            raise DefinitionError(problems)

    def _conflicts(self) -> Iterable[Problem]:
        return ()

    @classmethod
    def from_table(cls, table: object) -> Self:
        if not isinstance(table, Mapping):
            raise DefinitionError([(None, "is not a table of keys and values.")])
        known = {key.name for key in fields(cls)}
        unknown: list[Problem] = [
            (key, f"is not a setting. {did_you_mean(key, known)}") for key in table if key not in known
        ]
        try:
            block = cls(**{key: value for key, value in table.items() if key in known})
        except DefinitionError as error:
            raise DefinitionError(unknown + error.problems) from None
        if unknown:
            raise DefinitionError(unknown)
        return block


@dataclass(frozen=True, kw_only=True)
class ModelFacts(Definition):
    """[[models]]: what the provider's contract says of a model."""

    model: str | None = _name()
    context_window_tokens: int | None = _tokens()
    max_output_tokens: int | None = _tokens()
    counter: str | None = _choice("exact", "approximate")
    state: str | None = _choice("client", "server")

    def _conflicts(self) -> Iterable[Problem]:
        if self.model is None:
            yield "model", "is missing. Add it."


@dataclass(frozen=True, kw_only=True)
class Policy(Definition):
    """[[policies]]"""

    workload: str | None = _name()
    model: str | None = _name()
    version: str | None = _name()
    budget_tokens: int | None = _tokens()
    output_reserve_tokens: int | None = _tokens()
    warn_tokens: int | None = _tokens()
    compact_tokens: int | None = _tokens()
    stop_tokens: int | None = _tokens()
    fixed_tokens: int | None = _tokens()
    summary_tokens: int | None = _tokens()
    context_window_tokens: int | None = _tokens()
    anchors: tuple[str, ...] = _key(
        lambda value: isinstance(value, tuple) and all(map(_is_name, value)), 'a list of names, as in ["order_id"]', ()
    )
    mode: str = _choice("enforce", "observe", default="enforce")
    enforce_percent: float = _key(
        lambda value: type(value) in (int, float) and 0 <= value <= 100, "a number from 0 to 100, unquoted", 100
    )
    fallback: str | None = _choice(*FALLBACKS)
    fallback_model: str | None = _name()
    audit_from: date | None = _key(lambda value: type(value) is date, "an unquoted date, as in 2026-09-01")  # noqa: RUF009

    def _conflicts(self) -> Iterable[Problem]:
        thresholds = self._stated("warn_tokens", "compact_tokens", "stop_tokens")
        ceilings = self._stated("budget_tokens", "context_window_tokens")
        for (lower, low), (higher, high) in pairwise(thresholds + ceilings):
            if low > high:
                yield None, f"has {lower} above {higher}. Lower the first or raise the second."
                return
        if ceilings and self.output_reserve_tokens:
            (ceiling, room), (threshold, used) = ceilings[0], (thresholds or [("any input", 1)])[-1]
            if used + self.output_reserve_tokens > room:
                yield "output_reserve_tokens", f"and {threshold} do not fit in {ceiling} together. Lower one of them."
        if (self.fallback == "larger_model") != (self.fallback_model is not None):
            yield None, 'needs both fallback = "larger_model" and fallback_model, or neither.'

    def _stated(self, *names: str) -> list[tuple[str, int]]:
        return [(name, getattr(self, name)) for name in names if getattr(self, name) is not None]

    @property
    def limit_tokens(self) -> int | None:
        """The largest request that may be sent: within the hard stop, and leaving room for the output."""
        reserve = self.output_reserve_tokens or 0
        limits = [tokens - reserve for _, tokens in self._stated("budget_tokens", "context_window_tokens")]
        return min(limits + [tokens for _, tokens in self._stated("stop_tokens")], default=None)

    def zone(self, tokens: int) -> str:
        """The view policy_turns makes the same comparisons."""
        limit = self.limit_tokens
        if limit is not None and tokens > limit:
            return "stop"
        if self.compact_tokens is not None and tokens >= self.compact_tokens:
            return "compact"
        return "warn" if self.warn_tokens is not None and tokens >= self.warn_tokens else "send"

    def enforces(self, conversation: str) -> bool:
        """The same in every process and version, and raising the share only adds conversations."""
        digest = hashlib.sha256(conversation.encode(errors="replace")).digest()
        return self.mode == "enforce" and int.from_bytes(digest[:4]) * 100 < self.enforce_percent * 2**32

    def to_toml(self) -> str:
        stated = {key.name: getattr(self, key.name) for key in fields(self) if getattr(self, key.name) != key.default}
        lines = [f"{name} = {_in_toml(value)}" for name, value in stated.items()]
        return "\n".join(["[[policies]]", *lines, ""])


class PolicyBook:
    """Which policy governs a call. The model call_policies makes the same choice in SQL."""

    def __init__(
        self, policies: Iterable[Policy], models: Iterable[ModelFacts] = (), aliases: Mapping[str, str] | None = None
    ) -> None:
        self._policies = list(policies)
        self._models = list(models)
        self._aliases = {alias.strip().lower(): model.strip() for alias, model in (aliases or {}).items()}

    def current(self, workload: str, model: str) -> Policy | None:
        """The policy for new calls: the most specific, then the last listed."""
        return self._best(self._matching(workload, model), model)

    def governing(self, workload: str, model: str, version: str | None) -> Policy | None:
        """The policy of a call that logged this version, or none."""
        policies = [
            policy for policy in self._matching(workload, model) if version is None or policy.version in (None, version)
        ]
        return self._best(sorted(policies, key=lambda policy: policy.version == version), model)

    def facts(self, model: str) -> ModelFacts | None:
        return next((each for each in reversed(self._models) if each.model and self._covers(each.model, model)), None)

    def _matching(self, workload: str, model: str) -> list[Policy]:
        return [
            policy
            for policy in self._policies
            if policy.workload in (None, workload) and (policy.model is None or self._covers(policy.model, model))
        ]

    def _covers(self, stated: str, model: str) -> bool:
        stated, model = (self._aliases.get(name.lower(), name).lower() for name in (stated, model))
        plain = stated.rpartition("/")[2].removesuffix("-latest")
        return not {stated, plain}.isdisjoint((model, re.sub(r"[-@]20\d\d-?\d\d-?\d\d$", "", model)))

    def _best(self, policies: list[Policy], model: str) -> Policy | None:
        if not policies:
            return None
        policy = max(reversed(policies), key=lambda policy: (policy.workload is not None, policy.model is not None))
        facts = self.facts(model)
        if facts and policy.context_window_tokens is None:
            # Set after the checks: a window below the thresholds is no mistake in the policy. It lowers the limit.
            policy = replace(policy)
            object.__setattr__(policy, "context_window_tokens", facts.context_window_tokens)
        return policy
