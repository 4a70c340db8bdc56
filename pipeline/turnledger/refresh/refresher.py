"""Brings the models of one stage up to date, each in the way that its header allows."""

import json
from collections.abc import Collection, Iterable
from datetime import date

from turnledger.ledger import Connection, Progress, read_info, write_info
from turnledger.models import Model, models
from turnledger.refresh.analysis import Analysis
from turnledger.refresh.days import Days
from turnledger.refresh.months import note_changed_months
from turnledger.refresh.passes import Pass
from turnledger.refresh.pricing import Pricing
from turnledger.refresh.shadows import joins_as_written
from turnledger.refresh.stamps import Stamp
from turnledger.refresh.tables import Tables
from turnledger.settings import Settings

IN_A_PASS = ("conversation", "distinct", "appended")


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
        self._names = names
        self._is_first_stage = not earlier
        self._tables = Tables(connection, settings, progress, earlier, idle)
        self._days = Days(self._tables)
        in_a_pass = [model for model in models().values() if model.refresh in IN_A_PASS]
        read = {name for model in in_a_pass for name in model.tables if name in names}
        self._lookups = {name for name in read if models()[name].governs}
        own = [model for model in in_a_pass if model.name in names]
        self._pass: Pass | None = (Pricing if self._is_first_stage else Analysis)(self._tables, own, self._lookups)
        self._pass_name = self._pass.name

    def refresh(self) -> None:
        tables = self._tables
        # The days that loads have changed since the last reconciling build.
        waiting = set(map(date.fromisoformat, json.loads(read_info(tables.connection).get("stale_days", "[]"))))
        if self._is_first_stage:
            self._run_pass()
            self._ensure(self._names)
            waiting |= tables.stale_days
        else:
            tables.stale_days, waiting = waiting, set()
            self._ensure(self._names)
            note_changed_months(tables.connection, tables.stale_days)
        write_info(tables.connection, stale_days=json.dumps(sorted(map(str, waiting))))
        tables.stamps.save()

    def audit(self) -> None:
        """Runs the audits that no pass has, on whole tables."""
        self._tables.audit(skip=self._tables.audited)
        self._tables.drop_steps()

    def _ensure(self, names: Iterable[str]) -> None:
        for model in (models()[name] for name in sorted(names)):
            if model.name in self._tables.current:
                continue
            if model.refresh in IN_A_PASS:
                self._run_pass()
                continue
            self._ensure(name for name in model.tables | model.steps if models()[name].is_stored)
            (self._tables.refresh if model.refresh == "whole" else self._refresh_summary)(model)

    def _run_pass(self) -> None:
        if self._pass:
            running, self._pass = self._pass, None
            self._ensure(running.reads)
            with joins_as_written(self._tables.connection):
                running.run()

    def _refresh_summary(self, model: Model) -> None:
        tables, stamps = self._tables, self._tables.stamps
        traced = {
            name
            for name in model.tables
            if models()[name].refresh in ("conversation", "day") or "day" in models()[name].governs
        } | {model.driver}
        through_calls = model.tables & self._lookups - traced
        if through_calls:
            self._run_pass()  # It finds the days that those lookups' changes reach, unless it starts afresh.
        basis = stamps.basis([model], traced | through_calls)
        basis += stamps.of[self._pass_name].generation if through_calls else ""
        previous, stamp = stamps.of.get(model.name), Stamp(stamps.revision(model), basis, basis)
        if previous != stamp:
            tables.drop_steps(model.steps)
            with joins_as_written(tables.connection):
                self._days.refresh(model, tables.stale_days if previous and previous.basis == basis else None)
            stamps.of[model.name] = stamp
            tables.note_built([model.name])
        tables.current.add(model.name)
