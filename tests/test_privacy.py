"""Nothing a person wrote, and nothing that names one, reaches the ledger, a page or a message."""

import json
import stat

import pytest

from books import event

SECRET = "SECRET-WORDS"
SENTENCE = f"please tell {SECRET} what the plan for next week is"


@pytest.fixture(scope="module")
def ran(module_books):
    books = module_books
    free_text = dict.fromkeys(("error_class", "result", "decision", "fallback", "quality_anchor_status"), SECRET)
    books.write(
        "logs/events.jsonl",
        [
            event(input=1, prompt=SECRET, user={"name": SECRET}, **{f"{SECRET}@example.com": 1}, **free_text),
            event(input=2, conversation=f"{SECRET}@example.com", turn=1, task_ref=f"/home/{SECRET}/task"),
            event(input=3, request_id=SENTENCE, stream=f"{SECRET} two", team=f"{SECRET}@example.com"),
            event(input=4, workload=SENTENCE, estimator={"prompt": SECRET}, policy_version=f"/home/{SECRET}"),
            event(input=SECRET),
            event(input=5, at=SECRET),
        ],
    )
    books.write("logs/cut.jsonl", json.dumps(event(input=6)) + f'\n{{"prompt": "{SECRET}\n')
    books.write(
        "logs/table.csv", f"event_time,model,input_tokens_actual,{SECRET}\n2026-08-12,m1,7,{SECRET}\n{SECRET}\n"
    )
    message = {"id": "msg_1", "model": "m1", "content": SECRET, "usage": {"input_tokens": 8}}
    line = {"type": "assistant", "timestamp": "2026-08-12T12:00:00Z", "cwd": SECRET, "message": message}
    books.write(f"logs/projects/-home-{SECRET}-app/session.jsonl", [line])
    books.write(f"logs/projects/-home-{SECRET}-app/notes.md", SECRET)
    books.write(f"logs/projects/{SECRET}/renamed.jsonl", [line])
    return books, books.cli("run", "logs")


def test_no_message_holds_it(ran):
    _, done = ran
    assert done.returncode == 3
    assert "7 calls" in done.stdout
    assert SECRET.lower() not in (done.stdout + done.stderr).lower()


def test_no_table_or_page_holds_it(ran):
    books, _ = ran
    tables = [name for (name,) in books.rows("select table_name from duckdb_tables()")]
    stored = "".join(str(books.rows(f"select * from {name}")) for name in tables)
    pages = "".join(page.read_text() for page in (books.path / "out").iterdir())
    assert "msg_1" in stored
    assert "<svg" in pages
    assert SECRET.lower() not in (stored + pages).lower()


def test_a_hashed_reference_is_found_by_its_original(ran):
    books, _ = ran
    [(reference, tokens)] = books.project.explain(f"{SECRET}@example.com")[["conversation_ref", "input_tokens"]].values
    assert reference.startswith("h_")
    assert tokens == 2


def test_dropped_names_are_reported_once(books):
    assert books.load([event(input=1, prompt="x", user_id="y")]).dropped_fields == ["prompt", "user_id"]
    assert books.load([event(input=2, prompt="x", mood="y")], name="b.jsonl").dropped_fields == ["mood"]


def test_only_its_owner_can_read_the_ledger(ran):
    assert stat.S_IMODE(ran[0].project.ledger_path.stat().st_mode) == 0o600
