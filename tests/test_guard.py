"""What the guard sends, stops and logs. The policy warns at 12,000, compacts at 14,000 and stops above 17,000."""

import asyncio
import json
import pickle
import re
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest

from guarded import POLICY, TO_LARGER, Awaited, fail, logged, logged_text, make_guard, usage
from turnledger import TurnledgerError, UsageError
from turnledger.guard import AsyncGuard, Compacted, Count, Guard, GuardStop
from turnledger.guard.policy import Policy
from turnledger.guard.references import References

TURN = {"conversation": "c", "turn": 5}


@pytest.fixture(params=[Guard, Awaited])
def guard(request, books):
    """Makes a sync or an async guard from extra policy lines and other functions. `guard.sent` lists what it sent."""

    def make(lines="", policy=POLICY, **options):
        books.write("turnledger.toml", policy + lines)
        options.setdefault("send", lambda request: make.sent.append(request) or usage(request))
        return make_guard(books.path, request.param, **options)

    make.sent = []
    return make


@pytest.mark.parametrize(
    ("tokens", "zone", "decision", "sent"),
    [
        (11_999, "send", "send", 11_999),
        (12_000, "warn", "warn", 12_000),
        (13_999, "warn", "warn", 13_999),
        (14_000, "compact", "compact", 8000),
        (17_000, "compact", "compact", 8000),
        (17_001, "stop", "compact", 8000),
    ],
)
def test_each_side_of_each_threshold(guard, tokens, zone, decision, sent):
    outcome = guard().call(tokens, **TURN)
    assert (outcome.zone, outcome.decision, outcome.request, outcome.enforced) == (zone, decision, sent, True)
    assert (guard.sent, outcome.response) == ([sent], usage(sent))


def test_a_compaction_is_logged_with_its_summary_and_both_counts(guard, books):
    guard(count=lambda request: Count(request, fixed=2000, new=300)).call(14_320, **TURN)
    books.project.load(books.write("rates.csv", "model,input,output\nm1,3,15").parent / "events")
    # 14,320 × 3 + 600 × 15 for the summary; 6,320 × 3 saved a turn.
    assert books.rows(
        "select turn_number, tokens_before, tokens_after, compaction_cost * 100000, saving_per_turn * 100000, basis "
        "from compactions"
    ) == [(5, 14_320, 8000, 5196, 1896, "measured")]
    assert books.rows("select fixed_tokens, history_tokens, new_tokens from history_allocations") == [(2000, 5700, 300)]


@pytest.mark.parametrize(
    ("functions", "error_class"),
    [
        ({"count": fail}, "counter_unavailable"),
        *(({"count": lambda _, bad=bad: bad}, "counter_unavailable") for bad in (None, 0, -1, float("nan"), True, "9")),
        ({"count": lambda request: request if request > 8000 else fail()}, "counter_unavailable"),
        ({"compact": fail}, "compaction_failed"),
        ({"compact": lambda request: None}, "compaction_failed"),
        ({"compact": lambda request: request}, "compaction_failed"),
        ({"compact": lambda request: 17_001}, "post_count_high"),
        ({"check_anchors": lambda *_: False}, "quality_anchor_failed"),
        ({"check_anchors": lambda *_: ["order_id"]}, "quality_anchor_failed"),
        ({"check_anchors": fail}, "quality_anchor_failed"),
        ({"policy": "[[policies]]\nstop_tokens = 17999"}, "threshold_exceeded"),
        ({"policy": "[[policies]]\nbudget_tokens = 19999\noutput_reserve_tokens = 2000"}, "threshold_exceeded"),
        ({"policy": '[[policies]]\n[[models]]\nmodel = "m1"\ncontext_window_tokens = 17999'}, "threshold_exceeded"),
    ],
)
def test_a_stop_sends_nothing_and_logs_its_class(guard, books, functions, error_class):
    with pytest.raises(GuardStop) as stop:
        guard(**functions).call(18_000, **TURN)
    assert (stop.value.error_class, guard.sent) == (error_class, [])
    assert logged(books.path, "decision", "result", "error_class")[-1] == ("stop", "stopped", error_class)
    assert "PRIVATE-TEXT" not in logged_text(books.path) + str(stop.value)


def test_a_fractional_count_is_rounded_up(guard):
    assert guard(count=lambda request: request / 4).call(47_997, **TURN).zone == "warn"


def test_a_stop_keeps_its_cause_and_can_cross_processes(guard):
    with pytest.raises(GuardStop) as stop:
        guard(compact=fail).call(15_000, **TURN)
    assert isinstance(stop.value.__cause__, RuntimeError)
    assert pickle.loads(pickle.dumps(stop.value)).error_class == "compaction_failed"


def test_a_summary_that_is_still_over_the_threshold_is_sent_without_a_second(guard):
    assert guard(compact=lambda request: request - 1000).call(18_000, **TURN).request == 17_000


def test_a_retry_reuses_the_compaction_and_a_changed_request_gets_no_second(guard, books):
    answers = iter([fail, usage])
    guarded = guard(send=lambda request: next(answers)(request))
    with pytest.raises(RuntimeError):
        guarded.call(15_000, **TURN)
    assert guarded.call(15_000, **TURN).request == 8000
    with pytest.raises(GuardStop, match="threshold_exceeded"):
        guarded.call(15_001, **TURN)
    assert logged(books.path, "call_kind", "retry_count", "result") == [
        ("compaction", 0, None),
        (None, 0, "error"),
        (None, 1, "completed"),
        (None, 2, "stopped"),
    ]


def test_a_request_changed_in_place_is_not_answered_with_the_old_summary(guard):
    guarded, request = guard(count=sum, compact=lambda _: [8000], send=fail), [7000, 8000]
    with pytest.raises(RuntimeError):
        guarded.call(request, **TURN)
    request.reverse()
    with pytest.raises(GuardStop):
        guarded.call(request, **TURN)


def test_attempts_that_overlap_share_one_compaction(books):
    async def compact(request):
        await asyncio.sleep(0)
        return Compacted(8000, usage(request))

    async def three_attempts():
        async def send(request):
            if not sending.is_set():
                sending.set()
                await guarded.call(15_000, **TURN)
            return usage(request)

        sending, guarded = asyncio.Event(), make_guard(books.path, AsyncGuard, compact=compact, send=send)
        await asyncio.gather(*(guarded.call(15_000, **TURN) for _ in range(2)), return_exceptions=True)

    books.write("turnledger.toml", POLICY)
    asyncio.run(three_attempts())
    assert logged(books.path, "retry_count", "result") == [
        (1, "stopped"),
        (0, None),
        (2, "completed"),
        (0, "completed"),
    ]


class Chat:
    def __init__(self, *sizes):
        self.sizes = list(sizes)


def test_a_request_is_known_by_its_content_whatever_its_repr(guard):
    guarded = guard(count=lambda chat: sum(chat.sizes), compact=lambda _: Chat(8000), send=id)
    first, rebuilt, other = Chat(7000, 8000), Chat(7000, 8000), Chat(8000, 7000)
    assert guarded.call(first, **TURN).request is guarded.call(rebuilt, **TURN).request
    with pytest.raises(GuardStop, match="threshold_exceeded"):
        guarded.call(other, **TURN)


def test_a_compaction_that_has_gained_its_reply_is_not_sent_again(guard):
    guarded = guard(count=sum, compact=lambda _: [8000], send=id)
    guarded.call([15_000], **TURN).request.append(300)
    with pytest.raises(GuardStop, match="threshold_exceeded"):
        guarded.call([15_000], **TURN)


@pytest.mark.parametrize("compacts", [True, False])
def test_a_request_shortened_in_place_cannot_pass_its_anchors(guard, compacts):
    def drop_oldest(request, *_):
        del request[0]
        return request

    functions = {"compact": drop_oldest} if compacts else {"compact": fail, "lines": 'fallback = "truncate"'}
    guarded = guard(count=sum, fallback=drop_oldest, check_anchors=lambda old, new, _: old[0] in new, **functions)
    with pytest.raises(GuardStop, match="quality_anchor_failed") as stop:
        guarded.call([7000, 8000], **TURN)
    assert "changed in place" in str(stop.value.__cause__)


def test_a_fallback_is_given_the_original_and_the_reason(guard, books):
    asked = []
    guarded = guard('fallback = "truncate"', compact=fail, fallback=lambda *given: asked.append(given) or 9000)
    assert (guarded.call(15_000, **TURN).decision, guard.sent) == ("fallback", [9000])
    assert asked == [(15_000, "compaction_failed")]
    assert logged(books.path, "fallback", "error_class", "result") == [("truncate", "compaction_failed", "completed")]


@pytest.mark.parametrize(
    ("name", "functions", "error_class"),
    [
        ("truncate", {"fallback": lambda *_: 17_001}, "threshold_exceeded"),
        ("truncate", {"fallback": fail}, "compaction_failed"),
        ("new_conversation", {"fallback": lambda *_: 100, "check_anchors": lambda *_: False}, "quality_anchor_failed"),
        ("human_review", {"fallback": lambda *_: 100}, "compaction_failed"),
    ],
)
def test_a_fallback_is_checked_again_and_not_repeated(guard, name, functions, error_class):
    with pytest.raises(GuardStop) as stop:
        guard(f'fallback = "{name}"', compact=fail, **functions).call(15_000, **TURN)
    assert (stop.value.error_class, stop.value.fallback, guard.sent) == (error_class, name, [])


def test_a_larger_model_is_held_to_its_own_policy(guard, books):
    guarded = guard(TO_LARGER, compact=fail, fallback=lambda request, _: request)
    assert guarded.call(50_000, **TURN).request == 50_000
    assert logged(books.path, "model", "policy_version") == [("cached", "big")]
    with pytest.raises(GuardStop, match="threshold_exceeded"):
        guarded.call(50_001, conversation="c", turn=6)


def test_observing_changes_nothing_and_logs_what_would_have_happened(guard, books):
    guarded = guard('mode = "observe"', compact=fail, count=lambda request: request if request > 1 else fail())
    for turn, tokens in enumerate([100, 15_000, 30_000, 1]):
        assert not guarded.call(tokens, conversation="c", turn=turn).enforced
    assert guard.sent == [100, 15_000, 30_000, 1]
    assert logged(books.path, "policy_mode", "decision", "compaction_triggered", "error_class") == [
        ("observe", "send", False, "none"),
        ("observe", "compact", False, "none"),
        ("observe", "compact", False, "none"),
        ("observe", "stop", False, "counter_unavailable"),
    ]


def test_a_share_is_stable_and_only_grows():
    def enforced(percent):
        return {n for n in range(4000) if Policy(enforce_percent=percent).enforces(f"conv_{n}")}

    assert set() == enforced(0) < enforced(10) < enforced(50) < enforced(100) == set(range(4000))
    assert len(enforced(10)) == pytest.approx(400, abs=60)
    # The SHA-256 of "abc" begins ba7816bf, which is 72.8% of the range.
    assert [Policy(enforce_percent=percent).enforces("abc") for percent in (72.8, 72.9)] == [False, True]


def test_one_setting_rolls_back_without_a_restart_and_a_mistake_does_not(guard, books, caplog):
    guarded, sent = guard(), []
    for turn, lines in enumerate(["", 'mode = "observ"', 'mode = "observe"', "mode = ", ""]):
        books.write("turnledger.toml", POLICY + lines)
        sent.append(guarded.call(15_000, conversation="c", turn=turn).request)
    assert sent == [8000, 8000, 15_000, 15_000, 8000]
    assert len(caplog.messages) == 2
    assert 'policies[1].mode is not valid: should be one of "enforce", "observe"' in caplog.messages[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "m2"}, "no policy for workload w and model m2"),
        ({"version": "v9"}, "no policy for workload w and model m1 in version v9"),
        ({"estimator": len}, "estimator= must be text"),
        ({"compact": None}, "pass compact="),
        ({"check_anchors": None}, "pass check_anchors="),
        ({"lines": 'fallback = "truncate"'}, "pass fallback="),
        ({"lines": 'fallback = "larger_model"\nfallback_model = "m2"'}, "no policy for workload w and model m2"),
        ({"lines": "enforce_share = 0.5"}, "enforce_share is not a setting. Did you mean enforce_percent?"),
        ({"policy": "[policies]"}, "write [[policies]]"),
    ],
)
def test_a_mistake_in_the_set_up_is_named_at_the_start(guard, options, message):
    with pytest.raises(TurnledgerError, match=re.escape(message)):
        guard(**options)


def test_an_async_function_in_a_plain_guard_is_refused(books):
    books.write("turnledger.toml", POLICY)
    with pytest.raises(UsageError, match="Use AsyncGuard"):
        make_guard(books.path, send=lambda request: asyncio.sleep(0)).call(100, **TURN)


def test_a_cancelled_call_is_logged_and_stays_cancelled(books):
    books.write("turnledger.toml", POLICY)
    guarded = make_guard(books.path, AsyncGuard, compact=lambda request: asyncio.Event().wait())
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(guarded.call(15_000, **TURN), 0.01))
    assert logged(books.path, "result", "error_class") == [("cancelled", "other")]


def test_a_failure_to_log_never_breaks_the_call(books, caplog):
    books.write("turnledger.toml", POLICY)
    in_the_way, guarded = books.write("events", "a file"), make_guard(books.path)
    assert [guarded.call(100, conversation="c", turn=turn).request for turn in (1, 2)] == [100, 100]
    assert (guarded.lost_events, len(caplog.messages)) == (2, 1)
    in_the_way.unlink()
    guarded.call(100, conversation="c", turn=3)
    assert logged_text(books.path).count("turn_number") == 1


def test_half_a_line_left_by_another_process_spoils_no_event(guard, books):
    guarded = guard()
    guarded.call(100, conversation="c", turn=1)
    [path] = books.path.glob("events/*")
    path.write_text(path.read_text()[:50])
    guarded.call(200, conversation="c", turn=2)
    assert json.loads(path.read_text().splitlines()[1])["input_tokens_actual"] == 200


def test_a_response_that_cannot_be_read_costs_only_its_usage(guard, books):
    class Unreadable:
        usage = property(fail)

    assert isinstance(guard(send=lambda _: Unreadable()).call(100, **TURN).response, Unreadable)
    assert logged(books.path, "input_tokens_estimated", "response") == [(100, None)]


def test_any_kind_of_number_is_a_count(guard, books):
    guard(send=lambda _: usage(np.int64(102), Decimal(7)) | {"cached_tokens_actual": np.nan}).call(100, **TURN)
    assert logged(books.path, "input_tokens_actual", "output_tokens_actual", "cached_tokens_actual") == [(102, 7, None)]


def test_a_hashed_conversation_is_explained_and_erased_by_its_own_id(books):
    books.write("turnledger.toml", POLICY)
    make_guard(books.path).call(100, conversation="ann@example.com", turn=1)
    books.project.load(books.path / "events")
    assert len(books.project.explain("ann@example.com")) == 1
    assert books.project.prune(conversation="ann@example.com").calls == 1


def test_no_content_or_address_reaches_the_events(guard, books):
    secret = "PRIVATE-TEXT"
    response = {
        "id": "resp_1",
        "object": "response",
        "user": secret,
        "metadata": {"a": secret},
        "output": [{"type": "web_search_call", "action": {"type": "search", "query": secret}, "content": secret}],
        "candidates": [{"groundingMetadata": {"webSearchQueries": [secret]}}],
        "usage": {"input_tokens": 9, "output_tokens": 1, "note": secret, "more": [secret, {"text": secret}]},
    }
    guarded = guard(count=len, compact=lambda _: Compacted(secret, response), send=lambda _: response)
    address = f"{secret}@example.com"
    guarded.call(secret * 1200, conversation=address, turn=1, stream=address, task=address)
    assert len(logged(books.path, "response")) == 2
    assert secret not in logged_text(books.path)


def test_a_hash_is_the_same_within_a_project_or_under_a_shared_key(tmp_path, monkeypatch, caplog):
    def hashes():
        folders = (tmp_path, tmp_path, tmp_path / "other", tmp_path / "missing")
        return [References(folder).opaque("ann@example.com") for folder in folders]

    (tmp_path / "other").mkdir()
    monkeypatch.delenv("TURNLEDGER_GUARD_KEY", raising=False)
    first, *others = hashes()
    assert ([other == first for other in others], len(caplog.messages)) == ([True, False, False], 1)
    assert (tmp_path / ".guard-key").stat().st_mode & 0o077 == 0
    monkeypatch.setenv("TURNLEDGER_GUARD_KEY", "shared")
    assert len(set(hashes())) == 1


def test_a_stream_is_one_call_once_its_end_is_recorded(guard, books):
    ends = [
        {"id": "msg_1", "type": "message", "usage": {"input_tokens": 102, "output_tokens": 0}},
        {
            "type": "response.completed",
            "response": {"id": "resp_1", "usage": {"input_tokens": 102, "output_tokens": 1}},
        },
        usage(102, 2),
    ]
    for turn, end in enumerate(ends):
        guard(send=lambda _: iter(["a chunk"])).call(100, conversation="c", turn=turn).record(end)
    books.project.load(books.path / "events")
    assert books.rows("select input_tokens_estimated, input_tokens, output_tokens from calls order by 3") == [
        (100, 102, output) for output in range(3)
    ]


def test_many_processes_and_threads_lose_and_mix_no_line(books):
    books.write("turnledger.toml", POLICY)
    program = (
        "import sys; from concurrent.futures import ThreadPoolExecutor; from guarded import make_guard\n"
        "guard = make_guard(sys.argv[1])\n"
        "list(ThreadPoolExecutor(4).map(lambda n: guard.call(100, conversation=sys.argv[2], turn=n), range(300)))"
    )
    commands = ([sys.executable, "-c", program, books.path, f"c{n}"] for n in range(4))
    processes = [subprocess.Popen(command, cwd=Path(__file__).parent) for command in commands]
    assert [process.wait() for process in processes] == [0] * 4
    expected = [(f"c{n}", turn) for n in range(4) for turn in range(300)]
    assert sorted(logged(books.path, "conversation_ref", "turn_number")) == expected


def test_the_guard_uses_only_the_standard_library(books):
    books.write("turnledger.toml", POLICY)
    program = (
        "import sys; before = set(sys.modules); from turnledger.guard import Guard\n"
        "Guard(workload='w', model='m1', count=int, send=str, compact=int, check_anchors=max)"
        ".call(1, conversation='c', turn=1)\n"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    finished = subprocess.run([sys.executable, "-c", program], cwd=books.path, capture_output=True, check=True)
    assert finished.stdout.split() == [b"turnledger"]
