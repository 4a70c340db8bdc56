"""What DuckDB knows of the tables and macros, and the rule that sends a model to Spark."""

import re
from functools import cache

from sqlglot import exp, parse_one

from turnledger.ledger import Connection
from turnledger.models import Model, models
from turnledger.resources import read_sql

# Column names, and their types as DuckDB spells them.
Columns = dict[str, str]

# A table with one of these columns, or with a UUID, grows with the traffic. Any other is a summary or a lookup.
PER_CALL_COLUMNS = {"fact_id", "call_id", "request_id", "conversation_ref", "task_ref", "unit"}


def describe(connection: Connection, sql: str) -> Columns:
    return {name: kind for name, kind, *_ in connection.execute(f"describe (\n{sql}\n)").fetchall()}


def columns_of(connection: Connection, table: str) -> Columns:
    return describe(connection, f"from {table}")


def is_per_call(columns: Columns) -> bool:
    return "UUID" in columns.values() or not PER_CALL_COLUMNS.isdisjoint(columns)


def runs_on_spark(connection: Connection, model: Model) -> bool:
    """Whether a model or an audit reads calls, itself or through a view. What it reads must exist."""
    return model.header("engine") != "duckdb" and any(
        is_per_call(columns_of(connection, name)) or (is_view(name) and runs_on_spark(connection, models()[name]))
        for name in tables_read(model.sql)
    )


def is_view(name: str) -> bool:
    return name in models() and models()[name].store.endswith("view")


@cache
def tables_read(sql: str) -> list[str]:
    query = parse_one(sql, read="duckdb")
    return sorted({table.name for table in query.find_all(exp.Table) if table.name and not _names_a_cte(table)})


def _names_a_cte(table: exp.Table) -> bool:
    return any(cte.alias == table.name for cte in visible_ctes(table))


def visible_ctes(node: exp.Expr) -> list[exp.CTE]:
    """The common table expressions that a part of a query may read, in the order written."""
    found: list[exp.CTE] = []
    while parent := node.parent:
        if isinstance(parent, exp.With):
            found[:0] = parent.expressions[: (node.index or 0) + bool(parent.recursive)]
        elif isinstance(parent, exp.Query) and not isinstance(node, exp.With):
            found[:0] = parent.ctes
        node = parent
    return found


@cache
def macros() -> dict[str, tuple[list[str], str]]:
    """Each macro's parameters and body."""
    found = re.findall(r"(?ms)^create or replace macro (\w+)\(([^)]*)\) as\s(.*?);$", read_sql("macros"))
    return {name: (re.findall(r"\w+", parameters), body) for name, parameters, body in found}


def portable_type(kind: str) -> str:
    """The nearest type that both engines store in Parquet without loss. Text sorts as DuckDB sorts a UUID."""
    nearest = {"UUID": "VARCHAR", "UBIGINT": "DECIMAL(20, 0)", "HUGEINT": "DECIMAL(38, 0)", '"NULL"': "INTEGER"}
    return re.sub(r'\b(UUID|UBIGINT|HUGEINT)\b|"NULL"', lambda found: nearest[found[0]], kind)


def spark_type(kind: str) -> str:
    return exp.DataType.build(portable_type(kind), dialect="duckdb").sql("spark")
