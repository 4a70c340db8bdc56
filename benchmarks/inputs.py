"""Generates the jobs' inputs from the demo's traffic model, and works out their totals without turnledger's SQL."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from turnledger.ledger import Connection

SQL_DIR = Path(__file__).with_name("sql")

# Somewhat under what the traffic model gives at scale 1, so that there is always enough to cut to size.
EVENTS_AT_SCALE_1 = 68_000
TRANSCRIPT_BYTES_AT_SCALE_1 = 400_000_000
# Six characters of each UUID, and of each message's or request's id.
FRESH_ID = re.compile(rb'(?<=-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-)[0-9a-f]{6}|(?<="msg_|"req_)\w{6}')


def read_sql(name: str) -> str:
    return (SQL_DIR / f"{name}.sql").read_text(encoding="utf-8")


def write_events(folder: Path, seed: int, count: int, name: str = "events.jsonl") -> dict[str, Any]:
    """Writes the events and rates.csv. Returns their totals."""
    from turnledger.demo.traffic import generate_traffic

    with generate_traffic(seed, count / EVENTS_AT_SCALE_1) as traffic:
        traffic.execute(f"copy ({read_sql('reference_events')} limit {count}) to ? (format json)", [str(folder / name)])
        traffic.execute(f"copy ({read_sql('rates')}) to ? (format csv)", [str(folder / "rates.csv")])
    return event_totals(folder, name)


def event_totals(folder: Path, name: str) -> dict[str, Any]:
    """What a bare DuckDB sum finds in a file of events, at the folder's rates."""
    from turnledger.ledger import fetch_dicts

    with _connect(folder, events=str(folder / name), rates=str(folder / "rates.csv")) as connection:
        [totals] = fetch_dicts(connection, read_sql("event_totals"))
    return totals


def write_quarter(folder: Path, quarters_ago: int, copies: int, files: dict[str, int]) -> None:
    """Copies of sample.jsonl, dealt in time order into files of the given numbers of events."""
    with _connect(folder, quarters_ago=quarters_ago, copies=copies) as connection:
        connection.execute(f"create table quarter as\n{read_sql('quarter')}")
        offset = 0
        for name, count in files.items():
            part = f"from quarter where rowid >= {offset} and rowid < {offset + count}"
            connection.execute(f"copy ({part}) to ? (format json)", [str(folder / name)])
            offset += count


def write_shape(folder: Path, shape: dict[str, int]) -> dict[str, Any]:
    """Writes events.jsonl and rates.csv. Returns their totals."""
    with _connect(folder, **shape) as connection:
        connection.execute(f"copy ({read_sql('shape')}) to ? (format json)", [str(folder / "events.jsonl")])
        connection.execute(f"copy ({read_sql('shape_rates')}) to ? (format csv)", [str(folder / "rates.csv")])
    return event_totals(folder, "events.jsonl")


def _connect(folder: Path, **variables: object) -> "Connection":
    import duckdb

    from turnledger.ledger import set_variable

    connection = duckdb.connect(config={"temp_directory": str(folder / "spill"), "file_search_path": str(folder)})
    connection.execute("set enable_progress_bar = false")
    for name, value in variables.items():
        set_variable(connection, name, value)
    return connection


def write_transcripts(folder: Path, seed: int, size_bytes: int) -> dict[str, Any]:
    """Writes whole conversations until they fill `size_bytes`. Returns the totals of the calls in them."""
    from turnledger.demo.traffic import generate_traffic
    from turnledger.ledger import fetch_dicts, set_variable

    written: list[str] = []
    written_bytes = 0
    with generate_traffic(seed, size_bytes / TRANSCRIPT_BYTES_AT_SCALE_1) as traffic:
        traffic.execute(f"create table agent_calls as\n{read_sql('agent_calls')}")
        transcript = read_sql("transcript")
        for (name,) in traffic.execute("select distinct file_name from agent_calls order by all").fetchall():
            set_variable(traffic, "file_name", name)
            [(text,)] = traffic.execute(transcript).fetchall()
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            written_bytes += (folder / name).write_bytes(text.encode())
            written.append(name)
            if written_bytes >= size_bytes:
                break
        set_variable(traffic, "file_names", written)
        [totals] = fetch_dicts(traffic, read_sql("transcript_totals"))
    return totals | {"files": len(written), "bytes": written_bytes}


def copy_transcripts(sample: Path, folder: Path, size_bytes: int) -> dict[str, Any]:
    """Copies a folder of real transcripts, under new ids each time, until they fill `size_bytes`."""
    originals = [
        (FRESH_ID.split(os.fsencode(path.relative_to(sample))), FRESH_ID.split(path.read_bytes()))
        for path in sorted(sample.rglob("*.jsonl"))
    ]
    if not any(len(name) > 1 for name, _ in originals):
        raise click.UsageError(f"{sample} holds no transcript that is named after its session.")
    written_bytes = copies = 0
    while written_bytes < size_bytes:
        mark = b"%06x" % copies
        for name, text in originals:
            path = folder / os.fsdecode(mark.join(name))
            path.parent.mkdir(parents=True, exist_ok=True)
            written_bytes += path.write_bytes(mark.join(text))
        copies += 1
    return {"files": copies * len(originals), "bytes": written_bytes}
