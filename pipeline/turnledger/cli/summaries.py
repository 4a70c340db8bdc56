"""What a command says when it is done."""

from decimal import Decimal
from itertools import groupby
from textwrap import indent
from typing import Any

from turnledger.cli.output import table
from turnledger.formatting import counted, exact, money
from turnledger.results import LoadResult, Rows, RunResult, Totals, UnloadResult

NAMES_SHOWN = 10


def _some(names: list[str]) -> str:
    more = f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else ""
    return ", ".join(names[:NAMES_SHOWN]) + more


def load(result: LoadResult) -> list[str]:
    read = (
        f"Read {counted(result.read_files, 'file')} ({result.unchanged_files:,} unchanged): "
        f"{counted(result.records, 'record')} stored, {result.rejected:,} rejected."
    )
    return [read, *_totals(result.totals)]


def unload(result: UnloadResult) -> list[str]:
    return [
        f"Took out {counted(result.records, 'record')} of {_some(result.files)}.",
        *_totals(result.totals),
        "Published pages change with the next run.",
    ]


def run(result: RunResult) -> list[str]:
    alerts = f"{counted(result.open_alerts, 'incident')} open" + ("; see: turnledger alerts" * bool(result.open_alerts))
    review = [f"Review: {result.review}"] if result.review else []
    return [*load(result.load), f"Audits passed. {alerts}.", *result.notes, *review, f"All pages: {result.index}"]


def _totals(totals: Totals | None) -> list[str]:
    if totals is None or not totals.calls:
        return ["The ledger holds no calls."]
    cost = f"cost {money(totals.cost, totals.currency)}"
    if totals.list_priced_cost:
        share = "all" if totals.list_priced_cost == totals.cost else money(totals.list_priced_cost, totals.currency)
        cost += f" ({share} at list prices)"
    if totals.unpriced_tokens:
        cost += f", without {counted(totals.unpriced_tokens, 'unpriced token')}"
    tokens = [("input", totals.input_tokens), ("output", totals.output_tokens)]
    sizes = " and ".join(f"{'unknown' if count is None else format(count, ',')} {name}" for name, count in tokens)
    return [f"Ledger: {counted(totals.calls, 'call')}, {sizes} tokens, {cost}."]


def warnings(result: LoadResult) -> list[str]:
    found = [
        f"{reject['file']}:{reject['line']}: {reject['field'] or 'the record'} {reject['reason']}"
        for reject in result.first_rejects
    ]
    if result.rejected > len(found):
        found.append(f'{result.rejected - len(found):,} more rejects; see: turnledger query "select * from rejects"')
    found += [f"{name} was not loaded: it {problem}" for name, problem in result.unreadable_files.items()]
    for names, message in (
        (result.unknown_files, "not loaded, because in no known format: {}"),
        (result.empty_files, "no complete usage record in: {}"),
        (result.empty_sources, "no file matches the source {}"),
        (result.unfinished_files, "the last line is unfinished, and waits for the next load, in: {}"),
        (result.unloaded_files, "unloaded records stay out until `turnledger load` names their file: {}"),
        (result.corrected_files, "records edited out of {} still count; to replace them, `unload` and `load` it"),
        (result.dropped_fields, "fields that are not listed were dropped: {}"),
    ):
        found += [message.format(_some(names))] if names else []
    if result.already_pruned:
        found.append(f"{counted(result.already_pruned, 'record')} of pruned calls were read again, and left out")
    if result.grown_calls:
        found.append(f"the output of {counted(result.grown_calls, 'pruned call')} has grown, and that was added")
    if result.late_records:
        found.append(f"{counted(result.late_records, 'new record')} dated in a pruned period now add to its figures")
    return found + (_pricing_warnings(result.totals) if result.totals else [])


def _pricing_warnings(totals: Totals) -> list[str]:
    from turnledger.pricing.advice import rows_to_add

    found = []
    unpriced = [gap for gap in totals.missing_rates if gap["rate_source"] == "unpriced"]
    beyond_contract = [gap for gap in totals.missing_rates if gap["rate_source"] == "list" and gap["has_contract"]]
    for gaps, message in (
        (unpriced, "some usage of {} is unpriced, and left out of every cost"),
        (beyond_contract, "rates.csv does not cover all usage of {}, so the rest took list prices"),
    ):
        if gaps:
            models = _some(list(dict.fromkeys(gap["model"] for gap in gaps)))
            days = f"{min(gap['first_day'] for gap in gaps)} to {max(gap['last_day'] for gap in gaps)}"
            rows = indent(rows_to_add(gaps[:NAMES_SHOWN]), "  ").rstrip()
            advice = f"Put these in rates.csv, in {totals.rates_currency} per million tokens"
            found.append(f"{message.format(models)} ({days}). {advice}:\n{rows}")
    if totals.estimates_without_actual:
        found.append(f"{counted(totals.estimates_without_actual, 'estimate')} with no actual yet, and so no cost")
    if totals.conflicting_calls:
        calls = counted(totals.conflicting_calls, "call")
        found.append(f"the records of {calls} disagree on the input; each counts once, so check that ids are unique")
    if totals.reused_ids:
        found.append(f"{counted(totals.reused_ids, 'request id')} seen on different calls, which are all kept")
    if totals.has_older_list_prices:
        found.append(
            "the ledger keeps list prices from another version of the list; --refresh-list-prices updates them"
        )
    return found


def _as_dicts(rows: Rows) -> list[dict[str, Any]]:
    return [dict(zip(rows.columns, row, strict=True)) for row in rows.rows]


def _whose(alert: dict[str, Any]) -> str:
    if alert["kind"] == "bill":
        return f"({alert['provider']} bill)"
    return str(alert["workload"] or (f"(team {alert['team']})" if alert["team"] else "(all)"))


def alerts_table(rows: Rows) -> str:
    if not rows.rows:
        return 'No incidents. To see what could be judged: turnledger query "select * from variance_buckets"'
    from turnledger.incidents import describe

    shown = ["alert_id", "workload", "model", "opened_on", "resolved_on"]
    alerts = [alert | {"workload": _whose(alert)} for alert in _as_dicts(rows)]
    lines = [(*(alert[name] for name in shown), describe(alert)) for alert in alerts]
    return table(Rows([*shown, "what"], lines))


def explanation(rows: Rows, currency: str) -> str:
    calls = _as_dicts(rows)
    lines = [f"Conversation {calls[0]['conversation_ref']}. Amounts are in {currency}; rates are per million."]
    for (workload, stream), group in groupby(calls, key=lambda call: (call["workload"], call["stream"])):
        lines += ["", f"{workload}, stream {stream}"]
        for call in group:
            lines += _call_lines(call)
    costs = [call["cost"] for call in calls if call["cost"] is not None]
    unpriced = sum(call["unpriced_tokens"] for call in calls)
    total = f"Total: {counted(len(calls), 'call')}, cost {_amount(sum(costs, Decimal()) if costs else None)}"
    return "\n".join([*lines, "", total + (f", without {counted(unpriced, 'unpriced token')}" if unpriced else "")])


def _amount(amount: Decimal | None) -> str:
    return "unknown" if amount is None else exact(amount)


def _call_lines(call: dict[str, Any]) -> list[str]:
    name = f"compaction before turn {call['turn_number']}" if call["call_kind"] == "compaction" else (
        f"turn {call['turn_number']}"
    )  # fmt: skip
    retry = f", retry {call['retry_count']}" if call["retry_count"] else ""
    lines = [f"  {name}{retry}  {call['event_time']:%Y-%m-%d %H:%M:%S}  {call['model']}"]
    if call["arithmetic"]:
        lines.append(f"    cost {_amount(call['cost'])} = {call['arithmetic']} ({call['rate_source']})")
    elif call["rate_source"] is None:
        lines.append("    no usage was logged")
    if call["input_tokens_estimated"] is not None:
        lines.append(f"    estimated input {call['input_tokens_estimated']:,}")
    if call["fixed_tokens"] is not None:
        parts = [
            f"{call[f'{part}_tokens']:,} {part} ({_amount(call[f'{part}_cost'])})"
            for part in ("fixed", "history", "unattributed", "new")
            if part != "unattributed" or call["unattributed_tokens"]
        ]
        lines.append(f"    input {call['input_tokens']:,} = {' + '.join(parts)}, {call['basis']}")
    if call["cache_miss_cause"]:
        lines.append(f"    cache miss ({call['cache_miss_cause']}) added {_amount(call['cache_miss_cost'])}, inferred")
    if call["compaction"]:
        lines.append(f"    compaction {call['compaction']}")
    return lines
