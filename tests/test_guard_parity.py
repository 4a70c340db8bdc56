"""The guard's Python and the ledger's SQL agree, and the audit finds nothing in what the guard logs."""

import contextlib
import random
import tomllib
from dataclasses import replace
from datetime import timedelta
from itertools import count, product

import pytest

from books import Books, event
from cases import NOON, RATES
from guarded import POLICY, TO_LARGER, fail, make_guard, usage
from turnledger.guard import Compacted, Count, GuardStop
from turnledger.guard.policy import ModelFacts, Policy, PolicyBook
from turnledger.guard.policy_file import read_policies

NAMES = """
[aliases]
"My-Deployment" = "m2"

[[models]]
model = "my-deployment"
context_window_tokens = 35
"""
MODELS = ["m1", "M1", "m1-2026-01-01", "m2", "my-deployment", "x/m1-latest", "m3"]


def random_policy(draw, number, workload):
    sizes = zip(("warn_tokens", "compact_tokens", "stop_tokens"), sorted(draw.choices(range(10, 50), k=3)), strict=True)
    optional = dict(sizes, budget_tokens=60, output_reserve_tokens=draw.randrange(11), context_window_tokens=61)
    return Policy(
        workload=workload,
        model=draw.choice([None, *MODELS[:-1]]),
        version=draw.choice([None, "v1", "v2"]),
        fixed_tokens=number,  # Tells which policy was chosen.
        **{key: value for key, value in optional.items() if draw.random() < 0.6},
    )


@pytest.mark.parametrize("seed", [1])
def test_python_and_sql_choose_the_same_policy_and_zone(books, seed):
    draw, workloads = random.Random(seed), [f"w{n}" for n in range(12)]
    owners = draw.choices(workloads, k=40) + [None] * 2 * seed
    draw.shuffle(owners)
    policies = [random_policy(draw, number, workload) for number, workload in enumerate(owners)]
    traffic = list(product(workloads, MODELS, [None, "v1", "v2", "v3"]))
    calls = [(*key, tokens) for key in traffic for tokens in range(9, 63)]
    events = [
        event(workload=workload, model=model, policy_version=version, estimate=tokens, turn=n, conversation="c")
        for n, (workload, model, version, tokens) in enumerate(calls)
    ]
    # A call with no version is judged from the day after the versions were first logged.
    events = [each if each["policy_version"] else each | {"event_time": "2026-08-13T12:00Z"} for each in events]
    books.load(events, settings=NAMES + "".join(policy.to_toml() for policy in policies))
    book = read_policies(books.path / "turnledger.toml")
    governing = {key: book.governing(*key) for key in traffic}

    def expected(policy, tokens):
        return (policy.fixed_tokens, policy.zone(tokens)) if policy else (None, "send")

    assert books.rows(
        "select fixed_tokens, coalesce(zone, 'send') from calls left join policy_turns using (call_id) "
        "inner join call_policies as chosen on (calls.workload, calls.model, coalesce(calls.policy_version, '')) "
        "= (chosen.workload, chosen.model, chosen.policy_version) order by calls.turn_number"
    ) == [expected(governing[call[:3]], call[3]) for call in calls]
    for workload, model in product(workloads, MODELS):
        if current := book.current(workload, model):
            assert book.governing(workload, model, current.version).fixed_tokens == current.fixed_tokens


def test_the_most_specific_policy_wins_and_then_the_last_listed():
    listed = [Policy(workload="w", model="m"), Policy(workload="w", model="m", version="v2"), Policy(workload="w")]
    book = PolicyBook(listed, [ModelFacts(model="other", context_window_tokens=5)])
    assert [book.current("w", "m"), book.governing("w", "m", None)] == [listed[1], listed[0]]
    assert [book.current("w", "other").limit_tokens, book.current("x", "m")] == [5, None]


def test_a_printed_policy_reads_back_the_same():
    policy = Policy(workload='a "b" é\\', anchors=("x",), mode="observe", enforce_percent=12.5, stop_tokens=0)
    policy = replace(policy, audit_from=NOON.date())
    assert Policy.from_table(tomllib.loads(policy.to_toml())["policies"][0]) == policy


ROLLOUTS = {
    "plain": "",
    "observed": 'mode = "observe"',
    "half": "enforce_percent = 50",
    "truncating": 'fallback = "truncate"',
    "handing_over": 'fallback = "human_review"',
    "enlarging": TO_LARGER,
}


def run_unreliable_application(folder, workload, draw):
    """Every function fails one time in ten, summaries are of any size, and a failed turn is often tried again."""
    seconds = count()

    def unreliable(function):
        return lambda *arguments: fail() if draw.random() < 0.1 else function(*arguments)

    def compact(request):
        shorter = draw.choice([3000, 8000, 13_900, 16_000, 17_500, request])
        return Compacted(shorter, usage(request, 600), draw.choice([None, "banded"])) if shorter % 3 else shorter

    guard = make_guard(
        folder,
        workload=workload,
        count=unreliable(lambda request: draw.choice([request, Count(request, fixed=500, new=min(request, new))])),
        compact=unreliable(compact),
        check_anchors=unreliable(lambda *_: draw.random() < 0.9),
        fallback=unreliable(lambda request, _: draw.choice([request, 5000, 16_000])),
        send=unreliable(lambda request: usage(round(request * draw.uniform(0.97, 1.03)), 300)),
        clock=lambda: NOON + timedelta(seconds=next(seconds)),
    )
    for conversation, stream in product(range(25), [None, "helper"]):
        history = draw.randrange(3000, 13_000)
        for turn in range(1, 13):
            new = draw.choice([50, 400, 1000, 2500, 14_000 - history if history < 14_000 else 1])
            for request in [history + new, *draw.choice([[], [history + new] * 2, [history], [history // 2 + 600]])]:
                with contextlib.suppress(GuardStop, RuntimeError):
                    outcome = guard.call(request, conversation=f"c{conversation}", turn=turn, stream=stream)
                    history = outcome.request + 300
                    break


@pytest.mark.parametrize("seed", [1])
def test_the_audit_finds_nothing_in_the_guards_events(books, seed):
    blocks = [(POLICY + lines).replace('"w"', f'"{name}"') for name, lines in ROLLOUTS.items()]
    books.write("turnledger.toml", "\n".join(blocks))
    books.write("rates.csv", RATES)
    for workload in ROLLOUTS:
        run_unreliable_application(books.path, workload, random.Random(f"{seed}{workload}"))
    assert books.project.load(books.path / "events").rejected == 0
    assert books.rows("from policy_findings") == []
    # The traffic did reach every path.
    assert books.rows(
        "select count(distinct error_class), count(distinct decision), count(distinct fallback), max(retry_count) "
        "from calls"
    ) == [(7, 5, 3, 2)]


RESPONSES = [
    {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "model": "gpt-4.1",
        "service_tier": "priority",
        "usage": {"prompt_tokens": 900, "completion_tokens": 50, "prompt_tokens_details": {"cached_tokens": 128}},
    },
    {
        "id": "resp_1",
        "object": "response",
        "model": "gpt-5",
        "status": "incomplete",
        "output": [{"type": "web_search_call", "action": {"type": kind}} for kind in ("search", "open_page")],
        "usage": {"input_tokens": 901, "output_tokens": 50, "output_tokens_details": {"reasoning_tokens": 20}},
    },
    {
        "id": "msg_1",
        "type": "message",
        "model": "claude-sonnet-4-6",
        "usage": {
            "input_tokens": 2,
            "output_tokens": 50,
            "inference_geo": "us",
            "cache_creation": {"ephemeral_5m_input_tokens": 100, "ephemeral_1h_input_tokens": 800},
        },
    },
    {
        "responseId": "g1",
        "modelVersion": "gemini-3-flash-preview",
        "candidates": [{"groundingMetadata": {"webSearchQueries": ["one thing", "another", "another"]}}],
        "usageMetadata": {
            "promptTokenCount": 903,
            "candidatesTokenCount": 50,
            "trafficType": "ON_DEMAND_FLEX",
            "promptTokensDetails": [{"modality": "AUDIO", "tokenCount": 300}],
        },
    },
    {
        "ResponseMetadata": {"RequestId": "b1"},
        "serviceTier": {"type": "flex"},
        "usage": {
            "inputTokens": 4,
            "outputTokens": 50,
            "cacheWriteInputTokens": 900,
            "cacheDetails": [{"ttl": "1h", "inputTokens": 900}],
        },
    },
]


def test_what_the_guard_keeps_of_a_response_is_billed_like_the_whole(books, tmp_path):
    books.write("turnledger.toml", POLICY)
    for turn, response in enumerate(RESPONSES):
        guard = make_guard(books.path, send=lambda _, response=response: response, clock=lambda: NOON)
        guard.call(900, conversation="c", turn=turn)
    books.project.load(books.path / "events")
    whole = Books(tmp_path / "whole")
    whole.load([event(turn=turn, response=response) for turn, response in enumerate(RESPONSES)])
    billed = (
        "select request_id, model, provider, service_tier, region, cost, web_searches, columns('_tokens$') "
        "from (select * exclude (compaction_threshold_tokens) from calls) order by turn_number"
    )
    assert books.rows(billed) == whole.rows(billed)
    assert books.rows("select result from calls where request_id = 'resp_1'") == [("incomplete",)]
