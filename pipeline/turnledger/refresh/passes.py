"""A pass over conversations: a stage's conversation tables, built together because they share their scratch tables."""

import secrets
from abc import ABC, abstractmethod
from datetime import date
from typing import ClassVar

from turnledger.models import Model, Runner, audits, models
from turnledger.refresh.days import among
from turnledger.refresh.shadows import SliceRunner, count
from turnledger.refresh.slices import TooTangledError, cut_slices, fits_one_slice
from turnledger.refresh.stamps import Stamp
from turnledger.refresh.tables import Tables

# Past this share of the facts, starting afresh is quicker than replacing rows.
WHOLE_SHARE = 0.5
# The columns by which a conversation's rows are found, the cheapest first.
KEYS = ("fact_id", "stream_id", "call_id", "conversation_ref")
CALL_TABLES = ("stored_calls", "compaction_markers")
IN_SLICE = "fact_id in (select fact_id from slice_ids where fact_id > 0)"


def call_keys(catalog: str, condition: str = "true") -> str:
    return " union all ".join(
        f"select {', '.join(KEYS)}, day from {catalog}.{table} where {condition}" for table in CALL_TABLES
    )


def ids_of(*queries: str) -> str:
    return " union all ".join(f"({query})" for query in ["select 0::bigint as fact_id where false", *queries])


class Pass(ABC):
    name: ClassVar[str]

    def __init__(self, tables: Tables, built: list[Model], lookups: set[str]) -> None:
        """`lookups` are those whose changed rows this pass traces to conversations."""
        self._tables = tables
        self._connection = tables.connection
        self._stamps = tables.stamps
        self._models = built
        self._names = {model.name for model in built if model.refresh == "conversation"}
        self._lookups = lookups
        self._facts = count(self._connection, "facts")

    @property
    def reads(self) -> set[str]:
        """The tables that must be current first."""
        return {name for model in self._models for name in model.tables} - {model.name for model in self._models}

    def run(self) -> None:
        self._tables.drop_steps()
        basis, previous = self._basis(), self._stamps.of.get(self.name)
        try:
            is_done = previous is not None and previous.basis == basis and self._build_changes()
        except TooTangledError:
            is_done = False
        if not is_done:
            self._build_whole()
            token = secrets.token_hex(8)
            self._stamp(Stamp(token, basis, token))
        self._tables.current.update(model.name for model in self._models)
        self._note_finished()

    @abstractmethod
    def _basis(self) -> str: ...

    @abstractmethod
    def _build_changes(self) -> bool:
        """False if a whole build is called for."""

    @abstractmethod
    def _build_slice(self, *, is_first: bool, is_whole: bool) -> None:
        """Builds and stores the conversations of the facts in the table `slice_ids`."""

    @abstractmethod
    def _note_finished(self) -> None: ...

    def _build_whole(self) -> None:
        if fits_one_slice(self._facts):
            self._build_at_once()
            return
        try:
            self._build_in_slices("ledger.fact_names", self._facts, is_whole=True)
        except TooTangledError:
            self._build_at_once()

    def _build_at_once(self) -> None:
        """Straight into the ledger, with nothing shadowed."""
        runner = Runner(self._connection, self._tables.progress, self._at_hand(), self._stamps.views)
        self._prepare(runner)
        self._build_and_audit(runner)
        self._tables.drop_steps(runner=runner)

    def _prepare(self, runner: Runner) -> None:
        """What must happen in the midst of a build made at once."""
        return

    def _build_in_slices(self, members: str, facts: int, *, is_whole: bool) -> None:
        self._tables.make_room(facts)
        for number in cut_slices(self._connection, members, facts):
            self._build_slice(is_first=number == 0, is_whole=is_whole)
        if not is_whole:
            previous = self._stamps.of[self.name]
            self._stamp(Stamp(secrets.token_hex(8), previous.basis, previous.generation))

    def _is_most(self, facts: int) -> bool:
        return facts > WHOLE_SHARE * self._facts

    def _stamp(self, stamp: Stamp) -> None:
        self._stamps.of |= dict.fromkeys([self.name, *self._names], stamp)
        self._tables.note_built(self._names)

    def _at_hand(self) -> set[str]:
        stored = {name for name in self._tables.current if models()[name].is_stored}
        return stored - {model.name for model in self._models}

    def _slice_runner(self) -> SliceRunner:
        """No table of conversations is at hand in it until it has been shadowed or built."""
        at_hand = {name for name in self._at_hand() if models()[name].refresh != "conversation"}
        return SliceRunner(self._connection, self._tables.progress, at_hand, self._stamps.views)

    def _build_and_audit(self, runner: Runner) -> None:
        """An audit that reads a daily table must wait until that has caught up."""
        runner.build(self._names)
        at_hand = {name for name in runner.current if models()[name].refresh != "day"}
        waiting = {audit.name for audit in audits().values() if not audit.tables <= at_hand}
        read = {name for audit in audits().values() if audit.name not in waiting for name in audit.reads}
        runner.build(name for name in read if models()[name].store == "view")
        self._tables.audited |= runner.audit(skip=waiting)

    def _governed(self) -> list[str]:
        """Queries for the calls that the changed rows of the lookups speak of."""
        calls = "select *, date_trunc('month', day)::date as month from priced_calls"
        return [
            f"select fact_id from ({calls}) semi join changed_{name} using ({', '.join(models()[name].governs)})"
            for name in sorted(self._lookups & self._tables.changed_lookups)
        ]

    def _delete_outgoing(self) -> set[date]:
        """Removes from each table the rows of the facts and calls in the table `outgoing`. Returns their days."""
        days = self._tables.note_stale_days("outgoing")
        for name in sorted(self._names):
            relation = self._connection.table(f"ledger.{name}")
            types = dict(zip(relation.columns, relation.types, strict=True))
            key = next(key for key in KEYS if key in types)
            is_outgoing = f"{key} in (select {key}::{types[key]} from outgoing)"
            is_near = among(days) if "day" in types else "true"
            self._connection.execute(f"delete from ledger.{name} where {is_outgoing} and {is_near}")
        return days

    @staticmethod
    def _shadow_slice(runner: SliceRunner, name: str, dense: str | None) -> None:
        runner.shadow(name, f"from ledger.{name} {dense or f'where {IN_SLICE}'}", is_copy=dense is None)

    def _build_and_store(self, runner: SliceRunner, dense: str | None, *, is_whole: bool, is_first: bool) -> None:
        is_new, in_place = is_whole and is_first, set()
        if dense and is_whole and not is_first:
            unbuilt = self._names - runner.current
            in_place = {name for name in unbuilt if "fact_id" in self._connection.table(f"ledger.{name}").columns}
            runner.store_in_place(in_place, dense)
        self._build_and_audit(runner)
        for name in sorted(self._names - in_place):
            target = f"create or replace table ledger.{name} as" if is_new else f"insert into ledger.{name}"
            self._connection.execute(f"{target} from temp.{name}")
