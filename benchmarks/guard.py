"""What the guard adds to an application: its import, and each call with functions that take no time."""

import json

from benchmarks.bench import Bench, cli, python

CALLS = 20_000
POLICY = "[[policies]]\nwarn_tokens = 12000\ncompact_tokens = 14000\nstop_tokens = 17000\n"
APPLICATION = """
import asyncio
from turnledger.guard import AsyncGuard, Guard

def send(tokens):
    return {{"type": "message", "usage": {{"input_tokens": tokens, "output_tokens": 100}}}}

guard = {kind}(workload="w", model="m", count=int, compact=lambda _: 5000, send=send)

async def main():
    for n in range({calls}):
        {wait} guard.call(5000 + 1000 * (n % 10), conversation=n // 10, turn=1 + n % 10)

asyncio.run(main())
"""


def run(bench: Bench) -> None:
    (bench.folder / "turnledger.toml").write_text(POLICY)
    bench.start_table(f"{CALLS:,} guarded calls, a tenth of them compacted")
    bench.measure("Floor: Python starts", python("pass"))
    bench.measure("Import the guard", python("from turnledger.guard import Guard"))
    for kind, wait in (("Guard", "_ ="), ("AsyncGuard", "await")):
        program = python(APPLICATION.format(kind=kind, wait=wait, calls=CALLS))
        seconds = bench.measure(f"`{kind}`, with start-up", program, without=["events"]).seconds
        bench.notes.append(f"- `{kind}` adds **{1000 * seconds / CALLS:.2f} ms** to a call.")
    bench.run(cli("load", "events"))
    totals = "select count(*) as calls, (select count(*) from policy_findings) as findings from calls"
    [found] = json.loads(bench.run(cli("query", totals, "--format", "json")).output)
    bench.check("The ledger of its events", found, {"calls": CALLS, "findings": 0})
