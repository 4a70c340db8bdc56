"""The two passes over conversations: from facts to priced calls, and from priced calls to their analysis."""

import secrets
from abc import ABC, abstractmethod
from datetime import date, timedelta
from typing import TYPE_CHECKING, ClassVar

from turnledger.ledger import read_info, set_variable, write_info
from turnledger.models import Model, Runner, models
from turnledger.refresh import slices
from turnledger.refresh.days import among
from turnledger.refresh.shadows import SliceRunner, count, drop_temporary
from turnledger.refresh.slices import TooTangledError, cut_slices, gather_members
from turnledger.refresh.stamps import Stamp
from turnledger.resources import read_sql

if TYPE_CHECKING:
    from turnledger.refresh.refresher import Refresher

# Past this share of the facts, starting afresh is quicker than replacing rows.
WHOLE_SHARE = 0.5
# The columns by which a conversation's rows are found, the cheapest first.
KEYS = ("fact_id", "stream_id", "call_id", "conversation_ref")
IN_SLICE = "fact_id in (select fact_id from slice_ids)"
EPOCH = date(1970, 1, 1)


def _call_keys(schema: str, condition: str = "true") -> str:
    return " union all ".join(
        f"select {', '.join(KEYS)}, day from {schema}.{table} where {condition}"
        for table in ("stored_calls", "compaction_markers")
    )


class Pass(ABC):
    """Builds a stage's conversation tables together, slice by slice, since they share their scratch tables."""

    name: ClassVar[str]

    def __init__(self, refresher: "Refresher", tables: list[Model]) -> None:
        self._refresher = refresher
        self._connection = refresher.connection
        self._stamps = refresher.stamps
        self.tables = tables
        self._names = {model.name for model in tables}
        self._reads = {name for model in tables for name in model.tables} - self._names
        self._facts = count(self._connection, "facts")

    @abstractmethod
    def run(self) -> None: ...

    @abstractmethod
    def _build_directly(self, runner: Runner) -> None: ...

    @abstractmethod
    def _build_slice(self, ids: str, *, is_first: bool, is_whole: bool) -> None: ...

    def _build_whole(self, basis: str) -> None:
        if self._facts > 1.5 * slices.SLICE_FACTS:
            try:
                self._prepare_slices()
                for number, ids in enumerate(cut_slices(self._connection, "ledger.fact_names", self._facts)):
                    self._build_slice(ids, is_first=number == 0, is_whole=True)
            except TooTangledError:
                self._build_in_one()
        else:
            self._build_in_one()
        token = secrets.token_hex(8)
        self._stamp(Stamp(token, basis, token))

    def _at_hand(self) -> set[str]:
        return self._refresher.current - self._names

    def _prepare_slices(self) -> None:
        """Whatever a whole build needs before it can be cut."""
        return

    def _build_in_one(self) -> None:
        runner = Runner(self._connection, self._refresher.progress, self._at_hand())
        self._build_directly(runner)
        self._finish(runner)
        self._refresher.drop_steps(runner)

    def _build_members(self, members: str, facts: int) -> None:
        for number, ids in enumerate(cut_slices(self._connection, members, facts)):
            self._build_slice(ids, is_first=number == 0, is_whole=False)
        previous = self._stamps.of[self.name]
        self._stamp(Stamp(secrets.token_hex(8), previous.basis, previous.generation))

    def _stamp(self, stamp: Stamp) -> None:
        self._stamps.of |= dict.fromkeys([self.name, *self._names], stamp)
        self._refresher.note_built(self._names)

    def _finish(self, runner: Runner) -> None:
        runner.build(self._names)
        self._refresher.audit_conversations(runner)

    def _governed(self, lookups: set[str]) -> list[str]:
        """Queries for the calls that the changed rows of these lookups speak of."""
        calls = "select *, date_trunc('month', day)::date as month from priced_calls"
        return [
            f"select fact_id from ({calls}) semi join changed_{name} using ({', '.join(models()[name].governs)})"
            for name in sorted(lookups & self._refresher.changed_lookups)
        ]

    def _delete_outgoing(self) -> None:
        """Removes from each table the rows of the slice's facts, or of the calls in the table `outgoing`."""
        days = self._note_days("outgoing")
        for name in sorted(self._names - {"logged_keys"}):
            relation = self._connection.table(f"ledger.{name}")
            types = dict(zip(relation.columns, relation.types, strict=True))
            key = next(key for key in KEYS if key in types)
            condition = f"{key} in (select {key}::{types[key]} from outgoing)"
            if "day" in types:
                condition += f" and {among(days)}"
            if days or (key == "fact_id" and "day" not in types):
                self._connection.execute(f"delete from ledger.{name} where {condition}")

    def _note_days(self, calls: str) -> set[date]:
        found = self._connection.execute(f"select distinct day from {calls} where day is not null").fetchall()
        days = {day for (day,) in found}
        self._refresher.stale_days |= days
        return days

    def _store(self, *, is_new: bool) -> None:
        for name in sorted(self._names - {"logged_keys"}):
            target = f"create or replace table ledger.{name} as" if is_new else f"insert into ledger.{name}"
            self._connection.execute(f"{target} from temp.{name}")


class Pricing(Pass):
    name = "pricing pass"

    def run(self) -> None:
        refresher, connection = self._refresher, self._connection
        self._lookups = refresher.rate_lookups
        self._reads -= {"fact_names", *self._lookups}
        refresher.ensure(self._reads)
        info = read_info(connection)
        basis = self._stamps.basis(
            self.tables, {"facts", "files", "span_links", "ledger_info", "fact_names", *self._lookups}
        )
        previous = self._stamps.of.get(self.name)
        is_same = (
            previous and previous.basis == basis and self._overrides(info["last_built_file_id"]) == info["overrides"]
        )
        if not (is_same and self._build_changes(info)):
            self._stamps.of.pop(Analysis.name, None)
            connection.execute("drop table if exists unreconciled_calls")
            self._build_whole(basis)
        [(last_fact_id, last_file_id)] = connection.execute(
            "select (select coalesce(max(fact_id), 0) from facts), (select coalesce(max(file_id), 0) from files)"
        ).fetchall()
        write_info(
            connection,
            built_facts=self._facts,
            built_links=self._stamps.content("span_links"),
            last_built_fact_id=max(last_fact_id, int(info.get("last_built_fact_id", 0))),
            last_built_file_id=last_file_id,
            overrides=self._overrides(last_file_id),
        )

    def _overrides(self, last_file_id: object) -> str:
        """What the settings say of each file's records. No fact changes when this does."""
        sql = "select sum(hash(file_id, workload, provider, region, is_billed_per_token)) from files where file_id <= "
        return str(self._connection.execute(f"{sql}{last_file_id}").fetchall())

    def _build_changes(self, info: dict[str, str]) -> bool:
        """False if a whole build is called for."""
        connection = self._connection
        is_new = f"fact_id > {info['last_built_fact_id']}"
        new_facts = count(connection, f"facts where {is_new}")
        if new_facts > WHOLE_SHARE * self._facts:
            return False
        self._refresher.refresh_rates()
        seeds = self._governed(self._lookups)
        gone = []
        if self._facts - new_facts != int(info["built_facts"]):
            gone += ["select fact_id from ledger.fact_names anti join facts using (fact_id) where fact_id > 0"]
        if has_new_links := self._stamps.content("span_links") != info["built_links"]:
            gone += [
                "select fact_id from ledger.fact_names where fact_id < 0 except select link_id(span_links) from span_links"
            ]
        if not (new_facts or seeds or gone):
            return True
        connection.execute(f"create or replace temp table gone_ids as {_union(gone)}")
        self._add_names(is_new, has_new_links=has_new_links)
        try:
            gather_members(connection, _union(["from new_ids", "from gone_ids", *seeds]))
            facts = count(connection, "(select distinct fact_id from members where fact_id > 0)")
            if facts > WHOLE_SHARE * self._facts:
                return False
            connection.execute("create or replace temp table changed_members as from members")
            self._left_days: set[date] = set()
            self._build_members("changed_members", facts)
        except TooTangledError:
            return False
        if gone:
            connection.execute("delete from fact_names where fact_id in (from gone_ids)")
        self._forget_unused_keys()
        return True

    def _add_names(self, is_new: str, *, has_new_links: bool) -> None:
        with SliceRunner(self._connection, self._refresher.progress, ()) as runner:
            runner.shadow("facts", f"from ledger.facts where {is_new}")
            is_new_link = "link_id(span_links) not in (select fact_id from ledger.fact_names where fact_id < 0)"
            runner.shadow("span_links", f"from ledger.span_links where {is_new_link if has_new_links else 'false'}")
            runner.build(["fact_names"])
            self._connection.execute(
                "insert into ledger.fact_names from temp.fact_names;"
                "create or replace temp table new_ids as select fact_id from temp.fact_names"
            )

    def _prepare_slices(self) -> None:
        runner = Runner(self._connection, self._refresher.progress)
        runner.build(["fact_names"])
        self._refresher.drop_steps(runner)
        self._connection.execute("create or replace table found_names as from fact_names limit 0")
        self._left_days = set()

    def _build_directly(self, runner: Runner) -> None:
        runner.build(["fact_names", "logged_keys"])
        self._refresh_cards(runner)

    def _refresh_cards(self, runner: Runner | None = None) -> None:
        self._stamps.of["logged_keys"] = Stamp(secrets.token_hex(8))
        self._refresher.refresh_rates()
        if runner:
            runner.current |= self._lookups

    def _build_slice(self, ids: str, *, is_first: bool, is_whole: bool) -> None:
        connection = self._connection
        is_new = is_whole and is_first
        connection.execute(f"create or replace temp table slice_ids as {ids}")
        has_old_rows = not is_whole
        while True:
            with SliceRunner(connection, self._refresher.progress, self._at_hand()) as runner:
                self._shadow_facts(runner)
                runner.build(["fact_sizes"])
                if is_new or not self._finds_twins():
                    if has_old_rows:
                        self._remove_old_rows()
                    self._add_keys(runner, is_new=is_new)
                    self._finish(runner)
                    self._store(is_new=is_new)
                    if not is_whole:
                        self._note_days(f"({_call_keys('temp')})")
                        self._note_unreconciled(_call_keys("temp"))
                    break
            gather_members(connection, "from twins")
            connection.execute("insert into slice_ids select fact_id from members except from slice_ids")
            has_old_rows = True
        drop_temporary(connection, ["slice_ids"])

    def _shadow_facts(self, runner: SliceRunner) -> None:
        # Apart from the links' ids, which are below zero, the slice's ids bound the part of `facts` that is read.
        is_member = "fact_id in (select fact_id from slice_ids where fact_id > 0)"
        runner.shadow("facts", f"from ledger.facts where {is_member}", is_copy=True)
        runner.shadow("fact_names", f"from ledger.fact_names where {is_member}")
        links = "from ledger.span_links where link_id(span_links) in (select fact_id from slice_ids where fact_id < 0)"
        runner.shadow("span_links", links, is_copy=True)

    def _finds_twins(self) -> bool:
        if not count(self._connection, "temp.fact_sizes"):
            return False
        self._connection.execute(f"create or replace temp table twins as {read_sql('slicing/outside_twins')}")
        return count(self._connection, "twins") > 0

    def _remove_old_rows(self) -> None:
        self._connection.execute(
            f"create or replace temp table outgoing as {_call_keys('ledger', IN_SLICE + ' and fact_id > 0')} "
            "union all by name select fact_id from slice_ids where fact_id > 0"
        )
        self._left_days |= self._note_days("outgoing")
        self._note_unreconciled("from outgoing where day is not null")
        self._delete_outgoing()

    def _note_unreconciled(self, calls: str) -> None:
        if Analysis.name in self._stamps.of:
            self._connection.execute(f"insert into unreconciled_calls {calls}")

    def _add_keys(self, runner: SliceRunner, *, is_new: bool) -> None:
        """The cards are made for the whole ledger's keys, so the slice's must be among them before it is priced."""
        runner.build(["logged_keys"])
        if is_new:
            self._connection.execute("create or replace table ledger.logged_keys as from temp.logged_keys limit 0")
        [(added,)] = self._connection.execute(
            "insert into ledger.logged_keys from temp.logged_keys except from ledger.logged_keys"
        ).fetchall()
        runner.discard({"logged_keys"})
        if added or is_new:
            self._refresh_cards()
        runner.current |= self._lookups

    def _forget_unused_keys(self) -> None:
        if self._left_days:
            # A UTC day overlaps the local days on either side of its own.
            utc_days = {(day - EPOCH).days + step for day in self._left_days for step in (-1, 0, 1)}
            set_variable(self._connection, "left_days", sorted(utc_days))
            set_variable(self._connection, "first_left_day", min(self._left_days) - timedelta(days=2))
            set_variable(self._connection, "last_left_day", max(self._left_days) + timedelta(days=2))
            if self._connection.execute(read_sql("slicing/forget_unused_keys")).fetchall() != [(0,)]:
                self._refresh_cards()

    def _stamp(self, stamp: Stamp) -> None:
        keys = self._stamps.of["logged_keys"]
        super()._stamp(stamp)
        self._stamps.of["logged_keys"] = keys


class Analysis(Pass):
    name = "analysis pass"

    def run(self) -> None:
        refresher = self._refresher
        refresher.ensure(self._reads)
        self._sliced = {name for name in self._reads if models()[name].refresh == "conversation"}
        self._sliced |= {"stored_calls", "compaction_markers"}
        lookups = refresher.history_lookups
        basis = self._stamps.basis(self.tables, self._sliced | lookups | refresher.rate_lookups)
        previous = self._stamps.of.get(self.name)
        if not (previous and previous.basis == basis and self._build_changes(lookups)):
            self._build_whole(basis)
        self._connection.execute(f"create or replace table unreconciled_calls as {_call_keys('ledger', 'false')}")

    def _build_changes(self, lookups: set[str]) -> bool:
        connection = self._connection
        seeds = "select distinct fact_id from unreconciled_calls"
        facts = count(connection, f"({seeds})")
        governed = self._governed(lookups)
        if governed:
            connection.execute(f"create or replace temp table governed as {_union(governed)} except {seeds}")
            governed = ["from governed"] if count(connection, "governed") else []
        members = "unreconciled_calls"  # Whole conversations already.
        if facts > WHOLE_SHARE * self._facts:
            return False
        if governed or facts > 1.5 * slices.SLICE_FACTS:
            try:
                gather_members(connection, _union([seeds, *governed]))
            except TooTangledError:
                return False
            members, facts = "members", count(connection, "(select distinct fact_id from members where fact_id > 0)")
        if facts > WHOLE_SHARE * self._facts:
            return False
        if count(connection, "unreconciled_calls") or governed:
            self._build_members(members, facts)
        return True

    def _build_directly(self, runner: Runner) -> None:
        runner.current |= self._reads

    def _build_slice(self, ids: str, *, is_first: bool, is_whole: bool) -> None:
        connection = self._connection
        connection.execute(f"create or replace temp table slice_ids as from ({ids}) where fact_id > 0")
        others = {name for name in self._refresher.current if models()[name].refresh == "conversation"}
        with SliceRunner(connection, self._refresher.progress, self._at_hand() - others) as runner:
            for name in sorted(self._sliced):
                runner.shadow(name, f"from ledger.{name} where {IN_SLICE}", is_copy=True)
            if not is_whole:
                replaced = " union all from unreconciled_calls" if is_first else ""
                connection.execute(f"create or replace temp table outgoing as {_call_keys('temp')}{replaced}")
                self._delete_outgoing()
            self._finish(runner)
            self._store(is_new=is_whole and is_first)
        drop_temporary(connection, ["slice_ids"])


def _union(queries: list[str]) -> str:
    return " union all ".join(f"({query})" for query in ["select 0::bigint as fact_id where false", *queries])
