"""Most records go straight to `facts`, and the rest are set aside first. The ledger is the same either way."""

import json
import re

from books import Books, event
from test_logs import write_gateways, write_rollouts, write_spans
from turnledger.loading import json_records, storing

USAGE = {"input_tokens": 7, "output_tokens": 1}
PASSES = USAGE | {"iterations": [USAGE | {"type": "compaction"}, USAGE | {"type": "message"}]}
LINES = [
    json.dumps(event(input=1)),
    json.dumps(event(input=1.7)),
    "",
    "{broken",
    json.dumps(event(input=20, prompt="text")),
    json.dumps(event(input=300, team="search", audio_input_tokens_actual=2)),
    json.dumps(event(response={"id": "msg_1", "type": "message", "usage": PASSES})),
    json.dumps(event(input=4000, team="search")),
]


def test_every_record_is_stored_once_however_the_file_is_sliced(tmp_path, monkeypatch):
    stretches = json_records.JsonLines.stretches
    for max_waiting in (1_000_000, 1):
        if max_waiting == 1:
            monkeypatch.setattr(json_records.JsonLines, "stretches", lambda self: stretches(self, 300))
            monkeypatch.setattr("turnledger.loading.stretches.BLOCK_BYTES", 0)
            monkeypatch.setattr("turnledger.loading.batches.regroup", iter)
        monkeypatch.setattr(storing, "MAX_WAITING", max_waiting)
        books = Books(tmp_path / str(max_waiting))
        result = books.load("\n".join(LINES) + "\n")
        assert (result.records, result.rejected, result.dropped_fields) == (6, 2, ["prompt"])
        assert result.totals.input_tokens == 4321 + 7 + 7
        assert books.rows("select line from rejects order by line") == [(2,), (4,)]
        assert books.rows("select count(distinct fact_id), count(team) from facts where fact_id < 100") == [(6, 2)]


def test_no_reader_compares_every_record_with_every_other(tmp_path, monkeypatch):
    plans, scan = [], storing.scan

    def explained(connection, feed, sql):
        connection.execute(f"set disabled_optimizers = '{storing.UNWANTED_OPTIMIZERS}'")
        plans.append(connection.execute(f"explain (format json) {sql}").fetchall()[0][1])
        return scan(connection, feed, sql)

    monkeypatch.setattr(storing, "scan", explained)
    books = Books(tmp_path)
    for write in (write_spans, write_gateways, write_rollouts):
        write(books)
    books.project.load(books.project.path / "logs")
    joins = set(re.findall(r'"name": "(\w*(?:JOIN|PRODUCT))', "".join(plans)))
    assert joins == {"HASH_JOIN"}
