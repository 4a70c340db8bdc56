"""One attempt at one turn. It yields each call to the caller's functions, so sync and async code share it."""

import json
import math
import time
import uuid
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

from turnledger.errors import UsageError
from turnledger.guard.event_log import EventLog
from turnledger.guard.policy import Policy
from turnledger.guard.values import Compacted, Count, GuardStop, Outcome

Result = TypeVar("Result")
Steps = Generator[Callable[[], Any], Any, Result]


@dataclass(frozen=True)
class Functions:
    count: Callable[..., Any]
    send: Callable[..., Any]
    compact: Callable[..., Any] | None
    check_anchors: Callable[..., Any] | None
    fallback: Callable[..., Any] | None


@dataclass(frozen=True)
class Rules:
    policy: Policy
    after_fallback: Policy  # Another policy only when the fallback is another model.


@dataclass
class TurnMemory:
    """What a retry must know: a turn is compacted once, however often it is tried."""

    turn: int
    attempts: int = 0
    is_compacting: bool = False
    compacted_from: tuple[int, int] | None = None
    compacted: Any = None
    compacted_print: int | None = None

    def allows(self, fingerprint: tuple[int, int]) -> bool:
        """A first compaction, or that one again, unless the application has since appended its reply to it."""
        if self.compacted_from is None:
            return not self.is_compacting
        return self.compacted_from == fingerprint and self.compacted_print == _fingerprint(self.compacted)


@dataclass
class Attempt:
    functions: Functions
    rules: Rules
    is_enforced: bool
    memory: TurnMemory
    log: EventLog
    clock: Callable[[], datetime]
    labels: dict[str, Any]

    def __post_init__(self) -> None:
        self._zone: str | None = None
        self._original_print: int | None = None
        self._event: dict[str, Any] = self.labels | {
            "request_id": uuid.uuid4().hex,
            "compaction_threshold_tokens": self.rules.policy.compact_tokens,
            "compaction_triggered": False,
            "decision": "stop",
            "error_class": "none",
        }

    def run(self, request: Any) -> Steps[Outcome]:
        event, response = self._event, None
        try:
            request = yield from self._prepare(request)
            event["event_time"], started = self.clock(), time.perf_counter()
            response = yield partial(self.functions.send, request)
            event.update(result="completed", latency_ms=round(1000 * (time.perf_counter() - started)))
        except BaseException as error:
            if "event_time" not in event and isinstance(error, GuardStop):
                event.update(result="stopped", error_class=error.error_class)
            else:
                event["result"] = "error" if isinstance(error, Exception) else "cancelled"
                if event["error_class"] == "none":
                    event["error_class"] = "other"
            raise
        finally:
            event.setdefault("event_time", self.clock())
            self.log.write(event, response)
        record = partial(self.log.write, event)
        return Outcome(response, request, event["decision"], self._zone, self.is_enforced, record)

    def _prepare(self, request: Any) -> Steps[Any]:
        try:
            return (yield from self._apply_policy(request))
        except GuardStop as stop:
            self._event.update(decision="stop", error_class=stop.error_class)
            if not self.is_enforced:
                return request
            if self.rules.policy.fallback is None:
                raise
            return (yield from self._fall_back(request, stop))

    def _apply_policy(self, request: Any) -> Steps[Any]:
        policy, event = self.rules.policy, self._event
        count = yield from self._count(request)
        event["input_tokens_estimated"] = count.total
        event.update(fixed_tokens_estimated=count.fixed, new_tokens_estimated=count.new)
        self._zone = zone = policy.zone(count.total)
        must_compact = zone in ("compact", "stop") and policy.compact_tokens is not None
        event["decision"] = "compact" if must_compact else zone
        if not self.is_enforced:
            return request
        if must_compact:
            self._original_print = _fingerprint(request)
            fingerprint = count.total, self._original_print
            if self.memory.allows(fingerprint):
                return (yield from self._compact(request, count.total, fingerprint))
        if must_compact or zone == "stop":
            raise GuardStop("threshold_exceeded")
        return request

    def _compact(self, request: Any, tokens_before: int, fingerprint: tuple[int, int]) -> Steps[Any]:
        self._event["compaction_triggered"] = True
        if self.memory.compacted_from is None:
            yield from self._summarise(request, fingerprint)
        candidate = self.memory.compacted
        if candidate is None:
            raise GuardStop("compaction_failed")
        tokens = yield from self._recount(candidate)
        if tokens >= tokens_before:
            raise GuardStop("compaction_failed")
        if self.rules.policy.zone(tokens) == "stop":
            raise GuardStop("post_count_high")
        yield from self._check_anchors(request, candidate)
        return candidate

    def _summarise(self, request: Any, fingerprint: tuple[int, int]) -> Steps[None]:
        memory = self.memory
        memory.is_compacting = True
        try:
            call = {"event_time": self.clock(), "call_kind": "compaction", "request_id": uuid.uuid4().hex}
            result = yield from _ask("compaction_failed", self.functions.compact, request)
            result = result if isinstance(result, Compacted) else Compacted(result)
            memory.compacted, memory.compacted_print = result.request, _fingerprint(result.request)
            memory.compacted_from = fingerprint
        finally:
            memory.is_compacting = False
        self.log.write(self.labels | call | {"model": result.model or self.labels["model"]}, result.response)

    def _fall_back(self, request: Any, stop: GuardStop) -> Steps[Any]:
        policy, event = self.rules.policy, self._event
        event["fallback"] = policy.fallback
        self._original_print = self._original_print or _fingerprint(request)
        try:
            candidate = yield from _ask(stop.error_class, self.functions.fallback, request, stop.error_class)
            if candidate is None or policy.fallback == "human_review":
                raise GuardStop(stop.error_class) from stop.__cause__
            tokens = yield from self._recount(candidate)
            if self.rules.after_fallback.zone(tokens) == "stop":
                raise GuardStop("threshold_exceeded")
            yield from self._check_anchors(request, candidate)
        except GuardStop as last:
            raise GuardStop(last.error_class, policy.fallback) from last.__cause__
        event["decision"] = "fallback"
        if policy.fallback_model:
            event.update(model=policy.fallback_model, policy_version=self.rules.after_fallback.version)
        return candidate

    def _count(self, request: Any) -> Steps[Count]:
        result = yield from _ask("counter_unavailable", self.functions.count, request)
        try:
            count = result if isinstance(result, Count) else Count(result)
            parts = (None if part is None else _tokens(part, least=0) for part in (count.fixed, count.new))
            # No request is empty: 0 is how many counters say that they failed.
            return Count(_tokens(count.total, least=1), *parts)
        except (TypeError, ValueError) as error:
            raise GuardStop("counter_unavailable") from error

    def _recount(self, candidate: Any) -> Steps[int]:
        count = yield from self._count(candidate)
        self._event.update(post_compaction_tokens_estimated=count.total, actual_basis="post_compaction")
        return count.total

    def _check_anchors(self, original: Any, candidate: Any) -> Steps[None]:
        check, anchors = self.functions.check_anchors, self.rules.policy.anchors
        if check is None:
            self._event["quality_anchor_status"] = "not_run"
            return
        self._event["quality_anchor_status"] = "fail"
        if candidate is original and _fingerprint(original) != self._original_print:
            cause = UsageError("The request was changed in place, so its anchors cannot be checked. Return a new one.")
            raise GuardStop("quality_anchor_failed") from cause
        # Only True passes: a list of the anchors that went missing must not.
        if (yield from _ask("quality_anchor_failed", check, original, candidate, anchors)) is not True:
            raise GuardStop("quality_anchor_failed")
        self._event["quality_anchor_status"] = "pass"


def _ask(error_class: str, function: Any, *arguments: Any) -> Steps[Any]:
    try:
        return (yield partial(function, *arguments))
    except Exception as error:
        raise GuardStop(error_class) from error


def _fingerprint(request: Any) -> int:
    """By content: a retry may build its request anew, or change it in place, and a repr may show neither."""
    try:
        return hash(json.dumps(request, default=lambda part: getattr(part, "__dict__", None) or repr(part)))
    except Exception:
        with suppress(Exception):
            return hash(repr(request))
        return id(request)


def _tokens(value: Any, *, least: int) -> int:
    if isinstance(value, bool) or not least <= value < 2**32 - 1:
        raise ValueError("count must return a number of tokens")
    return math.ceil(float(value))
