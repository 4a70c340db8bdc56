"""A ledger's calls as traffic for the engine, in batches of whole conversations."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np

from turnledger.ledger import Connection, fetch_dicts, set_variable
from turnledger.replay.arrays import Numbers, changes, latest, previous, stream_totals
from turnledger.replay.traffic import Audio, Billing, CacheLog, SideCalls, Traffic
from turnledger.replay.trimming import find_trimming
from turnledger.resources import read_sql

# Small enough that a batch's arrays stay in the processor's cache through all its scenarios.
BATCH_CALLS = 32_768
# More calls than this are read again for each pass, so that memory does not grow with the ledger.
MOST_KEPT_CALLS = 2_000_000
NAMED_SECTIONS = 7
DAY_US = 86_400_000_000

Columns = dict[str, Any]


@dataclass(frozen=True)
class Selection:
    workload: str | None = None
    since: date | None = None
    until: date | None = None
    sample: float = 1
    """The share of conversations to read, chosen by their hash."""
    reads_around: bool = True
    """Whether a conversation's calls outside those days are read too. They are never counted."""


class Recorded:
    """Holds the connection's replay views, so only the latest one made on a connection may be used."""

    def __init__(self, connection: Connection, selection: Selection, *, shares_cache: bool = False) -> None:
        self._connection = connection
        for name, value in {
            "workload": selection.workload,
            "since": selection.since or date.min,
            "until": selection.until or date.max,
            "sample": float(selection.sample),
            "reads_around": selection.reads_around,
            "is_all_days": selection.since is None and selection.until is None,
            "shares_cache": shares_cache,
            "sections": NAMED_SECTIONS,
        }.items():
            set_variable(connection, f"replay_{name}", value)
        connection.execute(read_sql("replay/selection"))
        self.groups = fetch_dicts(connection, "select * from replay_groups order by group_number")
        self.total, *sections = fetch_dicts(connection, read_sql("replay/actuals"))
        self.sections = {row["section"]: row for row in sections}
        [(self._data_ends_us,)] = connection.execute("select epoch_us(data_ends_at) from clock").fetchall()
        self._kept: list[tuple[int, Columns]] | None = None

    def workload_of(self, sections: list[int]) -> str | None:
        """None where they hold several."""
        names = {row["workload"] for row in self.groups if row["section"] in sections}
        return names.pop() if len(names) == 1 else None

    def left_out(self) -> dict[str, Any]:
        return fetch_dicts(self._connection, read_sql("replay/left_out"))[0]

    def __iter__(self) -> Iterator[tuple[int, Traffic]]:
        """Each batch with its section."""
        if self._kept is None and self.total["calls"] <= MOST_KEPT_CALLS:
            self._kept = list(self._batches())
        for section, columns in self._kept or self._batches():
            if section in self.sections:
                yield section, self._traffic(columns)

    def _batches(self) -> Iterator[tuple[int, Columns]]:
        waiting: list[Columns] = []
        for batch in self._connection.sql(read_sql("replay/calls")).to_arrow_reader(BATCH_CALLS):
            columns = {name: np.from_dlpack(batch[name]) for name in batch.schema.names}
            starts = np.flatnonzero(changes(columns["conversation_key"])[1:]) + 1
            if len(starts):
                waiting.append({name: values[: starts[-1]] for name, values in columns.items()})
                yield from _by_section(waiting)
                waiting, columns = [], {name: values[starts[-1] :] for name, values in columns.items()}
            waiting.append(columns)
        if waiting:
            yield from _by_section(waiting)

    def _traffic(self, calls: Columns) -> Traffic:
        opens_stream = changes(calls["stream_key"])
        is_turn = (calls["is_turn"] == 1) & (calls["input"] > 0)
        turns = {name: values[is_turn] for name, values in calls.items()}
        conversation = np.cumsum(changes(calls["conversation_key"])) - 1
        last = latest(is_turn | opens_stream)[~is_turn]
        others = {name: values[~is_turn] for name, values in calls.items()}
        size, read, written = _numbers(others, "input", "read", "written")
        side = SideCalls(
            billing=_billing(others),
            input=size,
            read=read,
            written=written,
            is_long=others["wrote_long"] == 1,
            is_summary=others["is_turn"] == 0,
            is_other_model=others["model_key"] != calls["model_key"][last],
            audio=_audio(others),
            follows=np.where(is_turn[last], np.cumsum(is_turn)[last] - 1, -1),
        )
        return _turn_traffic(turns, conversation[is_turn], side, self._data_ends_us)


def _by_section(parts: list[Columns]) -> Iterator[tuple[int, Columns]]:
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    starts = np.flatnonzero(changes(columns["section"]))
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        yield int(columns["section"][start]), {name: values[start:end] for name, values in columns.items()}


def _numbers(calls: Columns, *names: str) -> list[Numbers]:
    return [calls[name].astype(np.float64) for name in names]


def _billing(calls: Columns) -> Billing:
    moment, output, reasoning, media = _numbers(calls, "moment", "output", "reasoning", "media_output")
    return Billing(calls["card_number"], moment, output - reasoning - media, reasoning, calls["is_counted"] == 1)


def _audio(calls: Columns) -> Audio | None:
    if not calls["audio"].any():
        return None
    return Audio.logged(*_numbers(calls, "input", "fixed", "read", "audio", "read_audio"))


def _turn_traffic(turns: Columns, conversation: Any, side: SideCalls, data_ends_us: int) -> Traffic:
    billing, opens_stream = _billing(turns), changes(turns["stream_key"])
    size, output, fixed, new, results, estimate = _numbers(
        turns, "input", "output", "fixed", "new", "tool_results", "estimate"
    )
    read, written, quiet_us = _numbers(turns, "read", "written", "quiet_us")
    # As in the history allocation: a later call of a turn is a retry if it says so or sends no more.
    is_same_turn = ~opens_stream & ~changes(turns["turn_order"])
    is_retry = is_same_turn & (changes(turns["retry_count"]) | (size <= previous(size)))
    # A compaction takes effect at the first fall in its turn, or in the next if its turn was sent before it.
    is_marked, has_fallen = turns["has_compaction"] == 1, ~opens_stream & (size < previous(size))
    is_due = np.roll(is_marked & ~has_fallen, 1)
    follows_compaction = has_fallen & (is_marked | is_due)
    is_step = ~opens_stream & ~is_retry & ~follows_compaction
    trimming = find_trimming(opens_stream, is_step, size, fixed, np.where(is_retry, 0, new), billing.text_output)
    is_recent = billing.moment > data_ends_us - DAY_US
    return Traffic(
        billing=billing,
        conversation=conversation,
        group=turns["group_number"].astype(np.int64),
        opens_stream=opens_stream,
        opens_turn=~is_retry,
        is_live=stream_totals(is_recent, opens_stream) > 0,
        idle_seconds=(billing.moment - previous(billing.moment)) / 1e6,
        is_model_changed=changes(turns["model_key"]),
        input=size,
        output=output,
        fixed=fixed,
        new=trimming.new,
        tool_results=np.where(results < 0, np.nan, results),
        estimate=estimate,
        follows_compaction=follows_compaction,
        is_trimmed=trimming.is_trimmed,
        is_new_guessed=trimming.is_new_guessed,
        cache=CacheLog(
            read,
            written,
            is_long=turns["wrote_long"][latest(opens_stream | (written > 0))] == 1,
            # Opening prompts of a like size need not start alike, so an inferred fixed prompt is not common.
            common=fixed * turns["is_fixed_stated"],
            quiet_seconds=np.where(quiet_us < 0, np.inf, quiet_us / 1e6),
            logs_writes=turns["logs_writes"] == 1,
        ),
        audio=_audio(turns),
        side=side,
    )
