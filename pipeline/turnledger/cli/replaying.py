"""The commands that ask what another policy would cost: replay and plan."""

import textwrap
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from turnledger.cli import output
from turnledger.cli.app import command, current_project, format_option, show_rows
from turnledger.formatting import money

if TYPE_CHECKING:
    from turnledger.replay.report import Report

Command = Callable[..., None]
Row = dict[str, Any]

LEVERS = (
    ("--compact-at", "TOKENS", "Summarise the history before sending a request of this size or more."),
    ("--summary-tokens", "TOKENS", "The summary's size."),
    ("--reread-tokens", "TOKENS", "What comes back beside the summary: kept messages, files read again."),
    ("--summariser", "cached|uncached", "Whether the summarising call shares the conversation's cache."),
    ("--keep-last", "N", "Send only the last N exchanges before this one."),
    ("--clear-tool-results", "N", "Keep only the tool results of the last N turns, this one included."),
    ("--fresh-after", "TIME", "Start a fresh conversation after an idle gap longer than this, such as 2h."),
    ("--cache", "on|off", "Cache each whole prompt, or nothing."),
    ("--cache-lifetime", "TIME", "Cache for this long, such as 5m or 1h. Past the short lifetime, writes cost more."),
    ("--fixed-tokens", "TOKENS", "Cut the fixed prompt to this size."),
    ("--model", "NAME", "Send every call to this model, at its rates in rates.csv or the price list."),
)
PAPER = (
    ("--system", "TOKENS", "The system prompt."),
    ("--tools", "TOKENS", "The tool definitions."),
    ("--rag", "TOKENS", "Retrieved text, fetched once and sent with every call."),
    ("--user", "TOKENS", "Each message."),
    ("--reply", "TOKENS", "Each call's output."),
    ("--turns", "N", "Turns in a conversation."),
    ("--conversations-per-day", "N", "The volume."),
    ("--calls-per-turn", "N", "Calls in each turn, as in a tool loop. Default: 1."),
    ("--tool-result", "TOKENS", "What each further call of a turn adds."),
    ("--gap", "TIME", "From one turn to the next. Default: 30s."),
    ("--input-rate", "PRICE", "Per million tokens, instead of --model."),
    ("--output-rate", "PRICE", "Per million tokens, instead of --model."),
    ("--cache-read-rate", "PRICE", "Turns caching on. Default: a tenth of the input rate."),
    ("--cache-write-rate", "PRICE", "Turns caching on. Default: 1.25 times the input rate, or twice for an hour."),
    ("--window", "TOKENS", "The context window. Default: the model's."),
    ("--workload", "NAME", "Take what is not given from this workload in the ledger."),
    ("--on", "DATE", "The day whose rates apply. Default: today."),
)


def _options(table: Sequence[tuple[str, str, str]]) -> Callable[[Command], Command]:
    def add(function: Command) -> Command:
        for name, metavar, text in reversed(table):
            function = click.option(name, metavar=metavar, help=text)(function)
        return function

    return add


def _page_options(function: Command) -> Command:
    function = click.option("--no-page", is_flag=True, help="Write no page.")(function)
    return click.option("--out", metavar="FILE", help="Where to write the page. Default: in out/.")(function)


@command
@_options(LEVERS)
@click.option("--tool-result-share", type=float, metavar="SHARE", help="Of new content, where the log does not say.")
@click.option("--sweep", is_flag=True, help="Try ten thresholds under low, middle and high re-reading.")
@click.option("--thresholds", metavar="LIST", help="Sweep these instead, such as 40k,80k,120k.")
@click.option("--observe", is_flag=True, help="What the policies in turnledger.toml would have done.")
@click.option("--policy", metavar="VERSION", help="Observe the policies of this version.")
@click.option("--workload", metavar="NAME", help="Only this workload.")
@click.option("--since", metavar="DATE", help="The first day to include.")
@click.option("--until", metavar="DATE", help="The last day to include.")
@_page_options
@format_option
def replay(out: str | None, no_page: bool, style: str, **options: Any) -> None:
    """Run the ledger's conversations again under another policy.

    The first row is the scenario asked for. Levers can be combined.

    \b
    turnledger replay --workload coding_agent --sweep
    turnledger replay --compact-at 100k --cache-lifetime 1h
    turnledger replay --policy history-v4 --since 2026-09-01
    """
    report = current_project().replay(page=not no_page and (out or True), output="report", **options)
    _show(report, style, _replay_tables)


@command
@_options(PAPER)
@click.option("--rag-every-turn", is_flag=True, help="Retrieve on every turn, and keep it in the history.")
@_options(LEVERS)
@_page_options
@format_option
def plan(out: str | None, no_page: bool, style: str, **options: Any) -> None:
    """Cost a conversation that exists only on paper. Needs no ledger.

    The first row is the plan asked for; the others change one lever or the prices.

    \b
    turnledger plan --system 900 --tools 1200 --rag 3000 --user 150 --reply 400 --turns 8 \\
        --conversations-per-day 10000 --input-rate 3 --output-rate 15
    turnledger plan --workload support_assistant --turns 20
    """
    report = current_project().plan(page=not no_page and (out or True), output="report", **options)
    _show(report, style, _plan_tables)


def _percent(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio:+.1%}"


def _cost_and_change(row: Row, currency: str) -> str:
    change = None if row["saving_share"] is None else 0 - row["saving_share"]
    return f"{money(row['scenario_cost'], currency)} {_percent(change):>7}"


def _replay_tables(report: "Report") -> list[list[Row]]:
    currency, swept = report.currency, [row for row in report.rows if row["is_swept"]]
    scenarios = [
        {name: row[name] for name in ("scenario", "rereading")}
        | {name: money(row[name], currency) for name in ("actual_cost", "baseline_cost")}
        | {"scenario_cost": _cost_and_change(row, currency)}
        | {name: row[name] for name in ("compactions", "conversations_touched")}
        for row in report.rows
        if not row["is_swept"]
    ]
    sweep = [
        {"compact_at": middle["compact_at"]}
        | {f"cost_{row['rereading']}_rereading": _cost_and_change(row, currency) for row in (low, middle, high)}
        | {"compactions": middle["compactions"]}
        | {"share_compacted": f"{middle['conversations_compacted'] / middle['conversations']:.1%}"}
        | {"": "recommended" * middle["is_recommended"]}
        for low, middle, high in zip(swept[::3], swept[1::3], swept[2::3], strict=True)
    ]
    return [scenarios, sweep]


def _plan_tables(report: "Report") -> list[list[Row]]:
    from turnledger.replay.plan_wording import places

    currency, plan = report.currency, report.rows[0]
    periods = ("cost_per_thousand",) if plan["conversations_per_day"] is None else ("cost_per_day", "cost_per_month")
    rows = [
        {name: row[name] for name in ("kind", "scenario", "input_tokens", "output_tokens", "peak_tokens")}
        | {"cost_per_conversation": money(row["cost_per_conversation"], currency, places(plan))}
        | {name: money(row[name], currency) for name in periods}
        | {"change": _percent(row["change"]), "": "past the window" * bool(row["calls_past_window"])}
        for row in report.rows
    ]
    return [rows]


def _table(rows: list[Row]) -> str:
    """Amounts are text by now, so they are set to the right here."""
    from turnledger.results import Rows

    amounts = [name for name in rows[0] if "cost" in name or name in ("change", "share_compacted")]
    widths = {name: max(len(name), *(len(row[name]) for row in rows)) for name in amounts}
    cells = [tuple(cell.rjust(widths[name]) if name in widths else cell for name, cell in row.items()) for row in rows]
    return output.table(Rows(list(rows[0]), cells))


def _show(report: "Report", style: str, tables: Callable[["Report"], list[list[Row]]]) -> None:
    """With JSON or CSV, all but the rows goes to standard error."""

    def paragraph(sentences: Sequence[str]) -> str:
        printable = ("".join(c if c.isprintable() else " " for c in sentence) for sentence in sentences)
        return "\n".join(textwrap.fill(text, 116, subsequent_indent="  ", break_on_hyphens=False) for text in printable)

    show_rows(report.table(), style, lambda _: "\n\n".join(_table(rows) for rows in tables(report) if rows))
    for text, is_error in (
        (paragraph(report.findings), False),
        (paragraph([f"warning: {warning}" for warning in report.warnings]), True),
        (paragraph(report.assumptions), False),
        (report.policy and f"# Paste into turnledger.toml, below the other policies:\n{report.policy.strip()}", False),
        (report.page and f"Page: {report.page}", False),
    ):
        if text:
            click.echo(f"\n{text}", err=is_error or style != "table")
