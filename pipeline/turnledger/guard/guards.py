"""The guard's set-up, and its two ways of running an attempt."""

import inspect
import operator
import os
from collections import deque
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from turnledger.errors import TurnledgerError, UsageError
from turnledger.guard.attempt import Attempt, Functions, Rules, Steps, TurnMemory
from turnledger.guard.event_log import EventLog
from turnledger.guard.policy import SETTINGS_FILE, Policy, PolicyBook
from turnledger.guard.policy_file import PolicyFile
from turnledger.guard.references import References
from turnledger.guard.values import Outcome

REMEMBERED_TURNS = 256


class _BaseGuard:
    def __init__(
        self,
        project: str | os.PathLike[str] | None = None,
        *,
        workload: str,
        model: str,
        count: Callable[[Any], Any],
        send: Callable[[Any], Any],
        compact: Callable[[Any], Any] | None = None,
        check_anchors: Callable[[Any, Any, tuple[str, ...]], Any] | None = None,
        fallback: Callable[[Any, str], Any] | None = None,
        version: str | None = None,
        provider: str | None = None,
        region: str | None = None,
        team: str | None = None,
        estimator: str | None = None,
        events: str | os.PathLike[str] | None = None,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        folder = Path(project or os.environ.get("TURNLEDGER_PROJECT") or ".").absolute()
        self._workload, self._model, self._version = workload, model, version
        self._labels = {"workload": workload, "model": model, "provider": provider, "region": region}
        self._labels |= {"team": team, "estimator": estimator}
        if wrong := [name for name, label in self._labels.items() if not isinstance(label, str | None)]:
            raise UsageError(f"The guard's {wrong[0]}= must be text: a name for the events.")
        self._functions = Functions(count, send, compact, check_anchors, fallback)
        self._clock = clock
        self._log = EventLog(Path(events).absolute() if events else folder / "events")
        self._opaque = References(folder).opaque
        self._rules = PolicyFile(folder / SETTINGS_FILE, self._choose_rules)
        # Each stream's turn, while an attempt runs or it is remembered. A lock here could hang a forked child.
        self._turns: WeakValueDictionary[tuple[str | None, str | None], TurnMemory] = WeakValueDictionary()
        self._remembered: deque[TurnMemory] = deque(maxlen=REMEMBERED_TURNS)

    @property
    def lost_events(self) -> int:
        """How many events could not be written."""
        return self._log.lost_events

    def _choose_rules(self, book: PolicyBook) -> Rules:
        workload, model, version = self._workload, self._model, self._version
        policy = book.governing(workload, model, version) if version else book.current(workload, model)
        if policy is None:
            raise self._no_policy(model, version)
        after_fallback = book.current(workload, policy.fallback_model) if policy.fallback_model else policy
        if after_fallback is None:
            raise self._no_policy(policy.fallback_model)
        if policy.mode == "enforce":
            self._check_functions(policy)
        return Rules(policy, after_fallback)

    def _no_policy(self, model: str | None, version: str | None = None) -> TurnledgerError:
        wanted = f"workload {self._workload} and model {model}" + (f" in version {version}" if version else "")
        return TurnledgerError(f"{SETTINGS_FILE} has no policy for {wanted}. Add a [[policies]] block for it.")

    def _check_functions(self, policy: Policy) -> None:
        for key, function in (("compact_tokens", "compact"), ("anchors", "check_anchors"), ("fallback", "fallback")):
            if getattr(policy, key) not in (None, ()) and getattr(self._functions, function) is None:
                raise UsageError(f"The policy sets {key}, so the guard needs a function: pass {function}=.")

    def _attempt(
        self, request: Any, conversation: object, turn: int, stream: object, task: object, retry: int
    ) -> Steps[Outcome]:
        turn, retry = operator.index(turn), operator.index(retry)
        if conversation in (None, "") or min(turn, retry) < 0:
            raise UsageError("A guarded call needs a conversation's id, and a turn and retry of 0 or more.")
        rules = self._rules.latest()
        is_enforced = rules.policy.enforces(str(conversation))
        place = self._opaque(conversation), self._opaque(stream)
        memory = self._turns.get(place)
        if memory is None or memory.turn != turn:
            memory = self._turns[place] = TurnMemory(turn)
        retry = max(retry, memory.attempts)
        memory.attempts = retry + 1
        labels = self._labels | {
            "conversation_ref": place[0],
            "stream": place[1],
            "turn_number": turn,
            "retry_count": retry,
            "task_ref": self._opaque(task),
            "policy_version": self._version or rules.policy.version,
            "policy_mode": "enforce" if is_enforced else "observe",
        }
        attempt = Attempt(self._functions, rules, is_enforced, memory, self._log, self._clock, labels)
        outcome = None
        try:
            outcome = yield from attempt.run(request)
            return outcome
        finally:
            if outcome is None or memory.compacted_from:
                self._remembered.append(memory)


def _resume(steps: Steps[Outcome], result: Any, error: BaseException | None) -> Callable[[], Any] | Outcome:
    try:
        return steps.send(result) if error is None else steps.throw(error)
    except StopIteration as end:
        outcome: Outcome = end.value
        return outcome


class Guard(_BaseGuard):
    """Applies one workload's policy for one model to each request. Threads may share it."""

    def call(
        self,
        request: Any,
        *,
        conversation: object,
        turn: int,
        stream: object = None,
        task: object = None,
        retry: int = 0,
    ) -> Outcome:
        """Sends the request, compacted if need be, or raises GuardStop. An exception from `send` passes through."""
        steps = self._attempt(request, conversation, turn, stream, task, retry)
        step = _resume(steps, None, None)
        while not isinstance(step, Outcome):
            try:
                result = step()
            except BaseException as error:
                step = _resume(steps, None, error)
                continue
            if inspect.iscoroutine(result):
                result.close()
                steps.close()
                raise UsageError("One of the guard's functions is async. Use AsyncGuard.")
            step = _resume(steps, result, None)
        return step


class AsyncGuard(_BaseGuard):
    """The same for async code. Each of the caller's functions may be async or plain."""

    async def call(
        self,
        request: Any,
        *,
        conversation: object,
        turn: int,
        stream: object = None,
        task: object = None,
        retry: int = 0,
    ) -> Outcome:
        """Sends the request, compacted if need be, or raises GuardStop. An exception from `send` passes through."""
        steps = self._attempt(request, conversation, turn, stream, task, retry)
        step = _resume(steps, None, None)
        while not isinstance(step, Outcome):
            try:
                result = step()
                if inspect.isawaitable(result):
                    result = await result
            except BaseException as error:
                step = _resume(steps, None, error)
            else:
                step = _resume(steps, result, None)
        return step
