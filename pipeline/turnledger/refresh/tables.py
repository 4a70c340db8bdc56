"""The state of one stage's build, and the rebuilding of the tables that are made whole each time."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import date, timedelta

from turnledger.ledger import Connection, Progress
from turnledger.models import Model, Runner, models
from turnledger.pricing.price_list import look_up_models
from turnledger.refresh.shadows import LEFT_BYTES_PER_FACT, count, drop_temporary
from turnledger.refresh.stamps import Stamp, Stamps
from turnledger.settings import Settings

# Scratch tables of model names, which the price list is asked about before anything is made from them.
NAME_LISTS = ("price_keys", "bill_names")


class WholeRunner(Runner):
    """Gives idle models their columns without running them: a project with no bills does not pay for them."""

    def __init__(
        self, connection: Connection, progress: Progress, idle: Collection[str], views: set[str] | None = None
    ) -> None:
        super().__init__(connection, progress, views=views)
        self._idle = idle

    def create(self, model: Model) -> None:
        if model.name in self._idle:
            header, _, select = model.sql.partition("\n\n")
            model = replace(model, sql=f"{header}\n\nfrom (\n{select}\n) limit 0")
        super().create(model)


class Tables(WholeRunner):
    def __init__(
        self,
        connection: Connection,
        settings: Settings,
        progress: Progress,
        current: Collection[str],
        idle: Collection[str],
    ) -> None:
        self.stamps = Stamps(connection)
        super().__init__(connection, progress, idle, self.stamps.views)
        self.current.update(current)
        self.stale_days: set[date] = set()
        # For each of these, the temporary table changed_<name> says whom the changed rows govern.
        self.changed_lookups: set[str] = set()
        self.audited = {f"{name}_grain" for name in idle}
        self._settings = settings

    def refresh(self, model: Model) -> None:
        """Rebuilds a table or view whose own tables are current, unless nothing that it reads has changed."""
        previous = self.stamps.of.get(model.name)
        if model.store == "view":
            self.build([model.name])
        elif previous and previous.revision == self._revision(model):
            self.current.add(model.name)
        else:
            for name in sorted(model.steps.intersection(NAME_LISTS) - self.current - set(self._idle)):
                self.build([name])
                look_up_models(self.connection, self._settings, name)
                self.stamps.note_changed("list_models", "list_rates")
            (self._rebuild_lookup if previous and model.governs else self._rebuild)(model)
            self.stamps.of[model.name] = Stamp(self._revision(model))

    def refresh_after(self, changed: str, names: Iterable[str]) -> None:
        """Refreshes these tables once more, with the whole ones between them and the table that has changed."""
        self.drop_steps()
        self.current.add(changed)
        done = {changed}

        def refresh(name: str) -> None:
            if name not in done:
                done.add(name)
                for table in sorted(models()[name].tables):
                    refresh(table)
                self.current.discard(name)
                self.refresh(models()[name])

        for name in sorted(names):
            refresh(name)

    def _revision(self, model: Model) -> str:
        return "idle" if model.name in self._idle else self.stamps.revision(model)

    def _rebuild(self, model: Model) -> None:
        self.build([model.name])
        self.stamps.note_changed(model.name)

    def _rebuild_lookup(self, model: Model) -> None:
        name = model.name
        self.connection.execute(f"create or replace temp table earlier_rows as from {name}")
        self._rebuild(model)
        self.connection.execute(
            f"create or replace temp table changed_{name} as select distinct {', '.join(model.governs)} "
            f"from ((from earlier_rows except from {name}) union all (from {name} except from earlier_rows))"
        )
        drop_temporary(self.connection, ["earlier_rows"])
        if count(self.connection, f"changed_{name}"):
            self.changed_lookups.add(name)
            if "day" in model.governs:
                # A pruned total keeps its day when the time zone changes, and its card does not.
                days = self.note_stale_days(f"changed_{name}")
                near = {day + timedelta(days=step) for day in days for step in range(-2, 3)}
                self.stale_days |= near & self._days_of("pruned_totals")

    def make_room(self, facts: int) -> None:
        """Keeps a build in many slices from using up its working memory on what the earlier ones left."""
        limit_bytes = self._settings.memory_limit_mb * 10**6 + LEFT_BYTES_PER_FACT * facts
        self.connection.execute(f"set memory_limit = '{limit_bytes}B'")

    def note_stale_days(self, rows: str) -> set[date]:
        days = self._days_of(rows)
        self.stale_days |= days
        return days

    def _days_of(self, rows: str) -> set[date]:
        found = self.connection.execute(f"select distinct day from {rows} where day is not null")
        return {day for (day,) in found.fetchall()}

    def note_built(self, names: Collection[str]) -> None:
        """By other means than this runner's own."""
        self.built.update(names)
        self.stamps.note_changed(*names)

    def drop_steps(self, names: Collection[str] | None = None, runner: Runner | None = None) -> None:
        """Frees the scratch tables that this runner or another made, or those of them that are named."""
        runner = runner or self
        steps = {name for name in runner.built if not models()[name].is_stored and (names is None or name in names)}
        scratch = {name for name in steps if models()[name].store == "temp table"}
        self.connection.execute("".join(f"drop view if exists temp.{name};" for name in steps - scratch))
        drop_temporary(self.connection, scratch)
        runner.current -= steps
        runner.built -= steps
