"""A build that recomputes only what changed leaves every table as a build from nothing would."""

import json
import os
import random
import shutil
from collections import Counter
from contextlib import contextmanager

import duckdb
import pytest

import nights
from books import Books, event
from turnledger import AuditError, Project
from turnledger.models import Model, audits, models
from turnledger.refresh import passes, shadows, slices
from turnledger.refresh.analysis import Analysis
from turnledger.refresh.pricing import Pricing
from turnledger.refresh.shadows import count

# More seeds than the suite has time for: TURNLEDGER_SEEDS=50 pytest tests/test_incremental.py
SEEDS = range(int(os.environ.get("TURNLEDGER_SEEDS", "1")))
RATES = "model,valid_from,above_tokens,input,cache_read,output\nm1,,,3,0.3,15\nm2,,,1,0.1,5\n"
SETTINGS = 'timezone = "America/New_York"\n[variance]\nmin_conversations = 5\n[retention]\ndays = 18\n'


def tables(folder):
    """Every stored table. Float sums may differ in their last digits."""
    found = {}
    with duckdb.connect(folder / "ledger.duckdb", read_only=True) as connection:
        for name in (name for name, model in models().items() if model.store == "table"):
            rows = connection.execute(f"select * from {name}").fetchall()
            found[name] = Counter(repr([round(v, 9) if isinstance(v, float) else v for v in row]) for row in rows)
    return found


def differences_from_a_whole_build(books):
    """In a copy of the project that has lost everything derived."""
    books.project.reconcile()
    copy = shutil.copytree(books.path, books.path.with_name("copy"), dirs_exist_ok=True)
    with duckdb.connect(copy / "ledger.duckdb") as connection:
        connection.execute("delete from ledger_info where name in ('code', 'priced', 'reconciled')")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(slices, "SLICE_FACTS", 10**9)
        Project(copy).reconcile()
    found, expected = tables(books.path), tables(copy)
    return {
        name: ([*found[name] - rows][:2], [*rows - found[name]][:2])
        for name, rows in expected.items()
        if found[name] != rows
    }


@contextmanager
def watching():
    """The number of facts in each slice that a pass builds, or "whole"."""
    seen = {"Pricing": [], "Analysis": []}

    def watch(patch, kind, method, note):
        real = getattr(kind, method)

        def watched(self, **options):
            seen[kind.__name__].append(note(self._connection))
            real(self, **options)

        patch.setattr(kind, method, watched)

    with pytest.MonkeyPatch.context() as patch:
        for kind in (Pricing, Analysis):
            watch(patch, kind, "_build_slice", lambda connection: count(connection, "slice_ids"))
            watch(patch, kind, "_build_whole", lambda connection: "whole")
        yield seen


class History:
    """A project, and the things that can happen to it."""

    def __init__(self, books, rng, night_count):
        self.books, self.rng = books, rng
        self.nights = nights.deal(rng, night_count)
        self.loaded = []
        self.rates, self.policy = RATES, ""
        books.write("rates.csv", RATES)
        books.write("turnledger.toml", SETTINGS)
        self.edit_budgets()

    def night(self):
        """Each log gets a new file, or grows, with or without its last line end, or is written afresh."""
        paths = []
        for log, records in self.nights.pop(0).items():
            way = self.rng.choice([str(len(self.nights)), "growing", "rewritten"])
            path = self.books.path / f"logs/{log}-{way}.jsonl"
            lines = path.read_text().splitlines() if path.exists() else []
            lines += map(json.dumps, records)
            text = "\n".join(
                reversed(lines) if way == "rewritten" and "rollout" not in log else lines
            ) + self.rng.choice(["", "\n"])
            paths.append(self.books.write(path, text))
        self.books.project.load(paths, reconcile=self.rng.random() < 0.5)
        self.loaded += [path for path in paths if path not in self.loaded]

    def unload(self):
        path = self.rng.choice(sorted(self.loaded, key=lambda path: path.stat().st_size)[:6])
        self.loaded.remove(path)
        self.books.project.unload(path)

    def edit_rates(self):
        """A new first row, which also moves every other to another line."""
        header, rows = self.rates.split("\n", 1)
        start = f"2026-08-{self.rng.randrange(7, 11):02}T{len(rows) % 24:02}:{len(rows) % 60:02}:00Z"
        band = self.rng.choice(["", "3000"])
        self.rates = f"{header}\nm2,{start},{band},{self.rng.randrange(2, 9)},0.5,7\n{rows}"
        self.books.write("rates.csv", self.rates)

    def edit_budgets(self):
        rows = [f"2026-{month},{name},{self.rng.randrange(1, 4)}" for month in ("07", "08") for name in ("w0", "w1")]
        self.books.write("budgets.csv", "\n".join(["month,workload,amount", *rows]))

    def edit_policy(self):
        self.edit_budgets()
        workload, fixed = self.rng.choice(["w1", "chained"]), self.rng.randrange(100, 900)
        limits = f"budget_tokens = 9000\ncompact_tokens = {3000 + fixed}\nfixed_tokens = {fixed}"
        self.books.write("turnledger.toml", f'{SETTINGS}[[policies]]\nworkload = "{workload}"\n{limits}\n')

    def prune(self):
        self.books.project.prune()

    def erase(self):
        held = self.books.project.spend("conversation_ref")["conversation_ref"].dropna()
        self.books.project.prune(conversation=self.rng.choice(sorted(held)))


@pytest.mark.parametrize("seed", SEEDS)
def test_any_sequence_of_changes_equals_a_build_from_nothing(books, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(passes, "WHOLE_SHARE", 1000)
    history = History(books, rng, 6)
    history.night()
    books.project.reconcile()
    prunes = [history.prune, history.prune, history.erase]
    changes = [history.night] * 5 + [history.unload, history.edit_rates, history.edit_policy, *prunes]
    rng.shuffle(changes)
    for number, change in enumerate(changes, start=1):
        with watching() as seen:
            change()
            # Changes pile up between reconciling commands, and pruning would hide what went wrong before it.
            if number % 3 == 0 or number == len(changes) or {change, changes[number]} & set(prunes):
                assert differences_from_a_whole_build(books) == {}, f"after change {number}, {change.__name__}"
                for slices_seen in seen.values():
                    slices_seen.pop()
        assert change in prunes or "whole" not in seen["Pricing"] + seen["Analysis"], change.__name__


@pytest.mark.parametrize("seed", SEEDS)
def test_a_build_in_slices_equals_a_build_in_one(books, monkeypatch, seed):
    monkeypatch.setattr(slices, "SLICE_FACTS", 350)
    monkeypatch.setattr(shadows, "WORTH_FREEING_BYTES", 20_000_000)
    history = History(books, random.Random(seed), 1)
    with watching() as seen:
        history.night()
        books.project.reconcile()
    assert min(len(seen["Pricing"]), len(seen["Analysis"])) >= 4
    assert differences_from_a_whole_build(books) == {}
    filled = {name for name, rows in tables(books.path).items() if rows}
    assert filled >= {"superseded_facts", "reused_ids", "log_overlaps", "bias_shapes", "cost_claims", "found_names"}


def turn(conversation, day, number, **fields):
    """Conversations a to d are in workload `most`, on m1; e is in `other`, on m2."""
    labels = {"workload": "other", "model": "m2"} if conversation == "e" else {"workload": "most"}
    at = f"2026-08-{day:02}T12:{number:02}:00Z"
    return event(at=at, conversation=conversation, turn=number, input=1000 * number, output=10, **labels | fields)


@pytest.fixture(scope="module")
def five_conversations(tmp_path_factory):
    """Of three turns each, on the 1st to the 5th."""
    books = Books(tmp_path_factory.mktemp("five") / "project")
    books.load([turn(name, day, n) for day, name in enumerate("abcde", start=1) for n in (1, 2, 3)], rates=RATES)
    books.project.reconcile()
    return books


@pytest.fixture
def small(five_conversations, tmp_path):
    return Books(shutil.copytree(five_conversations.path, tmp_path / "project"))


def policy(workload):
    return f'[[policies]]\nworkload = "{workload}"\nbudget_tokens = 9000\nwarn_tokens = 1500\nfixed_tokens = 100\n'


@pytest.mark.parametrize(
    ("name", "content", "priced", "analysed"),
    [
        ("logs/late.jsonl", [turn("b", 9, 4)], [4], [4]),
        ("rates.csv", RATES + "m1,2026-08-04,,6,0.6,30\n", [3], [3]),
        ("rates.csv", RATES + "unused,,,6,0.6,30\n", [], []),
        ("turnledger.toml", policy("other"), [], [3]),
        ("turnledger.toml", policy("most"), [], ["whole"]),
        ("turnledger.toml", "[variance]\nmin_conversations = 7\n", [], []),
        ("budgets.csv", "month,workload,amount\n2026-08,most,5\n", [], []),
        ("turnledger.toml", 'timezone = "Pacific/Auckland"\n', ["whole"], ["whole"]),
    ],
)
def test_a_change_reaches_only_what_it_governs(small, name, content, priced, analysed):
    path = small.write(name, content)
    with watching() as seen:
        small.project.load([path] if path.suffix == ".jsonl" else [], reconcile=True)
    assert seen == {"Pricing": priced, "Analysis": analysed}
    if "whole" in analysed:
        assert differences_from_a_whole_build(small) == {}


def test_a_prune_reaches_only_what_it_removes(small):
    small.write("turnledger.toml", "[retention]\ndays = 3\n")
    with watching() as seen:
        assert small.project.prune().calls == 3
    assert seen == {"Pricing": [3], "Analysis": [3]}
    assert differences_from_a_whole_build(small) == {}


def test_a_prune_takes_the_days_that_it_settles_from_a_conversation_that_stays(books):
    days = {name: [1] for name in "wxyz"} | {"b": [1, 9], "c": [9] * 9}
    turns = [turn(name, day, n, estimate=900) for name in days for n, day in enumerate(days[name], start=1)]
    books.load(turns, rates=RATES, settings="[variance]\nmin_conversations = 5\n[retention]\ndays = 3\n")
    books.project.reconcile()
    with watching() as seen:
        assert books.project.prune().calls == 4
    assert seen == {"Pricing": [4], "Analysis": [2]}
    assert books.rows("select conversation_ref, calls from conversation_errors order by 1") == [("b", 1), ("c", 9)]


def test_a_source_given_another_workload_is_built_again(books):
    books.load([turn("a", 1, 1)], settings='[[sources]]\npath = "logs"\n')
    books.write("turnledger.toml", '[[sources]]\npath = "logs"\nworkload = "renamed"\n')
    books.project.load()
    assert books.rows("select workload from daily_spend") == [("renamed",)]


def test_an_audit_of_a_slice_blocks_and_the_next_build_does_the_work(small, monkeypatch):
    rule = Model("no_fourth", "audits", "-- No fourth turn.\nselect 1 from priced_calls where turn_number = 4")
    with monkeypatch.context() as patch, watching() as seen:
        patch.setitem(audits(), rule.name, rule)
        with pytest.raises(AuditError, match="no_fourth"):
            small.load([turn("b", 9, 4)], name="logs/late.jsonl")
    assert seen["Pricing"] == [4]
    assert sum(tables(small.path)["stored_calls"].values()) == 15
    assert small.value("select sum(calls) from daily_history") == 16


def test_no_model_would_make_a_night_cost_the_whole_ledger():
    """Only a model that is refreshed in parts may read calls, and what a pass reads must say whom it governs."""
    stored = [model for model in models().values() if model.store == "table"]
    per_call = {model.name for model in stored if model.refresh == "conversation"}
    # That one reads a row per compaction, and only in a project with bills.
    assert [model.name for model in stored if model.refresh == "whole" and model.tables & per_call] == ["bill_causes"]
    untraced = {
        (model.name, name)
        for model in stored
        if model.refresh in ("conversation", "day", "span") and model.tables & per_call
        for name in model.tables - {model.driver, "format_mix", "fact_names"}
        if name not in per_call and not models()[name].governs
        if model.refresh == "conversation" or models()[name].refresh != "day"
    }
    assert untraced == set()


def test_a_dropped_scratch_table_holds_under_three_bits_a_row(monkeypatch):
    monkeypatch.setattr(shadows, "WORTH_FREEING_BYTES", 0)
    with duckdb.connect() as connection:
        connection.begin()
        connection.execute("create temp table scratch as select range as id, 'x' || range as name from range(1000000)")
        shadows.drop_temporary(connection, ["scratch"])
        [(held_bytes,)] = connection.execute(
            "select memory_usage_bytes from duckdb_memory() where tag = 'IN_MEMORY_TABLE'"
        ).fetchall()
    assert held_bytes * 8 < 3 * 1_000_000
