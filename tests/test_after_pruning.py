"""What arrives after a prune is counted once, in full, and shows no erased reference."""

import json
from decimal import Decimal

import pytest

from books import event
from logs import rollout, token_count
from test_pruning import KEEP_30_DAYS, OLD, SOURCE, files_holding

RATES = "model,input,output,reasoning\nm1,2,8,10\n"
TOTALS = "select sum(calls), sum(output_tokens), sum(cost) from daily_spend"
MAPPING = (
    SOURCE + '[sources.columns]\nevent_time = "{time}"\nmodel = "engine"\nworkload = "{label}"\n'
    'input_tokens_actual = "{input}"\noutput_tokens_actual = "out"\n[retention]\ndays = 30\n'
)
HEADER = "began,ended,engine,old,new,in,all_in,out\n"


@pytest.mark.parametrize("name", [{"request_id": "msg_1"}, {"request_id": "r1"}, {"conversation": "c", "turn": 1}])
def test_a_larger_snapshot_of_a_pruned_call_adds_its_further_output_once(books, name):
    def snapshot(output, **more):
        return event(at="2026-06-01T12:00:00Z", input=10**6, output=output, **name, **more)

    books.load([snapshot(9), event(input=10**6, output=0)], rates=RATES, settings=KEEP_30_DAYS)
    assert books.project.prune().calls == 1
    final = snapshot(159, reasoning_tokens_actual=100)
    assert books.load([snapshot(9), final, snapshot(50)], name="logs/late.jsonl").grown_calls == 1
    assert books.load([final, snapshot(120)], name="logs/copy.jsonl").grown_calls == 0
    # Two million in at 2, 59 out at 8 and 100 of reasoning at 10.
    assert books.rows(TOTALS) == [(2, 159, Decimal("4.001472"))]
    assert books.value("select sum(output_cost) from daily_history") == Decimal("0.001472")


@pytest.mark.parametrize("output", [500, 3, None])
def test_a_copy_with_no_further_output_adds_a_pruned_calls_searches_once(books, output):
    first = event(request_id="msg_1", conversation=OLD, input=1000, output=500)
    books.load([first], rates="model,input,output,web_search_per_thousand\nm1,2,8,10\n")
    books.project.prune(conversation=OLD)
    late = first | {"output_tokens_actual": output, "web_searches_actual": 3}
    assert books.load([late], name="logs/late.jsonl").grown_calls == 1
    assert books.load([first, late], name="logs/copy.jsonl").grown_calls == 0
    # 0.002 in, 0.004 out and three searches at a cent.
    assert books.rows(TOTALS) == [(1, 500, Decimal("0.036"))]


def test_a_late_output_completes_a_pruned_call_in_its_own_band(books):
    first = event(request_id="msg_1", conversation=OLD, input=1000)
    books.load([first], rates="model,above_tokens,input,output\nm1,,2,8\nm1,100,4,16\n", settings=SOURCE)
    books.project.prune(conversation=OLD)
    books.write("logs/late.jsonl", [first | {"output_tokens_actual": 500}])
    assert "the output of 1 pruned call has grown" in books.cli("load").stderr
    assert books.rows(TOTALS) == [(1, 500, Decimal("0.012"))]
    assert (books.value("select sum(calls_missing_a_count) from daily_spend"), files_holding(books, OLD)) == (0, [])


def test_a_copy_that_sums_the_passes_of_a_pruned_response_adds_nothing(books):
    passes = [{"type": kind, "input_tokens": 1000, "output_tokens": 100} for kind in ("compaction", "message")]
    usage = {"input_tokens": 1000, "output_tokens": 100, "iterations": passes}
    message = {"id": "msg_1", "model": "m1", "usage": usage}
    line = {"type": "assistant", "timestamp": "2026-08-12T12:00:00Z", "sessionId": OLD, "message": message}
    books.load([line], rates=RATES)
    books.project.prune(conversation=OLD)
    books.load([event(request_id="msg_1", input=2000, output=200)], name="logs/summed.jsonl")
    assert books.rows(TOTALS) == [(2, 200, Decimal("0.0056"))]


def row(day, millions):
    return f"2026-{day}T10:00:00Z,2026-{day}T10:00:09Z,m1,a,b,{millions}000000,{millions + 1}000000,0\n"


@pytest.mark.parametrize(
    ("file", "is_reordered", "change", "kept_cost"),
    [
        ("usage.csv", False, {"label": "new"}, 6),
        ("usage.csv", False, {"label": "new", "time": "ended", "input": "all_in"}, 8),
        ("usage.csv", True, {"label": "new", "input": "all_in"}, 8),
        ("rotated.csv", True, {"label": "new"}, 6),
    ],
)
def test_pruned_rows_with_no_id_stay_out_under_another_mapping(books, file, is_reordered, change, kept_cost):
    columns = {"time": "began", "label": "old", "input": "in"}
    rows = [row("06-01", 1), row("06-01", 1), row("08-12", 3)]
    books.load(HEADER + "".join(rows), name="logs/usage.csv", rates=RATES, settings=MAPPING.format(**columns))
    assert books.project.prune().calls == 2
    (books.path / "logs/usage.csv").unlink()
    books.write(f"logs/{file}", HEADER + "".join([*rows[:: -1 if is_reordered else 1], row("06-02", 9)]))
    books.write("turnledger.toml", MAPPING.format(**columns | change))
    assert books.project.load().already_pruned == 2
    late_cost = 20 if "input" in change else 18
    assert books.rows(TOTALS) == [(4, 0, 4 + kept_cost + late_cost)]


def test_a_kept_record_on_a_pruned_ones_line_outlives_another_mapping(books):
    names = HEADER.strip().split(",")
    records = [dict(zip(names, text.strip().split(","), strict=True)) for text in (row("08-12", 3), row("06-01", 1))]
    columns = {"time": "began", "label": "old", "input": "in"}
    books.load(json.dumps(records), name="logs/usage.json", rates=RATES, settings=MAPPING.format(**columns))
    books.project.prune()
    books.write("turnledger.toml", MAPPING.format(**columns | {"label": "new"}))
    books.project.load()
    assert books.rows("select workload, cost from daily_spend order by day") == [("a", 2), ("b", 6)]


def test_a_new_file_named_after_an_erased_conversation_does_not_show_it(books):
    books.load(rollout(OLD, token_count(1000, 1000)), name="logs/first.jsonl", rates=RATES, settings=SOURCE)
    books.project.prune(conversation=OLD)
    resumed = rollout(OLD, token_count(1000, 1000), token_count(3000, 2000))
    books.write(f"logs/rollout-2026-08-12T12-00-00-{OLD}.jsonl", resumed)
    books.write(f"logs/{OLD}/subagents/a.jsonl", [event(input=500, output=0)] * 200 + [event(input=1.5)])
    books.write(f"logs/notes_{OLD}.json", '{"not": "a log"}')
    books.write("logs/other.jsonl", [event(input=7000, output=0)])
    done = books.cli("run")
    assert (done.returncode, OLD in done.stdout + done.stderr, files_holding(books, OLD)) == (0, False, [])
    assert books.value("select count(*) from source_files where contains(file, 'pruned-')") == 3
    assert OLD not in str(books.rows("from facts"))
    assert books.value("select sum(input_tokens) from daily_spend") == 3000 + 200 * 500 + 7000


def test_spend_by_a_per_call_dimension_keeps_the_pruned_cost(books):
    calls = [event(conversation=name, turn=1, input=size * 10**6, output=0) for name, size in ((OLD, 1), ("kept", 2))]
    books.load(calls, rates=RATES)
    books.project.prune(conversation=OLD)
    rows = json.loads(books.cli("spend", "--by", "model,conversation", "--format", "json").stdout)
    found = [(row["model"], row["conversation_ref"], row["calls"], Decimal(row["cost"])) for row in rows]
    assert found == [("m1", "kept", 1, 4), ("m1", None, 1, 2)]
