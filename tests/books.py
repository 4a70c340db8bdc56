"""A small project for a test to fill and question."""

import json
import subprocess
import sys
from pathlib import Path

from turnledger import Project

# The record that the manual's worked examples start from.
REFERENCE_EVENT = {
    "event_time": "2026-08-12T00:00:00Z",
    "workload": "support_assistant",
    "conversation_ref": "conv_4821",
    "turn_number": 18,
    "model": "configured-model",
    "policy_version": "history-v3",
    "input_tokens_estimated": 14320,
    "input_tokens_actual": 13980,
    "output_tokens_actual": 620,
    "cached_tokens_actual": 0,
    "tool_tokens_actual": 110,
    "compaction_threshold_tokens": 14000,
    "compaction_triggered": True,
    "post_compaction_tokens_estimated": 8420,
    "quality_anchor_status": "pass",
    "result": "completed",
    "error_class": "none",
    "retry_count": 0,
    "latency_ms": 2410,
}
SHORT_NAMES = {
    "at": "event_time",
    "conversation": "conversation_ref",
    "turn": "turn_number",
    "input": "input_tokens_actual",
    "output": "output_tokens_actual",
    "read": "cached_tokens_actual",
    "write": "cache_write_tokens_actual",
    "long": "cache_write_long_tokens_actual",
    "estimate": "input_tokens_estimated",
    "fixed": "fixed_tokens_estimated",
    "new": "new_tokens_estimated",
}


def event(**fields):
    """A cost event of model m1 at noon on 2026-08-12, with only the fields that matter to the test."""
    named = {SHORT_NAMES.get(name, name): value for name, value in fields.items()}
    return {"event_time": "2026-08-12T12:00:00Z", "model": "m1"} | named


class Books:
    def __init__(self, path: Path):
        path.mkdir(parents=True, exist_ok=True)
        self.path = path
        self.project = Project(path)

    def write(self, name, content):
        """Text, bytes, or records to write as JSON Lines."""
        if not isinstance(content, str | bytes):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def load(self, records, *, name="logs/events.jsonl", rates=None, settings=None):
        if rates is not None:
            self.write("rates.csv", rates)
        if settings is not None:
            self.write("turnledger.toml", settings)
        return self.project.load(self.write(name, records))

    def rows(self, sql, **options):
        return self.project.query(sql, output="rows", **options).rows

    def dicts(self, sql, **options):
        result = self.project.query(sql, output="rows", **options)
        return [dict(zip(result.columns, row, strict=True)) for row in result.rows]

    def value(self, sql, **options):
        [(value,)] = self.rows(sql, **options)
        return value

    def cli(self, *arguments, **options):
        """The real command, in its own process, with the project as its current folder."""
        command = [sys.executable, "-m", "turnledger", *map(str, arguments)]
        return subprocess.run(command, cwd=self.path, capture_output=True, text=True, check=False, **options)
