"""The Spark engine without Java: every model translates, and the Parquet lives and dies with the ledger's figures.

DuckDB stands in for the cluster here. test_spark_parity.py runs the real one.
"""

import os
import shutil
import socket
import stat
from contextlib import nullcontext
from decimal import Decimal
from graphlib import TopologicalSorter
from unittest.mock import Mock

import duckdb
import pyarrow as pa
import pytest
import sqlglot

from books import Books, event
from turnledger import TurnledgerError
from turnledger.errors import AuditError
from turnledger.ledger import unlogged_fields
from turnledger.models import Model, audits, models
from turnledger.resources import SQL_DIR, read_sql
from turnledger.spark import cluster, reading, storage
from turnledger.spark.building import UNUSED_FOLDER
from turnledger.spark.catalog import columns_of, is_per_call, runs_on_spark
from turnledger.spark.translation import translate

ON_SPARK = 'engine = "spark"\n'
RATES = "model,input,output\nm1,3,15\n"
EVENTS = [event(conversation=name, turn=1, input=1000, output=100) for name in ("conv_kept", "conv_erased")]
COST = Decimal("0.0045")  # Of each.


@pytest.fixture(scope="module")
def empty_ledger():
    with duckdb.connect() as connection:
        connection.execute("".join(path.read_text() for path in sorted(SQL_DIR.glob("schema/*.sql"))))
        connection.execute(read_sql("macros") + read_sql("inputs"))
        unlogged_fields(connection)
        for name in TopologicalSorter({name: model.reads for name, model in models().items()}).static_order():
            connection.execute(f"create table {name} as from (\n{models()[name].sql}\n) limit 0")
        yield connection


def test_every_model_and_audit_that_reads_calls_translates(empty_ledger):
    everything = [model for model in [*models().values(), *audits().values()] if model.folder != UNUSED_FOLDER]
    chosen = {model.name: model for model in everything if runs_on_spark(empty_ledger, model)}
    for model in chosen.values():
        sqlglot.parse_one(translate(empty_ledger, model).sql, read="spark")
    assert {"stored_calls", "daily_spend", "turn_parts", "allocations_add_up"} <= chosen.keys()
    assert not {"rate_cards", "bill_days", "incidents", "classes_add_up"} & chosen.keys()
    by_conversation = [model.name for model in everything if model.refresh == "conversation"]
    assert [name for name in by_conversation if not is_per_call(columns_of(empty_ledger, name))] == []


@pytest.mark.parametrize(
    "sql",
    [
        "select hash(call_id) as id from calls",
        "select median(cost) as cost from calls",
        "select list(model) as models from calls",
        "select regexp_replace(model, '-', '') as model from calls",
        "select a.day from calls as a asof join daily_spend as b on a.day >= b.day",
    ],
)
def test_sql_that_spark_would_answer_differently_is_refused(empty_ledger, sql):
    with pytest.raises(TurnledgerError, match=r"(?s)odd\.sql cannot be translated for Spark.*has no rule"):
        translate(empty_ledger, Model("odd", "tests", sql))


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A project built with the stand-in. The views name its path, so tests restore it in place."""

    def compute(self, model):
        self.export("facts")
        return [
            self.storage.write(self._connection, f"\n{model.sql}\n", self.storage.new_folder(model.name) / "0.parquet")
        ]

    def map_tasks(self, function, count):
        return [batch["answer"][0].as_py() for batch in function([pa.record_batch({"id": range(count)})])]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cluster.Cluster, "map_tasks", map_tasks)
        patch.setattr(cluster, "open_session", lambda spark: nullcontext(Mock()))
        patch.setattr(cluster.Cluster, "_compute", compute)
        patch.setattr(storage, "OWN_PART_RECORDS", 1)
        books = Books(tmp_path_factory.mktemp("spark") / "project")
        books.write("logs/kept.jsonl", EVENTS[:1])
        books.load(EVENTS[1:], name="logs/erased.jsonl", rates=RATES, settings=ON_SPARK)
        books.project.run(books.path / "logs")
        shutil.copytree(books.path, books.path.with_name("copy"))
        yield books


@pytest.fixture
def spark(built):
    shutil.rmtree(built.path, ignore_errors=True)
    shutil.copytree(built.path.with_name("copy"), built.path)
    return built


def parquet(books):
    return sorted(books.path.glob("spark-storage/*/*.parquet"))


def holding(books, text):
    sql = "select count(*) from read_parquet(?) as stored where contains(stored::varchar, ?)"
    with duckdb.connect() as reader:
        return [path for path in parquet(books) if reader.execute(sql, [str(path), text]).fetchall() != [(0,)]]


def stored_cost(books):
    """Without turnledger, which would first try to bring the ledger up to date."""
    with duckdb.connect(books.project.ledger_path, read_only=True) as ledger:
        [costs] = ledger.sql("select (select sum(cost) from calls), sum(cost) from daily_spend").fetchall()
        return costs


def test_commands_read_the_parquet_and_need_no_cluster(spark):
    for command in (["query", "from calls"], ["spend", "--by", "conversation"]):
        assert "conv_kept" in spark.cli(*command, "--format", "json").stdout
    assert spark.project.explain("conv_kept")["cost"].tolist() == [COST]
    assert spark.project.export("focus")[0].exists()
    with pytest.raises(TurnledgerError, match="disabled"):
        spark.rows(f"from read_text('{spark.path / 'rates.csv'}')")
    assert stat.S_IMODE((spark.path / "spark-storage").stat().st_mode) == 0o700


@pytest.mark.parametrize("engine", [ON_SPARK, ""], ids=["on Spark", "after going back to DuckDB"])
def test_erasure_reaches_the_parquet(spark, engine):
    assert holding(spark, "conv_erased")
    spark.write("turnledger.toml", engine)
    spark.project.prune(conversation="conv_erased")
    assert holding(spark, "conv_erased") == []
    assert bool(parquet(spark)) == bool(engine)
    assert stored_cost(spark) == (COST, 2 * COST)


def test_unloading_removes_one_files_parquet_and_leaves_the_others(spark):
    [kept] = [path for path in holding(spark, "conv_kept") if path.parent.name == "facts"]
    written_at = kept.stat().st_mtime_ns
    spark.project.unload(spark.path / "logs/erased.jsonl")
    assert holding(spark, "conv_erased") == []
    assert (kept.stat().st_mtime_ns, stored_cost(spark)) == (written_at, (COST, COST))


def test_a_file_that_a_worker_read_is_resumed_where_it_stopped(spark):
    spark.write("turnledger.toml", f"{ON_SPARK}[spark]\nread_on_workers = true")
    later = [event(conversation="conv_new", turn=turn, input=1000, output=100) for turn in (1, 2)]
    first = spark.load([later[0], event(input="many")], name="logs/new.jsonl")
    second = spark.load([later[0], event(input="many"), later[1]], name="logs/new.jsonl")
    assert [(load.records, load.rejected) for load in (first, second)] == [(1, 1), (1, 0)]
    assert (second.totals.calls, second.totals.cost) == (4, 4 * COST)


def test_a_worker_with_other_readers_is_refused(spark, monkeypatch):
    spark.write("turnledger.toml", f"{ON_SPARK}[spark]\nread_on_workers = true")
    monkeypatch.setattr(reading, "readers_fingerprint", lambda: "newer")
    with pytest.raises(TurnledgerError, match="another version of turnledger"):
        spark.load(EVENTS, name="logs/new.jsonl")


def test_a_failed_audit_leaves_the_earlier_figures_and_files(spark, monkeypatch):
    before = parquet(spark)
    monkeypatch.setitem(audits(), "none", Model("none", "audits", "-- No calls.\nselect call_id from priced_calls"))
    spark.write("rates.csv", "model,input,output\nm1,6,30\n")
    with pytest.raises(AuditError, match="audit none failed on 2 row"):
        spark.project.reconcile()
    assert (stored_cost(spark), parquet(spark)) == ((2 * COST, 2 * COST), before)


def test_lost_parquet_is_made_again_and_a_killed_builds_is_swept(spark):
    [lost] = spark.path.glob("spark-storage/turn_parts-*/*")
    lost.parent.rename(leftover := lost.parent.with_name("turn_parts-0123456789ab"))
    assert spark.value("select sum(fixed_tokens + new_tokens) from history_allocations") == 2000
    assert not leftover.exists()


def test_a_moved_project_reads_its_own_parquet(spark, tmp_path):
    moved = Books(spark.path.rename(tmp_path / "moved"))
    assert moved.project.spend("conversation")["cost"].tolist() == [COST, COST]


def test_a_folder_that_is_not_this_projects_is_refused_and_left_alone(spark, books):
    before = parquet(spark)
    for folder, cause in [(spark.path / "spark-storage", "belongs to the project"), ("logs", "is not an empty folder")]:
        with pytest.raises(TurnledgerError, match=cause):
            books.load(EVENTS, settings=f'{ON_SPARK}[spark]\nstorage = "{folder}"')
    assert parquet(spark) == before


@pytest.mark.parametrize("scheme", ["spark", "sc"])
def test_an_absent_cluster_is_named_by_a_load_and_by_doctor(books, scheme):
    java = books.write("jdk/bin/java", "")
    java.chmod(0o700)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        books.write("turnledger.toml", f'{ON_SPARK}[spark]\nmaster = "{scheme}://{address}"')
        runs = [
            books.cli(*command, env=os.environ | {"JAVA_HOME": str(java.parents[1])})
            for command in (["load", books.write("events.jsonl", EVENTS)], ["doctor", "--format", "json"])
        ]
    for run in runs:
        assert run.returncode == 1
        assert f"No Spark cluster answers at {address}" in run.stdout + run.stderr


def test_missing_java_and_a_missing_extra_are_named(books, monkeypatch):
    books.write("turnledger.toml", ON_SPARK)
    log = books.write("events.jsonl", EVENTS)
    assert "Spark needs Java 17" in books.cli("load", log, env=os.environ | {"JAVA_HOME": str(books.path)}).stderr
    monkeypatch.setattr("turnledger.spark.find_spec", lambda name: None)
    with pytest.raises(TurnledgerError, match=r"pip install 'turnledger\[spark\]'"):
        books.project.load(log)
