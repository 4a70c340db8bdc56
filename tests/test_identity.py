"""One call is counted once, and every call is counted: cost events, alone and beside transcripts."""

from datetime import date
from decimal import Decimal

import pytest

from books import Books, event
from logs import envelope, response
from transcripts import assistant, minute, usage

TURN = {"conversation": "c1", "turn": 1}
LATER = "2026-08-15T12:00:00Z"
# Each case is a workload: its records, then (estimate, input) for each call that they make.
CASES = {
    "one_id": ([{"request_id": "r1", "input": 10}, {"request_id": "r1", "input": 10, "at": LATER}], [(None, 10)]),
    "blank_ids": ([{"request_id": blank, "input": 10} for blank in ("", "None", "null")], [(None, 10)] * 3),
    "retries": (
        [TURN | {"request_id": "r1", "retry_count": n, "input": 10 + n} for n in range(3)],
        [(None, 10), (None, 11), (None, 12)],
    ),
    "callers_id_in_two_conversations": (
        [{"request_id": "r1", "conversation": name, "input": 10} for name in ("c1", "c2")],
        [(None, 10)] * 2,
    ),
    "providers_id_in_two_conversations": (
        [TURN | {"request_id": "resp_1", "conversation": name, "input": 10} for name in ("c1", "c2")],
        [(None, 10)],
    ),
    "id_on_two_turns": (
        [TURN | {"request_id": "again", "turn": turn, "input": 10} for turn in (1, 2, 2)],
        [(None, 10)] * 2,
    ),
    "id_in_two_streams": (
        [TURN | {"request_id": "both", "input": 10}, TURN | {"request_id": "both", "stream": "sub", "input": 20}],
        [(None, 10), (None, 20)],
    ),
    "same_turn_and_time": ([TURN | {"input": 10}, TURN | {"input": 10, "stream": "main"}], [(None, 10)]),
    "same_instant_in_two_zones": (
        [TURN | {"input": 10}, TURN | {"input": 10, "at": "2026-08-12T14:00:00+02:00"}],
        [(None, 10)],
    ),
    "each_part_of_the_turn_key": (
        [
            TURN | {"input": 10} | other
            for other in (
                {}, {"at": LATER}, {"stream": "sub"}, {"call_kind": "compaction"}, {"retry_count": 1}, {"turn": 2},
                {"conversation": "c2"},
            )
        ],
        [(None, 10)] * 7,
    ),
    "one_record": ([{"estimate": 9, "input": 10}], [(9, 10)]),
    "pair_by_id": ([{"request_id": "r1", "estimate": 9}, {"request_id": "r1", "input": 10, "at": LATER}], [(9, 10)]),
    "pair_by_id_with_one_conversation": (
        [TURN | {"request_id": "lone", "estimate": 9}, {"request_id": "lone", "input": 10, "at": LATER}],
        [(9, 10)],
    ),
    "pair_by_turn": ([TURN | {"estimate": 9}, TURN | {"input": 10, "at": LATER}], [(9, 10)]),
    "pair_where_only_the_actual_has_an_id": (
        [TURN | {"estimate": 9}, TURN | {"request_id": "resp_2", "input": 10, "at": LATER}],
        [(9, 10)],
    ),
    "actual_repeats_its_estimate": (
        [TURN | {"estimate": 9}, TURN | {"estimate": 9, "input": 10, "at": LATER}],
        [(9, 10)],
    ),
    "stopped_then_sent_smaller": (
        [
            TURN | {"estimate": 99, "error_class": "threshold_exceeded"},
            TURN | {"estimate": 9, "input": 10, "at": LATER},
        ],
        [(9, 10), (99, None)],
    ),
    "nearest_estimate_wins": (
        [
            TURN | {"estimate": 7, "at": minute(0)},
            TURN | {"estimate": 9, "at": minute(9)},
            TURN | {"input": 10, "at": minute(10)},
        ],
        [(7, None), (9, 10)],
    ),
    "one_estimate_two_actuals": (
        [
            TURN | {"input": 20, "at": minute(0)},
            TURN | {"estimate": 9, "at": minute(9)},
            TURN | {"input": 10, "at": minute(10)},
        ],
        [(9, 10), (None, 20)],
    ),
    "two_pairs_in_one_turn": (
        [
            TURN | {"estimate": 9, "at": minute(0)},
            TURN | {"input": 10, "at": minute(1)},
            TURN | {"estimate": 19, "at": minute(3)},
            TURN | {"input": 20, "at": minute(6)},
        ],
        [(9, 10), (19, 20)],
    ),
    "id_beats_nearness": (
        [
            TURN | {"request_id": "mine", "estimate": 9},
            TURN | {"estimate": 7, "at": LATER},
            TURN | {"request_id": "mine", "input": 10, "at": LATER},
        ],
        [(7, None), (9, 10)],
    ),
    "reused_id_pairs_by_turn": (
        [TURN | {"request_id": "same", "turn": n, "estimate": 10 * n - 1} for n in (1, 2)]
        + [TURN | {"request_id": "same", "turn": n, "input": 10 * n, "at": LATER} for n in (1, 2)],
        [(9, 10), (19, 20)],
    ),
    "orphans": ([TURN | {"estimate": 9}, TURN | {"input": 10, "retry_count": 1}], [(9, None), (None, 10)]),
    "cache_count_but_no_actual": ([{"model": "unlisted", "estimate": 9, "read": 5}], [(9, None)]),
}  # fmt: skip


@pytest.fixture(scope="module", params=["in order", "reversed"])
def ledger(request, tmp_path_factory):
    """Each case's last record arrives in a load of its own, after the others or before them."""
    books = Books(tmp_path_factory.mktemp("identity"))
    files = {"early.jsonl": [], "late.jsonl": []}
    for case, (records, _) in CASES.items():
        for place, fields in enumerate(records, start=1):
            is_late = place == len(records) and case != "blank_ids"
            files["late.jsonl" if is_late else "early.jsonl"].append(event(workload=case, **fields))
    for name in sorted(files, reverse=request.param == "reversed"):
        assert books.load(files[name], name=name, rates="model,input\nm1,1\n").rejected == 0
    return books


@pytest.fixture(scope="module")
def calls(ledger):
    return ledger.rows("select workload, input_tokens_estimated, input_tokens from calls order by all")


@pytest.mark.parametrize("case", CASES)
def test_records_make_these_calls(calls, case):
    assert [call[1:] for call in calls if call[0] == case] == CASES[case][1]


def test_copies_take_the_earliest_time_and_a_pair_that_of_its_actual(ledger):
    sql = "select workload, day from calls where workload in ('one_id', 'pair_by_id', 'pair_by_turn') order by all"
    assert [day for _, day in ledger.rows(sql)] == [date(2026, 8, 12), date(2026, 8, 15), date(2026, 8, 15)]


def test_reused_ids_are_reported(ledger):
    assert ledger.rows("select request_id, records from reused_ids order by all") == [
        ("again", 3),
        ("both", 2),
        ("same", 4),
    ]


def test_both_kinds_of_orphan_are_counted_and_only_the_actual_costs(ledger):
    totals = "sum(estimates_without_actual), sum(actuals_without_estimate), sum(cost)"
    assert ledger.rows(f"select {totals} from daily_spend where workload = 'orphans'") == [(1, 1, Decimal("0.00001"))]


def test_a_record_with_no_identity_is_ranked_within_its_file(books):
    books.write("logs/a.jsonl", [event(input=10)] * 3)
    books.write("logs/b.jsonl", [event(input=10)] * 2 + [event(input=10, team="t1")])
    books.project.load(books.path / "logs")
    assert books.rows("select copies from calls order by all") == [(1,), (1,), (2,), (2,)]


def test_unloading_a_copy_undoes_the_merge(books):
    books.load([event(request_id="r1", input=10, output=9)], name="first.jsonl")
    assert books.load([event(request_id="r1", input=10, output=159)], name="last.jsonl").totals.output_tokens == 159
    assert books.project.unload(books.path / "last.jsonl").totals.output_tokens == 9


def test_turn_numbers_are_derived_from_time_where_none_is_logged(books):
    steps = [{}, {"retry_count": 1}, {"call_kind": "compaction"}, {}, {"stream": "sub"}, {"turn": 10}, {}]
    books.load([event(conversation="c1", at=minute(n), input=10, **step) for n, step in enumerate(steps)][::-1])
    assert books.rows("select turn_number, is_turn_derived from calls order by event_time") == [
        (1, True), (1, True), (2, True), (2, True), (1, True), (10, False), (11, True),
    ]  # fmt: skip


@pytest.fixture(scope="module")
def two_formats(module_books):
    """Each case has an output count of its own."""
    passes = [usage(180, 3, type="compaction"), usage(23, 7, type="message")]
    transcript = [assistant("s1", f"msg_{n}", input=60, read=40, output=n) for n in range(1, 7)]
    transcript += [assistant("s1", "msg_7", input=23, output=7, iterations=passes)]
    events = [
        event(request_id="msg_1", model="my-deployment", input=100, output=1, at=LATER),
        event(input=100, output=2, at=minute(1)),
        event(input=100, output=3, at=minute(1, 1)),
        *(event(input=100, output=4, at=minute(0, second)) for second in (1, 2)),
        event(request_id="msg_other", input=100, output=5),
        event(model="m2", input=100, output=6),
        event(request_id="msg_7", input=203, output=10),
    ]
    module_books.write("logs/events.jsonl", events)
    module_books.write("logs/transcript.jsonl", transcript)
    module_books.project.load(module_books.path / "logs")
    return module_books


@pytest.mark.parametrize(
    ("output", "matched"),
    [
        pytest.param(1, [False], id="one id"),
        pytest.param(2, [True], id="same size 60 s apart"),
        pytest.param(3, [False] * 2, id="same size 61 s apart"),
        pytest.param(4, [False] * 3, id="two possible matches"),
        pytest.param(5, [False] * 2, id="two ids from the provider"),
        pytest.param(6, [False] * 2, id="another model"),
    ],
)
def test_two_formats(two_formats, output, matched):
    sql = f"select is_matched_by_size from calls where output_tokens = {output} and call_kind = 'turn'"
    assert [flag for (flag,) in two_formats.rows(sql)] == matched


def test_a_merged_call_keeps_the_providers_model_and_cache_counts(two_formats):
    sql = "select model, cache_read_tokens from calls where output_tokens in (1, 2)"
    assert two_formats.rows(sql) == [("m1", 40)] * 2


def test_ambiguous_overlaps_are_reported(two_formats):
    assert two_formats.rows("select output_tokens from log_overlaps where not is_one_call") == [(4,), (4,)]


@pytest.mark.parametrize(
    ("labels", "settings", "calls", "reported"),
    [
        pytest.param({"request_id": "r1", "workload": "search"}, "", 2, 1, id="own id, another workload"),
        pytest.param({"request_id": "r1", "workload": "support"}, "", 1, 0, id="own id, same workload"),
        pytest.param({"request_id": "r1"}, "", 1, 0, id="no workload"),
        pytest.param({"workload": "search"}, "", 1, 0, id="no id"),
        pytest.param({"request_id": "r1"}, 'workload = "search"', 1, 0, id="a source's label"),
    ],
)
def test_an_event_and_a_response_of_one_size(books, labels, settings, calls, reported):
    books.write("turnledger.toml", f'[[sources]]\npath = "events.jsonl"\n{settings}\n')
    responses = books.write("responses.jsonl", [envelope(response("resp_1", 100, 20), workload="support")])
    events = books.write("events.jsonl", [event(model="gpt-5.4", input=100, output=20, **labels)])
    books.project.load(responses, events)
    totals = books.rows("select sum(input_tokens), sum(calls_matched_by_size) from daily_spend")
    assert totals == [(100 * calls, 2 - calls)]
    assert books.value("select count(*) from log_overlaps where not is_one_call") == reported


def test_itemised_passes_beat_a_copy_that_sums_them(two_formats):
    sql = "select input_tokens, output_tokens from calls where request_id = 'msg_7' order by all"
    assert two_formats.rows(sql) == [(23, 7), (180, 3)]


def test_the_passes_of_a_response_with_no_id_stay_apart(books):
    passes = [{"type": "message", "input_tokens": size, "output_tokens": 10} for size in (1000, 1200)]
    response = {"type": "message", "usage": {"input_tokens": 2200, "output_tokens": 20, "iterations": passes}}
    books.load([event(conversation="c", turn=1, response=response)])
    assert books.rows("select input_tokens from calls order by 1") == [(1000,), (1200,)]
