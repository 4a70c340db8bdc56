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
from turnledger import Project
from turnledger.models import models
from turnledger.refresh import passes, slices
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

    def night(self):
        """Each log gets a new file, or grows, with or without its last line end, or is written afresh."""
        paths = []
        for log, records in self.nights.pop(0).items():
            way = self.rng.choice([str(len(self.nights)), "growing", "rewritten"])
            path = self.books.path / f"logs/{log}-{way}.jsonl"
            lines = path.read_text().splitlines() if path.exists() else []
            lines += map(json.dumps, records)
            text = "\n".join(reversed(lines) if way == "rewritten" else lines) + self.rng.choice(["", "\n"])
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

    def edit_policy(self):
        workload, fixed = self.rng.choice(["w1", "chained"]), self.rng.randrange(100, 900)
        limits = f"budget_tokens = 9000\ncompact_tokens = {3000 + fixed}\nfixed_tokens = {fixed}"
        self.books.write("turnledger.toml", f'{SETTINGS}[[policies]]\nworkload = "{workload}"\n{limits}\n')

    def prune(self):
        self.books.project.prune()


@pytest.mark.parametrize("seed", SEEDS)
def test_any_sequence_of_changes_equals_a_build_from_nothing(books, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(passes, "WHOLE_SHARE", 1)
    history = History(books, rng, 6)
    history.night()
    books.project.reconcile()
    changes = [history.night] * 5 + [history.unload, history.edit_rates, history.edit_policy, history.prune]
    rng.shuffle(changes)
    for number, change in enumerate(changes, start=1):
        with watching() as seen:
            change()
            # Changes pile up between reconciling commands, and pruning would hide what went wrong before it.
            if number % 3 == 0 or changes[number] == history.prune:
                assert differences_from_a_whole_build(books) == {}, f"after change {number}, {change.__name__}"
                for slices_seen in seen.values():
                    slices_seen.pop()
        assert change == history.prune or "whole" not in seen["Pricing"] + seen["Analysis"], change.__name__


@pytest.mark.parametrize("seed", SEEDS)
def test_a_build_in_slices_equals_a_build_in_one(books, monkeypatch, seed):
    monkeypatch.setattr(slices, "SLICE_FACTS", 350)
    history = History(books, random.Random(seed), 1)
    with watching() as seen:
        history.night()
        books.project.reconcile()
    assert min(len(seen["Pricing"]), len(seen["Analysis"])) >= 4
    assert differences_from_a_whole_build(books) == {}
    filled = {name for name, rows in tables(books.path).items() if rows}
    assert filled >= {"superseded_facts", "reused_ids", "log_overlaps", "bias_shapes", "cost_claims", "found_names"}
