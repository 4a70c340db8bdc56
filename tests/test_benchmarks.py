"""The benchmark's checks can fail. Nothing here looks at a time."""

import pytest
from benchmarks import __main__ as command
from benchmarks.bench import cli
from benchmarks.events import check_ledger
from benchmarks.inputs import write_events
from click.testing import CliRunner


@pytest.mark.parametrize(("lost_events", "exit_code", "verdict"), [(0, 0, "agrees on"), (1, 1, "DISAGREES")])
def test_a_ledger_that_lacks_one_event_fails_the_benchmark(monkeypatch, lost_events, exit_code, verdict):
    def job(bench):
        expected = write_events(bench.folder, 1, 300)
        log = bench.folder / "events.jsonl"
        log.write_text("".join(log.read_text().splitlines(keepends=True)[lost_events:]))
        bench.run(cli("load", log.name))
        check_ledger(bench, "The ledger", expected)

    monkeypatch.setitem(command.JOBS, "events", job)
    done = CliRunner().invoke(command.main, ["events"])
    assert (done.exit_code, verdict in done.output) == (exit_code, True)
