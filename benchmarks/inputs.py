"""Generates the jobs' inputs from the demo's traffic model, and works out their totals without turnledger's SQL."""

from pathlib import Path
from typing import Any

SQL_DIR = Path(__file__).with_name("sql")

# Somewhat under what the traffic model gives at scale 1, so that there is always enough to cut to size.
EVENTS_AT_SCALE_1 = 68_000
TRANSCRIPT_BYTES_AT_SCALE_1 = 400_000_000


def _sql(name: str) -> str:
    return (SQL_DIR / f"{name}.sql").read_text(encoding="utf-8")


def write_events(folder: Path, seed: int, count: int) -> dict[str, Any]:
    """Writes events.jsonl and rates.csv. Returns what a bare DuckDB sum finds in them."""
    from turnledger.demo.traffic import generate_traffic
    from turnledger.ledger import fetch_dicts, set_variable

    events, rates = str(folder / "events.jsonl"), str(folder / "rates.csv")
    with generate_traffic(seed, count / EVENTS_AT_SCALE_1) as traffic:
        traffic.execute(f"copy ({_sql('reference_events')} limit {count}) to ? (format json)", [events])
        traffic.execute(f"copy ({_sql('rates')}) to ? (format csv)", [rates])
        set_variable(traffic, "events", events)
        set_variable(traffic, "rates", rates)
        [totals] = fetch_dicts(traffic, _sql("event_totals"))
    return totals


def write_transcripts(folder: Path, seed: int, size_bytes: int) -> dict[str, Any]:
    """Writes whole conversations until they fill `size_bytes`. Returns the totals of the calls in them."""
    from turnledger.demo.traffic import generate_traffic
    from turnledger.ledger import fetch_dicts, set_variable

    written: list[str] = []
    written_bytes = 0
    with generate_traffic(seed, size_bytes / TRANSCRIPT_BYTES_AT_SCALE_1) as traffic:
        traffic.execute(f"create table agent_calls as\n{_sql('agent_calls')}")
        transcript = _sql("transcript")
        for (name,) in traffic.execute("select distinct file_name from agent_calls order by all").fetchall():
            set_variable(traffic, "file_name", name)
            [(text,)] = traffic.execute(transcript).fetchall()
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            written_bytes += (folder / name).write_bytes(text.encode())
            written.append(name)
            if written_bytes >= size_bytes:
                break
        set_variable(traffic, "file_names", written)
        [totals] = fetch_dicts(traffic, _sql("transcript_totals"))
    return totals | {"files": len(written), "bytes": written_bytes}
