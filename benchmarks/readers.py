"""Each log's reader, beside a bare DuckDB scan of the same file."""

import json
from pathlib import Path
from typing import Any

from benchmarks.bench import ARTEFACTS, Bench, cli, in_own_process, python
from benchmarks.inputs import SQL_DIR

FORMATS = ("responses", "bedrock-logs", "otel", "litellm", "langfuse", "codex", "mapped")
SETTINGS = """
[[sources]]
path = "mapped.jsonl"
[sources.columns]
event_time = "at"
input_tokens_actual = "tokens.prompt_tokens"
output_tokens_actual = "tokens.completion_tokens"
"""
# Every column is parsed, and none is kept.
SCAN = "import duckdb; duckdb.sql(\"select max(hash(log)) from read_json('{}') as log\").fetchall()"
# The command line's start, then recognising, reading, checking and storing, but no merging or pricing.
READ = (
    "import turnledger.cli; turnledger.cli.app.tune_process(); "
    "import turnledger, turnledger.build, turnledger.queries; "
    "turnledger.build.Builder.build = turnledger.queries.read_totals = lambda *arguments: None; "
    "turnledger.Project().load('{}')"
)


def write_log(path: Path, log_format: str, calls: int) -> dict[str, Any]:
    import duckdb

    logs = (SQL_DIR / "reader_logs.sql").read_text(encoding="utf-8")
    with duckdb.connect() as connection:
        connection.execute(f"set variable calls = {calls}; create view logs as {logs}")
        options = "format csv, header false, quote '', escape ''"
        connection.execute(f'copy (select "{log_format}" from logs) to ? ({options})', [str(path)])
        [(prompt, reply)] = connection.execute("select sum(prompt), sum(reply) from logs").fetchall()
    return {"calls": calls, "input_tokens": prompt, "output_tokens": reply}


def run(bench: Bench) -> None:
    (bench.folder / "turnledger.toml").write_text(SETTINGS, encoding="utf-8")
    bench.start_table(f"{bench.options.reader_calls:,} calls in each format")
    for log_format in FORMATS:
        path = bench.folder / f"{log_format}.jsonl"
        expected = in_own_process(write_log, path, log_format, bench.options.reader_calls)
        size = f"{path.stat().st_size / 1e6:,.0f} MB"
        scan = bench.measure(f"{log_format}, {size}: bare scan", python(SCAN.format(path.name)))
        read = bench.measure(f"{log_format}: read and store", python(READ.format(path.name)), without=ARTEFACTS)
        load = bench.measure(f"{log_format}: `load`", cli("load", path.name, "--format", "json"), without=ARTEFACTS)
        [totals] = json.loads(load.output)
        bench.check(log_format, {name: totals[name] for name in expected}, expected)
        bench.notes.append(
            f"- {log_format} is read in {read.seconds / scan.seconds:.1f} times the bare scan, "
            f"and loaded in {load.seconds / scan.seconds:.1f} times."
        )
        path.unlink()
