"""The first pass over conversations: from facts to priced calls."""

import secrets
from datetime import date, timedelta

from turnledger.ledger import read_info, set_variable, write_info
from turnledger.models import Model, Runner
from turnledger.refresh.analysis import Analysis
from turnledger.refresh.passes import IN_SLICE, Pass, call_keys, ids_of
from turnledger.refresh.shadows import SliceRunner, count
from turnledger.refresh.slices import dense_range, fits_one_slice, gather_members
from turnledger.refresh.stamps import Stamp
from turnledger.refresh.tables import Tables
from turnledger.resources import read_sql

EPOCH = date(1970, 1, 1)
HELD_LINKS = "select fact_id from ledger.fact_names where fact_id < 0"


class Pricing(Pass):
    """Facts never change and their ids are never reused, so the last id built and a count tell what came and went."""

    name = "pricing pass"

    def __init__(self, tables: Tables, built: list[Model], lookups: set[str]) -> None:
        super().__init__(tables, built, lookups)
        self._info = read_info(self._connection)
        self._left_days: set[date] = set()

    @property
    def reads(self) -> set[str]:
        # The cards are made in the midst of the pass, once the calls' keys are known.
        return super().reads - self._lookups

    def _basis(self) -> str:
        return self._stamps.basis(self._models, {"facts", "files", "span_links", "ledger_info", *self._lookups})

    def _overrides(self, last_file_id: object) -> str:
        """What the settings say of each file's records. No fact changes when this does."""
        sql = "select sum(hash(file_id, workload, provider, region, is_billed_per_token)) from files where file_id <= "
        return str(self._connection.execute(f"{sql}{last_file_id}").fetchall())

    def _note_finished(self) -> None:
        self._forget_unused_keys()
        [(last_fact_id, last_file_id)] = self._connection.execute(
            "select (select coalesce(max(fact_id), 0) from facts), (select coalesce(max(file_id), 0) from files)"
        ).fetchall()
        write_info(
            self._connection,
            built_facts=self._facts,
            built_links=self._stamps.content("span_links"),
            last_built_fact_id=max(last_fact_id, int(self._info.get("last_built_fact_id", 0))),
            last_built_file_id=last_file_id,
            built_overrides=self._overrides(last_file_id),
        )

    def _build_changes(self) -> bool:
        connection, info = self._connection, self._info
        is_new = f"fact_id > {info['last_built_fact_id']}"
        new_facts = count(connection, f"facts where {is_new}")
        if self._is_most(new_facts) or self._overrides(info["last_built_file_id"]) != info["built_overrides"]:
            return False
        self._refresh_cards()
        gone = []
        if self._facts - new_facts != int(info["built_facts"]):
            gone += ["select fact_id from ledger.fact_names anti join facts using (fact_id) where fact_id > 0"]
        if has_other_links := self._stamps.content("span_links") != info["built_links"]:
            gone += [f"{HELD_LINKS} except select link_id(span_links) from span_links"]
        governed = self._governed()
        if not (new_facts or gone or governed):
            return True
        connection.execute(f"create or replace temp table gone_ids as {ids_of(*gone)}")
        self._add_names(is_new, f"link_id(span_links) not in ({HELD_LINKS})" if has_other_links else "false")
        facts = gather_members(connection, ids_of("from new_ids", "from gone_ids", *governed))
        if self._is_most(facts):
            return False
        self._build_in_slices("members", facts, is_whole=False)
        if gone:
            connection.execute("delete from fact_names where fact_id in (from gone_ids)")
        return True

    def _add_names(self, is_new_fact: str, is_new_link: str) -> None:
        with self._slice_runner() as runner:
            runner.shadow("facts", f"from ledger.facts where {is_new_fact}")
            runner.shadow("span_links", f"from ledger.span_links where {is_new_link}")
            runner.build(["fact_names"])
            self._connection.execute(
                "insert into ledger.fact_names from temp.fact_names;"
                "create or replace temp table new_ids as select fact_id from temp.fact_names"
            )

    def _build_whole(self) -> None:
        self._stamps.of.pop(Analysis.name, None)
        self._connection.execute("drop table if exists unreconciled_calls")
        if not fits_one_slice(self._facts):
            self._tables.build(["fact_names"])
            self._tables.drop_steps()
            self._connection.execute("create or replace table found_names as from fact_names limit 0")
        super()._build_whole()

    def _prepare(self, runner: Runner) -> None:
        runner.build(["fact_names", "logged_keys"])
        self._refresh_cards(has_other_keys=True)
        runner.current |= self._lookups

    def _build_slice(self, *, is_first: bool, is_whole: bool) -> None:
        is_new, has_old_rows = is_whole and is_first, not is_whole
        while True:
            with self._slice_runner() as runner:
                dense = dense_range(runner)
                self._shadow_facts(runner, dense)
                runner.build(["fact_sizes"])
                if is_new or not self._finds_twins():
                    if has_old_rows:
                        self._remove_old_rows(runner)
                    self._add_keys(runner, is_new=is_new)
                    self._build_and_store(runner, dense, is_whole=is_whole, is_first=is_first)
                    self._tables.note_stale_days(f"({call_keys('temp')})")
                    self._note_unreconciled(call_keys("temp"))
                    return
            gather_members(self._connection, "from twins")
            self._connection.execute("insert into slice_ids select fact_id from members except from slice_ids")
            has_old_rows = True

    def _shadow_facts(self, runner: SliceRunner, dense: str | None) -> None:
        links = "from ledger.span_links where link_id(span_links) in (select fact_id from slice_ids where fact_id < 0)"
        self._shadow_slice(runner, "facts", dense)
        runner.shadow("fact_names", f"from ledger.fact_names where {IN_SLICE}")
        runner.shadow("span_links", links, is_copy=True)

    def _finds_twins(self) -> bool:
        """A match by size shows only once the slice's records are merged. The slice must then take the other in."""
        if not count(self._connection, "temp.fact_sizes"):
            return False
        self._connection.execute(f"create or replace temp table twins as {read_sql('slicing/outside_twins')}")
        return count(self._connection, "twins") > 0

    def _remove_old_rows(self, runner: SliceRunner) -> None:
        outgoing = f"{call_keys('ledger', IN_SLICE)} union all by name select fact_id from slice_ids where fact_id > 0"
        runner.shadow("outgoing", outgoing, is_copy=True)
        self._note_unreconciled("from outgoing where day is not null")
        self._left_days |= self._delete_outgoing()

    def _note_unreconciled(self, calls: str) -> None:
        """Unless the analysis is to be built whole anyway, as for a user who only ever asks for spend."""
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
            self._refresh_cards(has_other_keys=True)
        runner.current |= self._lookups

    def _forget_unused_keys(self) -> None:
        if self._left_days:
            # A UTC day overlaps the local days on either side of its own.
            utc_days = {(day - EPOCH).days + step for day in self._left_days for step in (-1, 0, 1)}
            set_variable(self._connection, "left_days", sorted(utc_days))
            set_variable(self._connection, "first_left_day", min(self._left_days) - timedelta(days=2))
            set_variable(self._connection, "last_left_day", max(self._left_days) + timedelta(days=2))
            if self._connection.execute(read_sql("slicing/forget_unused_keys")).fetchall() != [(0,)]:
                self._refresh_cards(has_other_keys=True)

    def _refresh_cards(self, *, has_other_keys: bool = False) -> None:
        if has_other_keys:
            self._stamps.of["logged_keys"] = Stamp(secrets.token_hex(8))
        self._tables.refresh_after("logged_keys", self._lookups)
