"""DuckDB's functions and operators in Spark's terms. One that is not known to agree is refused, never guessed."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from sqlglot import exp, parse_one
from sqlglot.errors import UnsupportedError

from turnledger.spark.catalog import spark_type

INTEGERS = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT", "UBIGINT")
FLOATS = ("DOUBLE", "FLOAT")

# What sqlglot's own translation gets right, nulls included.
AGREEING = (
    exp.Abs, exp.And, exp.Array, exp.ArrayContains, exp.ArraySort, exp.ArrayToString, exp.BitwiseOrAgg, exp.Case,
    exp.Ceil, exp.Chr, exp.Coalesce, exp.Contains, exp.Count, exp.CountIf, exp.DenseRank, exp.Exists, exp.Explode,
    exp.FirstValue, exp.Floor, exp.Greatest, exp.If, exp.Lag, exp.LastValue, exp.Lead, exp.Least, exp.Left, exp.Length,
    exp.Ln, exp.LogicalAnd, exp.LogicalOr, exp.Lower, exp.MD5, exp.Nullif, exp.Or, exp.Pad, exp.Pow, exp.Rank,
    exp.RegexpLike, exp.Replace, exp.Round, exp.RowNumber, exp.Split, exp.SplitPart, exp.Sqrt, exp.StartsWith,
    exp.Struct, exp.Sum, exp.TimestampTrunc, exp.Trim, exp.Upper, exp.VariancePop, exp.AnyValue,
)  # fmt: skip

# md5_number() reads the digest's bytes from the last to the first.
_BYTES = "(..)" * 16
_REVERSED = [f"${place}" for place in range(16, 0, -1)]
_AS_UUID = "-".join("".join(_REVERSED[start:end]) for start, end in ((0, 4), (4, 6), (6, 8), (8, 10), (10, 16)))
_UPPER_HALF = "".join(_REVERSED[:8])

# The functions that sqlglot does not know.
BY_NAME = {
    "epoch_us": "unix_micros(cast(:0 as timestamp))",
    "make_timestamptz": "timestamp_micros(:0)",
    "list_has_all": "size(array_except(:1, :0)) = 0",
    "md5_number": f"regexp_replace(md5(:0), '{_BYTES}', '{_AS_UUID}')",
    "md5_number_lower": f"cast(conv(regexp_replace(md5(:0), '{_BYTES}', '{_UPPER_HALF}'), 16, 10) as decimal(20, 0))",
}


@cache
def _parsed(sql: str) -> exp.Expr:
    return parse_one(sql, read="spark")


def template(sql: str, *arguments: exp.Expr) -> exp.Expr:
    """Spark SQL with :0, :1 and so on filled in."""
    numbered = _parsed(re.sub(r":(\d)", r":_\1", sql))
    return exp.replace_placeholders(numbered, **{f"_{place}": value for place, value in enumerate(arguments)})


def typed_operands(query: exp.Expr) -> Iterator[exp.Expr]:
    """The expressions whose `meta["type"]` the rules below read."""
    for node in query.walk():
        if isinstance(node, exp.Cast | exp.AtTimeZone | exp.Median | exp.PercentileDisc | exp.BitwiseRightShift):
            yield node.this
        elif isinstance(node, exp.Concat | exp.ConcatWs | exp.Sub):
            yield from node.iter_expressions()


def _type_of(operand: exp.Expr) -> str:
    return str(operand.meta["type"]).partition("(")[0]


def rewrite_expressions(query: exp.Expr) -> None:
    """Inner expressions go first, and keep their DuckDB type."""
    for node in reversed(list(query.walk())):
        rewrite = REWRITES.get(type(node))
        if rewrite is None and isinstance(node, exp.Func) and not isinstance(node, AGREEING):
            raise _refusal(node)
        if rewrite and (rewritten := rewrite(node)) is not node:
            rewritten.meta.update(node.meta)
            node.replace(rewritten)


def _refusal(node: exp.Expr) -> UnsupportedError:
    return UnsupportedError(f"`{node.sql('duckdb', comments=False)[:200]}` has no rule in spark/expressions.py")


def _by_name(node: exp.Anonymous) -> exp.Expr:
    is_uuid = isinstance(node.parent, exp.Cast) and node.parent.to.is_type("uuid")
    if node.name not in BY_NAME or (node.name == "md5_number" and not is_uuid):
        raise _refusal(node)
    return exp.paren(template(BY_NAME[node.name], *node.expressions))


def _cast(node: exp.Cast) -> exp.Expr:
    value, source, target = node.this, _type_of(node.this), node.to
    cast = "try_cast" if isinstance(node, exp.TryCast) else "cast"
    if target.is_type(*exp.DataType.TEXT_TYPES):
        return _as_text(value)
    if target.is_type(*exp.DataType.INTEGER_TYPES) and source in ("DECIMAL", *FLOATS):
        value = template("round(:0)" if source == "DECIMAL" else "bround(:0)", value)
    elif target.is_type(exp.DType.DECIMAL) and source in FLOATS:
        # DuckDB scales the float, rounds it and keeps every binary digit. Spark would take its shortest spelling.
        scale, high = int(target.expressions[1].name), "cast(x / 4294967296 as bigint)"
        exact = f"cast({high} as decimal(19, 0)) * 4294967296 + cast(x - {high} * 4294967296e0 as bigint)"
        whole = _with_x(f"round(:0 * 1e{scale})", f"if(abs(x) < 1e28, {exact}, {cast}(x as decimal(38, 0)))")
        value = template(f"{whole} * {10**-scale:.{scale}f}", value)
    kind = "HUGEINT" if target.is_type(exp.DType.INT128) else target.sql("duckdb")
    return template(f"{cast}(:0 as {spark_type(kind)})", value)


def _with_x(value: str, formula: str) -> str:
    """A formula that uses `x` several times, with its value spelt out once."""
    return f"element_at(transform(array({value}), x -> {formula}), 1)"


def _as_text(value: exp.Expr) -> exp.Expr:
    """Ids are made from these spellings. Models run in UTC."""
    plain = "regexp_replace(cast(cast(x as decimal(38, 21)) as string), '([.][0-9]+?)0*$', '$1')"
    scientific = "replace(lower(cast(x as string)), '.0e', 'e')"
    for pattern, replacement in (("e-([0-9])$", "e-0$1"), ("e([0-9])", "e+$1")):
        scientific = f"regexp_replace({scientific}, '{pattern}', '{replacement}')"
    spellings = {
        "VARCHAR": "(:0)",
        "TIMESTAMP WITH TIME ZONE": "concat(cast(:0 as string), '+00')",
        "DOUBLE": _with_x(":0", f"if(x = 0 or (abs(x) >= 1e-4 and abs(x) < 1e16), {plain}, {scientific})"),
    }
    return template(spellings.get(_type_of(value), "cast(:0 as string)"), value)


def _concat(node: exp.Concat | exp.ConcatWs) -> exp.Expr:
    separator = [] if isinstance(node, exp.ConcatWs) else [exp.Literal.string("")]
    return exp.Anonymous(this="concat_ws", expressions=separator + [_as_text(part) for part in node.expressions])


def _divide(node: exp.Div) -> exp.Expr:
    """In DuckDB every quotient is a float, and infinite where the divisor is zero."""
    top, bottom = (template("cast(:0 as double)", side) for side in (node.left, node.right))
    if node.right.is_number and node.right.to_py():
        return template("(:0 / :1)", top, bottom)
    return template("if(:1 = 0, :0 * cast('inf' as double), :0 / :1)", top, bottom)


def _log(node: exp.Log) -> exp.Expr:
    """Spark divides two logarithms, which can miss the whole number at a power of the base and so move a band."""
    base, value = node.this, node.expression
    whole = template("round(log(:0, :1))", base, value)
    return template("if(pow(:0, :2) = :1, :2, log(:0, :1))", base, value, whole)


def _shift_right(node: exp.BitwiseRightShift) -> exp.Expr:
    """An unsigned number is a decimal in Spark, which has no bits."""
    if _type_of(node.left) == "UBIGINT":
        return template("(:0 div shiftleft(1L, :1))", node.left, node.right)
    return node


def _subtract(node: exp.Sub) -> exp.Expr:
    if _type_of(node.left) == _type_of(node.right) == "DATE":
        return template("(unix_date(:0) - unix_date(:1))", node.left, node.right)
    return node


def _at_time_zone(node: exp.AtTimeZone) -> exp.Expr:
    moment, zone = node.this, node.args["zone"]
    if _type_of(moment) == "TIMESTAMP WITH TIME ZONE":
        return template("cast(from_utc_timestamp(:0, :1) as timestamp_ntz)", moment, zone)
    # Of an hour that the clocks repeat, DuckDB takes the second and Java the first.
    wall = template("cast(:0 as timestamp)", moment)
    later = template("(to_utc_timestamp(:0 + interval 3 hours, :1) - interval 3 hours)", wall, zone)
    return template("if(from_utc_timestamp(:2, :1) = :0, :2, to_utc_timestamp(:0, :1))", wall, zone, later)


def _nulls_last(key: exp.Expr) -> exp.Expr:
    """Within a struct DuckDB sorts a null last and Spark first, so each member follows a flag."""
    if not isinstance(key.unnest(), exp.Struct | exp.Tuple):
        return key
    members = []
    for place, member in enumerate(key.unnest().expressions):
        name, value = (member.name, member.expression) if isinstance(member, exp.PropertyEQ) else (f"m{place}", member)
        members += [exp.Literal.string(f"{name}_is_null"), template("(:0) is null", value)]
        members += [exp.Literal.string(name), value.copy()]
    return exp.Anonymous(this="named_struct", expressions=members)


def _extreme(node: exp.Min | exp.Max) -> exp.Expr:
    node.set("this", _nulls_last(node.this))
    return node


def _arg_extreme(node: exp.ArgMin | exp.ArgMax) -> exp.Expr:
    """DuckDB passes over a row whose value is null."""
    node.set("expression", template("if((:0) is null, null, :1)", node.this, _nulls_last(node.expression)))
    return node


def _average(node: exp.Avg) -> exp.Expr:
    node.set("this", template("cast(:0 as double)", node.this))
    return node


def _median(node: exp.Median) -> exp.Expr:
    if _type_of(node.this) not in INTEGERS + FLOATS:
        raise _refusal(node)
    return node


def _quantile(node: exp.PercentileDisc) -> exp.Expr:
    """Spark answers with a float, which holds any token count exactly but no amount of money."""
    if _type_of(node.this) not in INTEGERS + FLOATS:
        raise _refusal(node)
    order = exp.Order(expressions=[exp.Ordered(this=node.this, nulls_first=True)])
    return exp.WithinGroup(this=exp.Anonymous(this="percentile_disc", expressions=[node.expression]), expression=order)


def _item(node: exp.Bracket) -> exp.Expr:
    """DuckDB counts a list's items from 1, and has a null past its end. Spark counts from 0, and fails."""
    [place] = node.expressions
    if not place.is_int or not place.to_py():
        raise _refusal(node)
    return template("try_element_at(:0, :1)", node.this, place)


def _list(node: exp.ArrayAgg) -> exp.Expr:
    """Neither engine promises an order, so only a sorted list is the same in both."""
    if not node.find_ancestor(exp.ArraySort):
        raise _refusal(node)
    return node


def _format(node: exp.Format) -> exp.Expr:
    texts = node.this.name.split("{:,}")
    if len(texts) != len(node.expressions) + 1 or "{" in "".join(texts):
        raise _refusal(node)
    parts: list[exp.Expr] = [exp.Literal.string(texts[0])]
    for number, text in zip(node.expressions, texts[1:], strict=True):
        parts += [template("format_number(:0, 0)", number), exp.Literal.string(text)]
    return exp.Anonymous(this="concat", expressions=parts)


def _regexp_replace(node: exp.RegexpReplace) -> exp.Expr:
    """Spark replaces every match and DuckDB the first, which is the same thing for an anchored pattern."""
    pattern, replacement, flags = node.expression, node.args["replacement"], node.args.get("modifiers")
    is_anchored = pattern.is_string and (pattern.name.startswith("^") or pattern.name.endswith("$"))
    if not replacement.is_string or (flags.name != "g" if flags else not is_anchored):
        raise _refusal(node)
    groups = exp.Literal.string(re.sub(r"\\(\d)", r"$\1", replacement.name))
    return exp.Anonymous(this="regexp_replace", expressions=[node.this, pattern, groups])


def _substring(node: exp.Substring) -> exp.Expr:
    """The engines count differently from a start below 1."""
    start = node.args["start"]
    if not start.is_int or start.to_py() < 1 or node.args.get("length"):
        raise _refusal(node)
    return node


def _range(node: exp.GenerateSeries) -> exp.Expr:
    """Spark has the table function range() too."""
    if not isinstance(node.parent, exp.Table) or not node.args.get("is_end_exclusive"):
        raise _refusal(node)
    bounds = [node.args[part] for part in ("start", "end", "step") if node.args.get(part)]
    return exp.Anonymous(this="range", expressions=bounds)


def _window(node: exp.Window) -> exp.Expr:
    if isinstance(node.this, exp.RowNumber) and not node.args.get("order"):
        node.set("order", exp.Order(expressions=[exp.Ordered(this=exp.true(), nulls_first=True)]))
    return node


def _literal(node: exp.Literal) -> exp.Expr:
    """Spark has no infinite date. No event is later than this one."""
    return exp.cast(exp.Literal.string("9999-12-31"), "date") if node.is_string and node.name == "infinity" else node


def _cte(node: exp.CTE) -> exp.Expr:
    node.set("materialized", None)
    return node


def _join(node: exp.Join) -> exp.Expr:
    if node.method in ("ASOF", "POSITIONAL"):
        raise _refusal(node)
    return node


REWRITES: dict[type[exp.Expr], Callable[..., exp.Expr]] = {
    exp.Anonymous: _by_name,
    exp.ArgMax: _arg_extreme,
    exp.ArgMin: _arg_extreme,
    exp.ArrayAgg: _list,
    exp.AtTimeZone: _at_time_zone,
    exp.Avg: _average,
    exp.BitwiseRightShift: _shift_right,
    exp.Bracket: _item,
    exp.CTE: _cte,
    exp.Cast: _cast,
    exp.Concat: _concat,
    exp.ConcatWs: _concat,
    exp.Div: _divide,
    exp.Format: _format,
    exp.GenerateSeries: _range,
    exp.Join: _join,
    exp.Literal: _literal,
    exp.Log: _log,
    exp.Max: _extreme,
    exp.Median: _median,
    exp.Min: _extreme,
    exp.PercentileDisc: _quantile,
    exp.RegexpReplace: _regexp_replace,
    exp.Sub: _subtract,
    exp.Substring: _substring,
    exp.TryCast: _cast,
    exp.Window: _window,
}
