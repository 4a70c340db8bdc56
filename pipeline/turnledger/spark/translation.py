"""Turns a model's DuckDB SQL into Spark SQL with the same result. This file reshapes; expressions.py does the rest."""

from copy import deepcopy
from dataclasses import dataclass

import duckdb
from sqlglot import ErrorLevel, exp, parse_one
from sqlglot.errors import SqlglotError, UnsupportedError
from sqlglot.optimizer.qualify import qualify
from sqlglot.schema import MappingSchema

from turnledger.errors import TurnledgerError
from turnledger.ledger import Connection
from turnledger.models import Model
from turnledger.spark.catalog import Columns, columns_of, describe, macros, spark_type, tables_read, visible_ctes
from turnledger.spark.expressions import rewrite_expressions, template, typed_operands


@dataclass(frozen=True)
class Translation:
    sql: str
    # Queries to store first, under these names. Spark would run them again at every level of a recursion.
    steps: dict[str, str]


def translate(connection: Connection, model: Model) -> Translation:
    """Whatever the model reads must exist in DuckDB, with or without rows."""
    columns = describe(connection, model.sql)
    schema = MappingSchema({name: columns_of(connection, name) for name in tables_read(model.sql)}, dialect="duckdb")
    try:
        query = _inline_macros(parse_one(model.sql, read="duckdb"))
        query = _list_columns(connection, query)
        query = _fill_variables(connection, query)
        _inline_windows(query)
        query = qualify(query, dialect="duckdb", schema=schema)
        _note_types(connection, query)
        rewrite_expressions(query)
        _zip_unnests(query)
        _filter_after_windows(query)
        steps = _prepare_recursion(query, model.name)
        casts = ", ".join(f"cast(`{name}` as {spark_type(kind)}) as `{name}`" for name, kind in columns.items())
        return Translation(f"select {casts} from (\n{_spark_sql(query)}\n)", steps)
    except (SqlglotError, duckdb.BinderException) as error:
        raise TurnledgerError(
            f"{model.name}.sql cannot be translated for Spark: {error}. This is a fault in turnledger: report it. "
            'Until then, set engine = "duckdb".'
        ) from None


def _spark_sql(query: exp.Expr) -> str:
    return query.sql("spark", unsupported_level=ErrorLevel.RAISE, comments=False)


def _inline_macros(query: exp.Expr) -> exp.Expr:
    def expand(node: exp.Expr) -> exp.Expr:
        if not isinstance(node, exp.Anonymous) or node.name not in macros():
            return node
        parameters, body = macros()[node.name]
        arguments = dict(zip(parameters, node.expressions, strict=True))
        return _inline_macros(exp.paren(parse_one(body, read="duckdb")).transform(_substitute, arguments))

    return query.transform(expand)


def _substitute(node: exp.Expr, arguments: dict[str, exp.Expr]) -> exp.Expr:
    if not isinstance(node, exp.Column) or (node.table or node.name) not in arguments:
        return node
    given = arguments[node.table or node.name].copy()
    if not node.table:
        return exp.paren(given)
    is_bare_name = isinstance(given, exp.Column) and not given.table
    return exp.column(node.name, given.name) if is_bare_name else exp.Dot(this=given, expression=node.this)


def _describe_part(connection: Connection, part: exp.Expr, place: exp.Expr) -> Columns:
    """The columns of a query that stands at `place` in a larger one."""
    ctes = ", ".join(cte.sql("duckdb") for cte in visible_ctes(place))
    return describe(connection, f"{ctes and 'with recursive'} {ctes} from ({part.sql('duckdb')})")


def _note_types(connection: Connection, query: exp.Expr) -> None:
    """Asks DuckDB the type of each operand whose type decides how it is translated."""
    for select in query.find_all(exp.Select):
        operands = [operand for operand in typed_operands(select) if operand.parent_select is select]
        for is_grouped in (False, True):
            if wanted := [operand for operand in operands if _is_aggregated(operand) == is_grouped]:
                probe = exp.select(*(operand.as_(f"operand_{place}") for place, operand in enumerate(wanted)))
                for clause in ("with_", "from_", "joins", "group")[: 3 + is_grouped]:
                    probe.set(clause, deepcopy(select.args.get(clause)))
                for operand, kind in zip(wanted, _describe_part(connection, probe, select).values(), strict=True):
                    operand.meta["type"] = kind


def _is_aggregated(operand: exp.Expr) -> bool:
    return operand.find(exp.AggFunc) is not None


def _list_columns(connection: Connection, query: exp.Expr) -> exp.Expr:
    """Asks DuckDB which columns `columns(...)` and `union by name` stand for."""
    for select in list(query.find_all(exp.Select)):
        if [type(column) for column in select.expressions] == [exp.Columns]:
            select.set("expressions", [exp.column(name) for name in _describe_part(connection, select, select)])
    for union in reversed(list(query.find_all(exp.Union))):
        if union.args.get("by_name"):
            sides = {
                side: list(_describe_part(connection, union.args[side], union.args[side]))
                for side in ("this", "expression")
            }
            names = dict.fromkeys(sides["this"] + sides["expression"])
            for side, own in sides.items():
                listed = [exp.column(name) if name in own else exp.null().as_(name) for name in names]
                union.set(side, exp.select(*listed).from_(union.args[side].unnest().subquery("side")))
            union.set("by_name", None)
    return query


def _fill_variables(connection: Connection, query: exp.Expr) -> exp.Expr:
    def fill(node: exp.Expr) -> exp.Expr:
        if not isinstance(node, exp.Anonymous) or node.name != "getvariable":
            return node
        [(value,)] = connection.execute(f"select {node.sql('duckdb')}").fetchall()
        return exp.convert(value)

    return query.transform(fill)


def _inline_windows(query: exp.Expr) -> None:
    for select in query.find_all(exp.Select):
        named = {window.name: window for window in select.args.get("windows") or []}
        select.set("windows", None)
        for window in list(select.find_all(exp.Window)):
            if window.parent_select is select and window.alias in named:
                for part in ("partition_by", "order", "spec"):
                    window.set(part, window.args.get(part) or named[window.alias].copy().args.get(part))
                window.set("alias", None)


def _zip_unnests(query: exp.Expr) -> None:
    """DuckDB unnests the lists of one row side by side, where Spark would give every combination."""
    for select in list(query.find_all(exp.Select)):
        unnests = [node for node in select.find_all(exp.Explode) if node.parent_select is select]
        if unnests:
            if select.args.get("group") or select.find(exp.Window):
                raise UnsupportedError("unnest shares a select with a grouping or a window")
            names = [f"item_{place}" for place in range(len(unnests))]
            zipped = exp.Anonymous(this="arrays_zip", expressions=[node.this for node in unnests])
            alias = exp.TableAlias(this=exp.to_identifier("zipped"), columns=[exp.to_identifier(n) for n in names])
            select.append("laterals", exp.Lateral(this=template("inline(:0)", zipped), view=True, alias=alias))
            for node, name in zip(unnests, names, strict=True):
                node.replace(exp.column(name, "zipped"))


def _filter_after_windows(query: exp.Expr) -> None:
    """Turns `qualify` into a column, and a filter on it one level up."""
    for select in reversed(list(query.find_all(exp.Select))):
        if clause := select.args.get("qualify"):
            if select.args.get("order") or select.args.get("limit"):
                raise UnsupportedError("qualify shares a select with an order or a limit")
            names = [exp.column(name, quoted=True) for name in select.named_selects]
            inner = exp.Select(expressions=[*select.expressions, clause.pop().this.as_("is_kept")])
            for part in ("from_", "joins", "laterals", "where", "group", "having"):
                inner.set(part, select.args.pop(part, None))
            select.set("expressions", names)
            select.from_(inner.subquery("windowed", copy=False), copy=False).where("is_kept", copy=False)


def _prepare_recursion(query: exp.Expr, model_name: str) -> dict[str, str]:
    steps = {}
    for cte in list(query.find_all(exp.CTE)):
        union = cte.this
        read = {table.name for table in union.expression.find_all(exp.Table)} if isinstance(union, exp.Union) else ()
        if cte.alias not in read:
            continue
        for earlier in visible_ctes(cte):
            if earlier is not cte and earlier.alias in read:
                name = f"{model_name}__{earlier.alias}"
                step = exp.select("*").from_(earlier.alias)
                step.set("with_", exp.With(expressions=[c.copy() for c in visible_ctes(earlier)], recursive=True))
                steps[name] = _spark_sql(step)
                earlier.set("this", exp.select(*earlier.this.named_selects).from_(name))
        if union.args.get("distinct"):
            _end_cycles(cte, union)
    return steps


def _end_cycles(cte: exp.CTE, union: exp.Union) -> None:
    """Spark recurses only with `union all`, so each row carries the rows that led to it and may not repeat one."""
    name, columns = cte.alias, cte.alias_column_names or union.named_selects
    first, further = union.left, union.right
    assert isinstance(first, exp.Select) and isinstance(further, exp.Select)
    [itself] = [table for table in further.find_all(exp.Table) if table.name == name]
    path = exp.column("path_so_far", itself.alias_or_name)
    start, row = (
        exp.Struct(
            expressions=[
                exp.PropertyEQ(this=exp.to_identifier(column), expression=value.unalias().copy())
                for column, value in zip(columns, side.expressions, strict=True)
            ]
        )
        for side in (first, further)
    )
    first.select(template("array(:0)", start), copy=False).distinct(copy=False)
    further.select(template("array_append(:0, :1)", path, row), copy=False).distinct(copy=False)
    further.where(template("not array_contains(:0, :1)", path, row), copy=False)
    union.set("distinct", False)
    itself.set("this", exp.to_identifier(f"{name}_paths"))
    paths = exp.TableAlias(this=itself.this.copy(), columns=[exp.to_identifier(n) for n in [*columns, path.name]])
    without_paths = exp.CTE(this=exp.select(*columns).distinct().from_(f"{name}_paths"), alias=cte.args["alias"])
    cte.replace([exp.CTE(this=union, alias=paths), without_paths])
