"""Any order or repetition of files, and any split of records that have an identity, gives the same ledger."""

import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import duckdb
import pytest

from books import Books, event
from transcripts import assistant, marker, progress
from turnledger.models import models

RATES = "model,input,cache_read,cache_write,output\nm1,3,0.3,3.75,15\nm2,1,,,5\n"
# These describe files, not calls.
ABOUT_FILES = {"source_files", "rejects", "reused_ids", "superseded_facts"}


def traffic(rng):
    """Events and transcript lines with identities, events without, and the input tokens that were really sent."""
    events, lines, sent = [], [], 0
    for number in range(40):
        moment = datetime(2026, 8, 1, tzinfo=UTC) + timedelta(minutes=rng.randrange(5000))
        size, name, model = rng.randrange(1000, 5000), f"c{number}", rng.choice(["m1", "m2", "gpt-4o", "unlisted"])
        for turn in range(1, rng.randrange(2, 9)):
            moment += timedelta(seconds=rng.randrange(5, 900))
            at, after = moment.isoformat(), (moment + timedelta(seconds=2)).isoformat()
            compacts = turn > 2 and rng.random() < 0.2
            before, size = size, size // 2 if compacts else size + rng.randrange(50, 900)
            read, output, call_id = rng.randrange(size), rng.randrange(10, 500), f"msg_{number}_{turn}"
            sent += size
            if number % 4 == 0:
                counts = {"input": size - read, "read": read, "agent": "a1" if turn % 3 == 0 else None}
                lines += [assistant(name, call_id, at, model, output=1, **counts)]
                lines += [assistant(name, call_id, after, model, output=output, **counts)]
                lines += [progress(lines[-1])] if counts["agent"] else []
                lines += [marker(name, f"marker-{number}-{turn}", at, before)] if compacts else []
                if rng.random() < 0.3:
                    seen = rng.choice([call_id, f"own_{number}_{turn}"])
                    events.append(event(request_id=seen, at=after, model=model, input=size, output=output))
                continue
            key = {"workload": f"w{number % 3}", "conversation": name, "turn": turn, "model": model}
            key["request_id"] = rng.choice([None, call_id, f"r{turn}", "reused"])
            estimate = {"estimate": size + rng.randrange(-99, 99), "compaction_triggered": compacts}
            actual = {"input": size, "read": read, "output": output}
            events += rng.choice([
                [event(at=at, **key, **estimate, **actual)],
                [event(at=at, **key, **estimate), event(at=after, **key, **actual)],
                [event(at=at, **key, **actual), event(at=at, **key, **actual | {"output": 1})],
            ])  # fmt: skip
    return events, lines, [event(input=7)] * 3, sent + 21


def views(books):
    """Every stored model, but for which copies it saw. Float sums may differ in their last digits."""
    books.project.reconcile()
    found = {}
    with duckdb.connect(books.project.ledger_path, read_only=True) as connection:
        for name, model in models().items():
            if model.is_stored and name not in ABOUT_FILES and model.folder != "slicing":
                columns = "columns(lambda name: name <> 'copies' and name not like '%fact_id')"
                rows = connection.execute(f"select {columns} from {name}").fetchall()
                found[name] = Counter(repr([round(v, 9) if isinstance(v, float) else v for v in row]) for row in rows)
    return found


@pytest.mark.parametrize("seed", range(3))
def test_the_ledger_depends_only_on_the_records(tmp_path, seed):
    rng = random.Random(seed)
    events, lines, unidentified, sent = traffic(rng)
    plain, shuffled = Books(tmp_path / "plain"), Books(tmp_path / "shuffled")
    plain.write("logs/transcript.jsonl", lines)
    plain.write("logs/events.jsonl", events + unidentified)
    for books in (plain, shuffled):
        books.write("rates.csv", RATES)
    loaded = plain.project.load(plain.path / "logs")
    assert (loaded.rejected, loaded.totals.input_tokens) == (0, sent)

    files = [unidentified, unidentified]
    for records in (events, lines):
        pool = records + rng.sample(records, len(records) // 3)
        rng.shuffle(pool)
        files += [pool[start::3] for start in range(3)]
    files.append(rng.choice(files))
    rng.shuffle(files)
    paths = [shuffled.write(f"logs/{number}.jsonl", records) for number, records in enumerate(files)]
    for batch in (paths[6:], paths[:3], paths[2:7]):
        shuffled.project.load(batch)

    expected, found = views(plain), views(shuffled)
    assert expected["compactions"] and expected["history_allocations"]
    assert [name for name in expected if found[name] != expected[name]] == []
