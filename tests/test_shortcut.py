"""A large file's plain lines take a shortcut. The ledger is the same either way."""

import json

import pytest

from books import REFERENCE_EVENT, Books, event
from turnledger.loading import reading, shortcut
from turnledger.loading.formats.events import EVENT_FIELDS

RESPONSE = {"id": "chatcmpl-1", "object": "chat.completion", "usage": {"prompt_tokens": 9, "completion_tokens": 2}}
ODD_LINES = [
    json.dumps(event(input=1.7)),
    "",
    "{broken",
    json.dumps(event(input=3, prompt="text")),
    json.dumps(event(Input_Tokens_Actual=4)),
    json.dumps(event(input=5, team="search", audio_input_tokens_actual=2)),
    json.dumps(event(response=RESPONSE)),
    json.dumps(event(input=6)),
    json.dumps(event(input=6)),
]
EVERY_FIELD = {name: 1 if name.endswith(("_actual", "_estimated", "_tokens")) else "x" for name in EVENT_FIELDS} | {
    **REFERENCE_EVENT,
    "cached_tokens_actual": 1,
    "call_kind": "turn",
    "actual_basis": "pre_compaction",
}


@pytest.mark.parametrize(
    ("first", "rest", "taken"),
    [
        (REFERENCE_EVENT, ODD_LINES, 1002),
        (EVERY_FIELD, [], 1000),
        (event(input=5, audio_input_tokens_actual=2), [], 1000),
    ],
)
def test_the_ledger_is_the_same_either_way(tmp_path, monkeypatch, first, rest, taken):
    text = "\n".join([*(json.dumps(first | {"turn_number": turn}) for turn in range(1000)), *rest])
    stored, store = [], shortcut.store_plain_lines
    monkeypatch.setattr(reading, "store_plain_lines", lambda *given: stored.append(store(*given)) or stored[-1])
    outcomes = []
    for name, min_bytes in (("usual", 1 << 60), ("short", 0)):
        monkeypatch.setattr(shortcut, "MIN_BYTES", min_bytes)
        books = Books(tmp_path / name)
        result = books.load(text)
        views = [books.rows(f"from {view} order by all") for view in ("calls", "rejects", "source_files")]
        grown = books.load(text + "\n" + json.dumps(event(input=7)) + "\n")
        outcomes.append((result, views, grown))
    assert stored[0][0] == taken
    assert outcomes[0] == outcomes[1]
