"""Spark gives what DuckDB gives, to the last digit. The one slow test: it starts Java.

TURNLEDGER_TEST_SPARK names another master, such as spark://127.0.0.1:7077, in place of a local one.
"""

import os
import shutil
from dataclasses import replace

import duckdb
import pytest

import test_compaction
import test_history
import test_identity
import test_identity_claude_code
from books import Books, event
from cases import cached
from logs import export, generation, response, rollout, span, spend_log, token_count
from turnledger import TurnledgerError
from turnledger.demo import write_demo
from turnledger.models import Model, models, run_audit
from turnledger.resources import SQL_DIR, read_sql
from turnledger.spark.building import UNUSED_FOLDER
from turnledger.spark.cluster import open_cluster

SPARK = f"""
[spark]
master = "{os.environ.get("TURNLEDGER_TEST_SPARK", "local[1]")}"
read_on_workers = true

[spark.config]
spark.sql.shuffle.partitions = 2
spark.sql.codegen.wholeStage = false
spark.driver.extraJavaOptions = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m"
spark.sql.session.timeZone = "Asia/Tokyo"  # Must be ignored.
"""
RATES = """\
model,valid_from,service_tier,above_tokens,input,cache_read,cache_write,cache_write_long,output
m1,,,,3,,,,15
configured-model,,,,3,,,,15
cached,,,,5,0.50,6.25,10,25
cached,,batch,,2.500000000001,0.250000000003,,,12.5
cached,2026-08-13,,,4,0.40,5,8,20
banded,,,,3,0.30,3.75,,15
banded,,,200000,6,0.60,7.50,,22.5
"""
TIERS_AND_BANDS = [
    cached(1, 1001, 11, read=7, service_tier="batch"),
    cached(2, 2000, 20, read=1000, at="2026-08-13T03:59:59Z"),
    cached(3, 3000, 30, read=2000, at="2026-08-13T04:00:00Z"),
    cached(4, 200_000, 40, model="banded"),
    cached(5, 200_001, 50, model="banded"),
]
# With no zone and no id, in the hour that New York skips and the one that it repeats.
WALL_CLOCK = [
    event(at=at, input=10, output=1, latency_ms=latency)
    for at, latency in [("2026-03-08 02:30:00", 12_345_678.5), ("2025-11-02 01:30:00.25", 0.0005)]
]
CODEX_PAST = [token_count(1000, 1000), token_count(3000, 2000)]
ERASED = event(conversation="erased", turn=1, input=500, output=5, estimate=450)
PRUNED_LOGS = {"erased.jsonl": [ERASED], "codex/parent.jsonl": rollout("p1", *CODEX_PAST)}
LOGS = {
    "cases.jsonl": [
        *test_compaction.given.events,
        *test_history.given.events,
        *(event(workload=case, **fields) for case, (records, _) in test_identity.CASES.items() for fields in records),
        *(record | {"workload": "tiers"} for record in TIERS_AND_BANDS),
        *WALL_CLOCK,
        event(input=60, output=77),
        ERASED,
        event(input="many"),
    ],
    "gateway.jsonl": [spend_log("twin", "gateway", 60, 77, spend=0.002)],
    "chain.jsonl": [
        response(f"resp_{name}", prompt, previous_response_id=previous)
        for name, prompt, previous in [("a", 300, "resp_m"), ("z", 100, None), ("m", 200, "resp_z")]
    ],
    "spans.jsonl": [
        export(
            "traced",
            span("t1", "outer", input_tokens=30, output_tokens=3),
            span("t1", "tool", "outer"),
            span("t1", "inner", "tool", input_tokens=30, output_tokens=3),
            span("t2", "hen", "egg", input_tokens=41, output_tokens=4),
            span("t2", "egg", "hen"),
        )
    ],
    "langfuse.jsonl": [generation("g1", "observed", {"input": 90, "output": 9})],
    **{
        f"codex/{fork}.jsonl": rollout(fork, *CODEX_PAST, token_count(7000, 4000), minute=30, forked_from_id=parent)
        for fork, parent in (("f1", "p1"), ("f2", "f1"))
    },
    **{f"claude/{name}": lines for name, lines in test_identity_claude_code.FILES.items()},
}


@pytest.fixture(scope="module")
def engines(tmp_path_factory):
    """The demo, with its bills, budgets and incidents, and the other tests' awkward cases, built by each engine."""
    if not shutil.which("java"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Install Java 17 or later.")
    duck = Books(tmp_path_factory.mktemp("duckdb"))
    write_demo(duck.path, print)
    settings = (duck.path / "turnledger.toml").read_text().replace('"UTC"', '"America/New_York"')
    settings += test_compaction.given.settings + test_history.given.settings + '\n[[sources]]\npath = "logs"\n'
    duck.write("turnledger.toml", settings)
    duck.write("rates.csv", RATES)
    duck.project.load([duck.write(f"logs/{name}", records) for name, records in PRUNED_LOGS.items()])
    for conversation in ("erased", "p1"):
        duck.project.prune(conversation=conversation)
    for name, records in LOGS.items():
        duck.write(f"logs/{name}", records)

    spark = Books(shutil.copytree(duck.path, tmp_path_factory.mktemp("spark") / "a project"))
    spark.write("turnledger.toml", f'engine = "spark"\n{settings}{SPARK}')
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("turnledger.spark.reading.SHARE_BYTES", 20 << 20)
        for books in (duck, spark):
            books.loaded = books.project.run().load
    return duck, spark


def read(books, name):
    """Types, rows as text, and the floats apart."""
    with duckdb.connect(books.project.ledger_path, read_only=True) as ledger:
        types = {column: kind for column, kind, *_ in ledger.sql(f"describe {name}").fetchall()}
        # These follow the order of reading, and the project's path.
        columns = [column for column in sorted(types) if not column.endswith(("fact_id", "folder_keys"))]
        texts = ", ".join(f'"{column}"::varchar' for column in columns if types[column] != "DOUBLE")
        floats = ", ".join(f"""coalesce("{column}", 'nan')""" for column in columns if types[column] == "DOUBLE")
        rows = ledger.sql(f"select [{texts}]::varchar, [{floats}] from {name} order by all").fetchall()
    return types, [exact for exact, _ in rows], [number for _, numbers in rows for number in numbers]


def is_same(engines, name):
    """A sum of floats depends on its order, in either engine. Decimals and counts must be exact."""
    (*expected, expected_floats), (*found, floats) = (read(books, name) for books in engines)
    return found == expected and floats == pytest.approx(expected_floats, rel=1e-9, abs=1e-15, nan_ok=True)


def test_every_table_and_view_is_identical(engines):
    stored = [model.name for model in models().values() if model.is_stored and model.folder != UNUSED_FOLDER]
    assert [name for name in stored if not is_same(engines, name)] == []


def test_workers_read_what_this_machine_would(engines):
    duck, spark = engines
    assert replace(spark.loaded, first_rejects=[]) == replace(duck.loaded, first_rejects=[])
    assert (spark.loaded.already_pruned, len(spark.loaded.first_rejects)) == (1, 5)
    for table in ("files", "facts", "span_links", "rejected_records", "dropped_fields"):
        assert is_same(engines, table), table


def test_the_traffic_reaches_what_differs_between_engines(engines):
    _, spark = engines
    for rows in [
        "calls where copies > 1",
        "calls where is_matched_by_size",
        "calls where is_turn_derived and conversation_ref = 'resp_z' and turn_number = 3",
        "calls where day <> (event_time at time zone 'UTC')::date",
        "daily_usage where above_tokens > 0",
        "daily_usage where service_tier = 'batch'",
        "daily_spend where pruned_calls > 0",
        "superseded_facts where counted_fact_id is null",
        "compactions where status = 'paid_back'",
        "variance_alerts where kind = 'bias'",
        "reused_ids",
        "cost_claims",
        "policy_findings",
        "bill_differences",
    ]:
        assert spark.value(f"select count(*) from {rows}") > 0, rows
    # 994 × 2.500000000001 + 7 × 0.250000000003 + 11 × 12.5, per million.
    assert str(spark.value("select cost from calls where workload = 'tiers' and turn_number = 1")) == (
        "0.002624250000001015"
    )


def test_calls_stay_in_parquet_and_summaries_come_back(engines):
    _, spark = engines
    kinds = dict(spark.rows("select table_name, table_type from information_schema.tables"))
    assert [kinds[name] for name in ("stored_calls", "turn_parts", "daily_spend")] == ["VIEW", "VIEW", "BASE TABLE"]
    assert list(spark.path.glob("spark-storage/stored_calls-*/*.parquet"))


def test_the_pages_are_the_same(engines):
    duck, spark = ({page.name: page.read_text() for page in books.path.glob("out/review*.html")} for books in engines)
    assert duck and spark == duck


EXPRESSIONS = """\
-- Where the engines' own meanings differ.
select
    id,
    divide_money(amount, id + 1) as quotient,
    cast(ratio as decimal(38, 18)) as digits,
    cast(id * 0.5 as bigint) as half_up,
    cast(id / 2 as bigint) as half_even,
    (id - 1) / (id % 2) as by_zero,
    ceil(log2(power(2, id % 60))) as band,
    concat(nullif(id, 3), ratio * power(10, id % 3 * 8), id > 2) as spelt,
    stable_number(concat(id)) as number,
    cast('2026-01-31' as date) - (cast('2026-01-01' as date) + cast(id as integer)) as days,
    string_split(concat('a|', id, '|'), '|')[2] as second,
    string_split(concat('a|', id), '|')[3] as past_the_end,
    try_cast(concat('x', id) as bigint) as nothing,
    arg_max(nullif(id, 5), id) over (order by id) as last_known
from numbers
"""


def test_expressions_and_audits_on_spark(engines, tmp_path):
    with (
        duckdb.connect() as connection,
        open_cluster(connection, tmp_path, engines[1].project.settings, print) as cluster,
    ):
        connection.execute("".join(path.read_text() for path in SQL_DIR.glob("schema/*.sql")))
        connection.execute(
            read_sql("macros") + "create table numbers as select range as id, (range + 1) / 1024e3 as ratio, "
            "cast(range * 7.123456789012345677 as decimal(38, 18)) as amount from range(200)"
        )
        on_spark = cluster.run(Model("expressions", "tests", EXPRESSIONS))
        assert sorted(connection.sql(on_spark.sql).fetchall()) == sorted(connection.sql(EXPRESSIONS).fetchall())

        audit = Model("small", "audits", "-- No id is 199.\nselect id from numbers where id = 199")
        assert run_audit(connection, cluster.run(audit)) == (
            "audit small failed on 1 row(s), such as {'id': 199}. The rule: No id is 199."
        )
        with pytest.raises(TurnledgerError, match=r"Spark failed to build huge: .*OVERFLOW.*still in place"):
            cluster.run(Model("huge", "tests", "-- Too large.\nselect id * 9000000000000000000 as huge from numbers"))
