"""The replay's sweep and the plan: many conversations, and the same number of calls as one conversation."""

import json
from decimal import Decimal

from benchmarks.bench import Bench, api, cli, in_own_process
from benchmarks.inputs import write_events

THRESHOLDS = "20k,30k,40k,50k,60k,80k,100k,120k,150k,180k"
SWEEP = ("replay", "--thresholds", THRESHOLDS, "--format", "json")
PLAN = ("plan", "--system", "2100", "--user", "150", "--reply", "400", "--turns", "8")
# A sawtooth, as from an agent whose history is cut every 100 turns.
ONE_CONVERSATION = """
copy (
    select
        timestamp '2026-07-01' + to_seconds(5 * turn) as event_time, 'm1' as model, 'c1' as conversation_ref,
        turn + 1 as turn_number, 5000 + 1900 * (turn % 100) as input_tokens_actual, 400 as output_tokens_actual
    from range({count}) as turns (turn)
) to 'one/events.jsonl' (format json)
"""


def run(bench: Bench) -> None:
    expected = in_own_process(write_events, bench.folder, bench.options.seed, bench.options.events)
    bench.run(cli("load", "events.jsonl", "--reconcile"))
    bench.start_table(f"Replay of {expected['calls']:,} calls in {expected['conversations']:,} conversations")
    rows = json.loads(bench.measure("Sweep of 10 thresholds × 3 assumptions, command line", cli(*SWEEP)).output)
    found = {"cost": Decimal(rows[0]["actual_cost"]), "scenarios": sum(row["is_swept"] for row in rows)}
    bench.check("The sweep", found, expected | {"scenarios": 30})
    bench.notes.append(f"- The baseline is {rows[0]['baseline_error']:+.2%} from the actual cost.")
    bench.measure("The same, Python", api(f"project.replay(thresholds={THRESHOLDS!r})"))
    bench.measure("The default sweep, which adds ten thresholds for each workload", cli("replay", "--sweep"))
    bench.measure("One threshold, with false triggers", cli("replay", "--compact-at", "60k"))
    bench.measure("The sweep, with tool results cleared, a one-hour cache and another model", cli(
        *SWEEP, "--clear-tool-results", "5", "--tool-result-share", "0.8", "--cache-lifetime", "1h",
        "--model", "claude-haiku-4-5",
    ))  # fmt: skip

    (bench.folder / "one").mkdir()
    (bench.folder / "one/rates.csv").write_text("model,input,output\nm1,3,15\n")
    bench.run(api(f"import duckdb; duckdb.sql({ONE_CONVERSATION.format(count=bench.options.events)!r})"))
    bench.run(cli("load", "one/events.jsonl", "--reconcile", "--project", "one"))
    bench.measure("The sweep, of as many calls in one conversation", cli(*SWEEP, "--project", "one"))
    bench.measure("`plan`, with no ledger", cli(*PLAN, "--input-rate", "3", "--output-rate", "15", "--project", "new"))
