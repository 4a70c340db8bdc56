"""Retention: conversations give way to their daily totals, and then to a ledger file that never held them."""

from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from turnledger.build import Builder, Stage, forget_stamps
from turnledger.errors import AuditError, UsageError
from turnledger.ledger import (
    STORAGE_VERSION,
    Connection,
    Progress,
    fetch_dicts,
    note_state_changed,
    open_ledger,
    read_info,
    set_variable,
    transaction,
    write_info,
)
from turnledger.loading.pruned import erased_names
from turnledger.models import Runner
from turnledger.queries import stored_reference
from turnledger.resources import read_sql
from turnledger.results import PruneResult
from turnledger.settings import Settings


class Pruner:
    def __init__(self, connection: Connection, settings: Settings, builder: Builder, progress: Progress) -> None:
        self._connection = connection
        self._settings = settings
        self._builder = builder
        self._progress = progress
        self.is_unknown = False

    def has_traces(self) -> bool:
        """Whether pruned values may still be in the pages or the file's free space, as after an interrupted prune."""
        return read_info(self._connection).get("has_traces") == "True"

    def prune(self, conversation: str | None, as_of: datetime | None, *, dry_run: bool) -> PruneResult:
        connection = self._connection
        self._builder.build(connection, Stage.RECONCILED)
        reference = None if conversation is None else stored_reference(connection, conversation)
        before = self._first_day_kept(as_of) if conversation is None else None
        connection.execute("set variable pruned_conversation = ?::varchar", [reference])
        connection.execute("set variable pruned_before = ?::date", [before])
        connection.execute(read_sql("pruning/choose"))
        [summary] = fetch_dicts(connection, read_sql("pruning/summary"))
        has_records = summary.pop("has_records")
        self.is_unknown = conversation is not None and not has_records and not self.has_traces()
        # Without any call, a reference can still be in a file's name, a page, or the space that `unload` freed.
        if (has_records or reference is not None) and not dry_run:
            with transaction(connection):
                self._replace_by_totals(before)
        return PruneResult(before, **summary)

    def _first_day_kept(self, as_of: datetime | None) -> date | None:
        if self._settings.retention.days is None:
            return None
        if as_of and as_of.astimezone(self._settings.zone).date() > datetime.now(UTC).date() + timedelta(days=1):
            raise UsageError("as-of is in the future, which would prune conversations before their time.")
        set_variable(self._connection, "as_of", as_of and as_of.isoformat())
        [(today,)] = self._connection.execute("select as_of_day from clock").fetchall()
        set_variable(self._connection, "as_of", None)
        return today and today - timedelta(days=self._settings.retention.days)  # type: ignore[no-any-return]

    def _replace_by_totals(self, before: date | None) -> None:
        from turnledger.mail import forget_references
        from turnledger.reporting.closed import erase_from_closings

        connection = self._connection
        self._progress("Summing the calls to be pruned")
        connection.execute(f"create or replace temp table amounts_before as {read_sql('pruning/amounts')}")
        Runner(connection, self._progress, current=Stage.PRICED.stored_models).build(["counted_calls", "fact_calls"])
        set_variable(connection, "hash_key", read_info(connection)["hash_key"])
        connection.execute("create or replace temp table names_before as select file_id, file as old_name from files")
        connection.execute(
            "create or replace temp table leaving_tasks as "
            "with compared_calls as (from compared_calls semi join leaving using (stream_id)) "
            f"from ({read_sql('models/policy/daily_policy_tasks')})"
        )
        connection.execute(read_sql("pruning/keep_audit"))
        connection.execute(read_sql("loading/macros") + read_sql("pruning/keep_totals") + read_sql("pruning/remove"))
        [(renamed_facts,)] = connection.execute(read_sql("pruning/rename_copies")).fetchall()
        if before is None:
            names = [name for (name,) in connection.execute("select file from files").fetchall()]
            hidden = list(erased_names(connection, names))
            connection.execute("update files set file = 'pruned-' || file_id where file in (from unnest(?))", [hidden])
        references = {ref for (ref,) in connection.execute("from gone_references").fetchall()}
        forget_references(connection, references)
        renamed = "select old_name, file from names_before join files using (file_id) where old_name <> file"
        erase_from_closings(connection, references, dict(connection.execute(renamed).fetchall()))
        note_state_changed(connection)
        if renamed_facts:
            forget_stamps(connection)
        if before:
            write_info(connection, pruned_before=max(str(before), read_info(connection).get("pruned_before", "")))
        write_info(connection, has_traces=True, pruned_revision=read_info(connection)["facts_revision"])
        self._builder.rebuild(connection, Stage.RECONCILED)
        self._check_amounts()

    def _check_amounts(self) -> None:
        after = read_sql("pruning/amounts")
        differences = f"(({after}) except from amounts_before) union (from amounts_before except ({after}))"
        [(changed,)] = self._connection.execute(f"select min(day) from ({differences})").fetchall()
        if changed:
            raise AuditError(
                f"Pruning would have changed the figures of {changed}, so nothing was pruned. "
                "This is a fault in turnledger: report it."
            )


def compact_ledger(path: Path, settings: Settings, progress: Progress) -> None:
    """DuckDB leaves deleted rows in the file, so the ledger is copied to a new one. The caller holds the turn."""
    progress("Rewriting the ledger without the pruned values")
    fresh = path.with_name(f"{path.name}.fresh")
    leftovers = (fresh, fresh.with_name(f"{fresh.name}.wal"))
    try:
        for leftover in leftovers:
            leftover.unlink(missing_ok=True)
        with open_ledger(path, settings, progress, write=True) as connection:
            [(name,)] = connection.execute("select current_database()").fetchall()
            quoted_path = str(fresh).replace("'", "''")
            connection.execute(
                f"checkpoint; attach '{quoted_path}' as fresh (storage_version '{STORAGE_VERSION}');"
                f"copy from database {name} to fresh; delete from fresh.ledger_info where name = 'has_traces';"
                "checkpoint fresh; detach fresh"
            )
        fresh.replace(path)
    finally:
        for leftover in leftovers:
            leftover.unlink(missing_ok=True)
