"""Brings the models of one stage up to date, each in the way that its header allows."""

import json
from collections.abc import Collection, Iterable
from datetime import date, timedelta

from turnledger.ledger import Connection, Progress, read_info, write_info
from turnledger.models import Model, Runner, audits, models
from turnledger.pricing.price_list import look_up_models
from turnledger.refresh.conversations import Analysis, Pass, Pricing
from turnledger.refresh.days import Days
from turnledger.refresh.shadows import count, drop_temporary
from turnledger.refresh.stamps import Stamp, Stamps
from turnledger.settings import Settings

# Scratch tables of model names, which the price list is asked about before anything is made from them.
NAME_LISTS = ("price_keys", "bill_names")
BY_CONVERSATION = ("conversation", "distinct")


class WholeRunner(Runner):
    """Gives idle models their columns without running them: a project with no bills does not pay for them."""

    def __init__(self, connection: Connection, progress: Progress, idle: Collection[str]) -> None:
        super().__init__(connection, progress)
        self._idle = idle

    def create(self, model: Model) -> None:
        is_idle = model.name in self._idle
        super().create(
            Model(model.name, model.folder, f"{_header(model)}\n\nfrom (\n{model.sql}\n) limit 0") if is_idle else model
        )


def _header(model: Model) -> str:
    return model.sql.partition("\n\n")[0]


class Refresher:
    """`earlier` are the stored models of the stage before, which are current; it is empty for the first stage."""

    def __init__(
        self,
        connection: Connection,
        settings: Settings,
        progress: Progress,
        *,
        names: Collection[str],
        earlier: Collection[str],
        idle: Collection[str],
    ) -> None:
        self.connection = connection
        self.progress = progress
        self.stamps = Stamps(connection)
        self.changed_lookups: set[str] = set()
        self._settings = settings
        self._names = names
        self._idle = idle
        self._is_first_stage = not earlier
        self._runner = WholeRunner(connection, progress, idle)
        self.current = self._runner.current
        self.current.update(earlier)
        self._audited: set[str] = set()
        self._days: Days | None = None
        self._unreconciled_days = set(
            map(date.fromisoformat, json.loads(read_info(connection).get("stale_days", "[]")))
        )
        self.stale_days = set() if self._is_first_stage else self._unreconciled_days

        by_conversation = [model for model in models().values() if model.refresh in BY_CONVERSATION]
        lookups = {name for model in by_conversation for name in model.tables if models()[name].governs}
        self.rate_lookups = lookups.intersection(earlier or names)
        self.history_lookups = lookups - self.rate_lookups
        own = [model for model in by_conversation if model.name in names]
        self._pass: Pass | None = (Pricing if self._is_first_stage else Analysis)(self, own)

    def refresh(self) -> None:
        if self._is_first_stage:
            self._run_pass()
        self.ensure(self._names)
        self.stale_days = self.stale_days | self._unreconciled_days if self._is_first_stage else set()
        write_info(self.connection, stale_days=json.dumps(sorted(map(str, self.stale_days))))
        self.stamps.save()

    def audit(self) -> None:
        self._runner.audit(skip=self._audited | {f"{name}_grain" for name in self._idle})
        self.drop_steps(self._runner)

    def ensure(self, names: Iterable[str]) -> None:
        for name in sorted(names):
            if name not in self.current:
                self._refresh(models()[name])
                self.current.add(name)

    def _refresh(self, model: Model) -> None:
        if model.refresh in (*BY_CONVERSATION, "appended"):
            self._run_pass()
            return
        self.ensure(name for name in model.tables | model.steps if models()[name].is_stored)
        if model.store == "view":
            revision = self.stamps.shape
        elif model.name in self._idle:
            revision = "idle"
        else:
            if model.refresh != "whole" and model.tables & self.history_lookups:
                self._run_pass()  # It finds the days that those lookups' changes reach.
            revision = self.stamps.revision(model)
        previous = self.stamps.of.get(model.name)
        if previous and previous.revision == revision:
            return
        basis = ""
        if model.refresh == "whole":
            self._rebuild(model, has_old_rows=previous is not None)
            revision = revision if model.store == "view" or model.name in self._idle else self.stamps.revision(model)
        else:
            basis = self._refresh_summary(model, previous)
        self.stamps.of[model.name] = Stamp(revision, basis, basis)
        self.note_built([model.name])

    def _run_pass(self) -> None:
        if self._pass:
            running, self._pass = self._pass, None
            running.run()
            self.current.update(model.name for model in running.tables)
            self._days = None

    def _rebuild(self, model: Model, *, has_old_rows: bool) -> None:
        for name in NAME_LISTS:
            if name in model.steps - self.current and name not in self._idle:
                self._look_up(name)
        if not (model.governs and has_old_rows):
            self._runner.build([model.name])
            return
        name, columns = model.name, ", ".join(model.governs)
        self.connection.execute(f"create or replace temp table earlier_rows as from {name}")
        self._runner.build([name])
        self.connection.execute(
            f"create or replace temp table changed_{name} as select distinct {columns} "
            f"from ((from earlier_rows except from {name}) union all (from {name} except from earlier_rows))"
        )
        drop_temporary(self.connection, ["earlier_rows"])
        if count(self.connection, f"changed_{name}"):
            self.changed_lookups.add(name)
            if "day" in model.governs:
                self._note_days(f"changed_{name}")

    def _note_days(self, table: str) -> None:
        days = {day for (day,) in self.connection.execute(f"select distinct day from {table}").fetchall()}
        # A pruned total keeps its day when the time zone changes, and its card does not.
        near = {day + timedelta(days=step) for day in days for step in range(-2, 3)}
        pruned = {day for (day,) in self.connection.execute("select distinct day from pruned_totals").fetchall()}
        self.stale_days |= days | near & pruned

    def _look_up(self, names: str) -> None:
        self._runner.build([names])
        look_up_models(self.connection, self._settings, names)
        self.stamps.note_changed("list_models", "list_rates")

    def refresh_rates(self) -> None:
        """Makes the cards for the keys now in logged_keys."""
        self.drop_steps(self._runner)
        self.current -= {name for name in self.current if "price_keys" in models()[name].steps}
        self.current.add("logged_keys")
        self.ensure(self.rate_lookups)

    def _refresh_summary(self, model: Model, previous: Stamp | None) -> str:
        driver = str(model.header("refresh")).removeprefix("span of ")
        traced = self.history_lookups | {
            name
            for name in model.tables
            if models()[name].refresh in ("conversation", "day") or "day" in models()[name].governs or name == driver
        }
        basis = self.stamps.basis([model], traced)
        stale_days = self.stale_days if previous and previous.basis == basis else None
        self.drop_steps(self._runner, model.steps)
        self._days = self._days or Days(self.connection, self.progress, self.current)
        (self._days.refresh_days if model.refresh == "day" else self._days.refresh_spans)(model, stale_days)
        return basis

    def note_built(self, names: Iterable[str]) -> None:
        for name in names:
            self._runner.built.add(name)
            self.stamps.note_changed(name)

    def audit_conversations(self, runner: Runner) -> None:
        """Runs on a slice, or on all conversations at once, the audits that need nothing else."""
        at_hand = {name for name in runner.current if models()[name].refresh != "day"}
        runner.build(
            name
            for audit in audits().values()
            if audit.tables <= at_hand
            for name in audit.reads
            if models()[name].store == "view"
        )
        self._audited |= runner.audit(skip=[audit.name for audit in audits().values() if not audit.tables <= at_hand])

    def drop_steps(self, runner: Runner, names: Collection[str] | None = None) -> None:
        """Frees the scratch tables that a runner made, or those of them that are named."""
        steps = {name for name in runner.built if not models()[name].is_stored and (names is None or name in names)}
        scratch = {name for name in steps if models()[name].store == "temp table"}
        self.connection.execute("".join(f"drop view if exists temp.{name};" for name in steps - scratch))
        drop_temporary(self.connection, scratch)
        runner.current -= steps
        runner.built -= steps
