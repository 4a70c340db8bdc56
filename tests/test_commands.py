"""The command line and the Python API, as a script would use them."""

import csv
import json
import os
import subprocess
import sys
from datetime import date
from decimal import Decimal

import pytest

from books import REFERENCE_EVENT, event
from turnledger import Project, TurnledgerError, UsageError

RATES = "model,input,output\nconfigured-model,3,15\nm1,0.25,1\n"


@pytest.fixture(scope="module")
def ready(module_books):
    module_books.write("rates.csv", RATES)
    module_books.write(
        "logs/a.jsonl",
        [
            REFERENCE_EVENT,
            event(at="2026-09-01T00:00:00Z", workload="=1+1", input=9, output=2),
            event(at="2026-09-02T00:00:00Z", workload="trial", model="mystery", input=70, output=7),
        ],
    )
    return module_books, module_books.cli("run", "logs")


def test_run_ends_with_a_summary_and_names_what_is_unpriced(ready):
    books, done = ready
    assert done.returncode == 0
    assert "3 calls, 14,059 input and 629 output tokens, cost $0.05, without 77 unpriced tokens" in done.stdout
    assert "mystery" in done.stderr
    pages = ["index.html", "nightly-2026-09-02.html", "review-2026-08.html", "review-2026-09.html"]
    assert sorted(path.name for path in (books.path / "out").glob("*.html")) == pages


def test_json_is_alone_on_standard_output_with_exact_decimals(ready):
    books, _ = ready
    rows = json.loads(books.cli("spend", "--by", "month,model", "--format", "json").stdout)
    assert [(row["month"], row["model"], row["calls"], row["cost"]) for row in rows] == [
        ("2026-08", "configured-model", 1, "0.05124"),
        ("2026-09", "m1", 1, "0.00000425"),
        ("2026-09", "mystery", 1, None),
    ]
    [loaded] = json.loads(books.cli("load", "logs", "--format", "json").stdout)
    assert (loaded["unchanged_files"], loaded["cost"]) == (1, "0.05124425")


def test_columns_of_one_name_are_all_in_the_json(ready):
    assert json.loads(ready[0].cli("query", "select 1 a, 2 a", "--format", "json").stdout) == [{"a": 1, "a_1": 2}]


def test_a_name_stays_text_in_a_spreadsheet(ready):
    rows = csv.DictReader(ready[0].cli("spend", "--by", "workload", "--format", "csv").stdout.splitlines())
    assert next(rows)["workload"] == "'=1+1"


def test_a_table_never_rounds_a_cost_to_nothing(ready):
    assert "0.0000043" in ready[0].cli("spend", "--model", "m1").stdout


def test_explain_shows_the_arithmetic(ready):
    shown = ready[0].cli("explain", "conv_4821").stdout
    assert "cost 0.05124 = 13,980 input × 3 + 620 output × 15" in shown
    assert "14,320 → 8,420" in shown


def test_review_and_alerts(ready):
    books, _ = ready
    assert books.cli("review", "2026-08").stdout.strip() == str(books.path / "out/review-2026-08.html")
    assert json.loads(books.cli("alerts", "--format", "json").stdout) == []


def test_the_project_is_named_before_or_after_the_command_or_by_the_environment(ready, books):
    path = ready[0].path
    for arguments, environment in (
        (["--project", path, "spend"], {}),
        (["spend", "--project", path], {"TURNLEDGER_PROJECT": "elsewhere"}),
        (["spend"], {"TURNLEDGER_PROJECT": str(path)}),
    ):
        assert "14,059" in books.cli(*arguments, env=os.environ | environment).stdout


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["spend", "--by", "modle"], 2, "Did you mean model?"),
        (["spend", "--since", "last week"], 2, "not a date"),
        (["spend", "--since", "2026-09-01", "--until", "2026-08-01"], 2, "Swap them"),
        (["spend", "--workload", "trail"], 1, "Did you mean trial?"),
        (["review", "August"], 2, "not a month"),
        (["alerts", "--as-of", "soon"], 2, "not a time"),
        (["frobnicate"], 2, "No such command"),
        (["explain", "conv_0"], 1, "No single conversation"),
        (["load", "nowhere"], 1, "no file matches"),
        (["query", "select nothing from calls"], 1, "nothing"),
    ],
)
def test_a_mistake_gets_its_exit_code_and_no_traceback(ready, arguments, code, message):
    done = ready[0].cli(*arguments)
    assert (done.returncode, done.stdout) == (code, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(("good", "code"), [(99, 0), (98, 3)])
def test_over_one_percent_of_rejects_is_exit_3(books, good, code):
    books.write("a.jsonl", [event(input=size) for size in range(good)] + [event(input=1.7)])
    done = books.cli("load", "a.jsonl")
    assert done.returncode == code
    assert f"a.jsonl:{good + 1}: input_tokens_actual is not a whole number" in done.stderr


def test_reading_an_empty_project_creates_nothing(books):
    with pytest.raises(TurnledgerError, match="no ledger"):
        books.project.spend()
    with pytest.raises(UsageError, match="nothing to load"):
        books.project.run()
    assert list(books.path.iterdir()) == []


@pytest.mark.parametrize(
    "sql", ["delete from facts", "copy calls to 'x.csv'", "select 1; drop view calls", "from read_text('rates.csv')"]
)
def test_query_reads_the_ledger_and_nothing_else(ready, sql):
    with pytest.raises(TurnledgerError):
        ready[0].project.query(sql)


def test_python_results_keep_money_decimal(ready):
    project = Project(ready[0].path)
    frame = project.spend(by=["day"], until=date(2026, 9, 1))
    assert list(frame["cost"]) == [Decimal("0.05124"), Decimal("0.00000425")]
    assert frame["cost"].sum() == Decimal("0.05124425")
    table = project.spend("conversation", workload="support_assistant", output="arrow")
    assert table.select(["conversation_ref", "cost"]).to_pylist() == [
        {"conversation_ref": "conv_4821", "cost": Decimal("0.05124")}
    ]


def test_help_imports_nothing_heavy():
    probe = "import sys, turnledger.cli; print({'duckdb', 'pydantic', 'pyarrow', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "set()\n"
