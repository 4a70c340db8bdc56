"""The Python API. The command line and the DAGs are thin callers of it."""

import os
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any, Literal, Self

from turnledger import queries
from turnledger.access import LedgerAccess
from turnledger.build import Stage
from turnledger.errors import TurnledgerError, UsageError
from turnledger.guard_references import as_logged
from turnledger.ledger import (
    LEDGER_FILE,
    Progress,
    transaction,
)
from turnledger.loading.discovery import absolute, find_project, find_sources, is_pattern
from turnledger.loading.loader import Loader
from turnledger.loading.receipts import Receipt
from turnledger.loading.unreported import carry_over_rejects, forget_carried_rejects
from turnledger.queries import Day, Moment, Output
from turnledger.resources import read_sql
from turnledger.results import (
    Check,
    CloseResult,
    LoadResult,
    MailResult,
    PruneResult,
    RunResult,
    SmtpLogin,
    UnloadResult,
)
from turnledger.settings import Settings, read_settings

StrPath = str | os.PathLike[str]
Paths = StrPath | Sequence[StrPath]


class Project:
    """A folder with a ledger, and optionally settings and rates. Both are read afresh by every method.

    Methods that return a table give a pandas DataFrame, or with `output="arrow"` an Arrow table. Money is decimal.
    """

    def __init__(self, path: StrPath | None = None, *, progress: Progress | None = None) -> None:
        self.path = find_project(path)
        self.ledger_path = self.path / LEDGER_FILE
        self.out_dir = self.path / "out"
        self.parquet_dir = self.out_dir / "parquet"
        self._progress: Progress = progress or (lambda message: None)
        self._ledger = LedgerAccess(self.path, self._progress)

    @classmethod
    def from_env(cls) -> Self:
        """For schedulers, whose current folder means nothing."""
        if not os.environ.get("TURNLEDGER_PROJECT"):
            raise TurnledgerError("TURNLEDGER_PROJECT is not set. Set it to the project's folder.")
        return cls()

    @property
    def settings(self) -> Settings:
        return read_settings(self.path)

    def init(self) -> list[Path]:
        """Writes commented settings, rates and budgets to fill in, where there are none. Returns the files written."""
        from turnledger.starter import write_starter_files

        return write_starter_files(self.path)

    def demo(self) -> RunResult:
        """Fills an empty folder with three months of synthetic traffic, and runs it."""
        from turnledger.demo import write_demo

        write_demo(self.path, self._progress)
        return self.run()

    def run(self, *paths: Paths, as_of: Moment = None, refresh_list_prices: bool = False) -> RunResult:
        """The main job: load, reconcile, audit and render. With no path, loads the configured sources."""
        queries.parse_as_of(as_of, self.settings)
        names = self._source_names(paths)
        with self._ledger.turn():
            loaded = self._load(names, Stage.RECONCILED, restore=False, refresh_list_prices=refresh_list_prices)
            result = self.publish(as_of=as_of, loaded=loaded)
            self._note_reported(loaded)
        return result

    def load(self, *paths: Paths, reconcile: bool = False, refresh_list_prices: bool = False) -> LoadResult:
        """Reads, merges, prices and stores. Naming a path that was unloaded brings it back."""
        names = self._source_names(paths)
        receipt = Receipt(self.path, names, reconcile=reconcile)
        if not refresh_list_prices and (repeated := receipt.recall()):
            return repeated
        stamp = receipt.inputs_stamp
        with self._ledger.turn():
            stage = Stage.RECONCILED if reconcile else Stage.PRICED
            loaded = self._load(names, stage, restore=True, refresh_list_prices=refresh_list_prices)
            self._note_reported(loaded)
            receipt.keep(stamp, loaded)
        return loaded

    def unload(self, path: StrPath) -> UnloadResult:
        """Takes out the facts of a file, a folder or a glob, and keeps them out of later runs."""
        given = absolute(path, Path.cwd())
        paths = [given.resolve()]
        if is_pattern(given):
            paths += [found.path for found in find_sources([os.fspath(path)], self.path, self.settings)[0]]
        with self._ledger.writing() as (connection, settings, builder):
            with transaction(connection):
                builder.store_inputs(connection)
                result = Loader(connection, self.path, settings, self._progress).unload(os.fspath(path), paths)
            builder.build(connection, Stage.RECONCILED)
            result.totals = queries.read_totals(connection, settings)
        return result

    def inspect(self, *paths: Paths, output: Output = "pandas") -> Any:
        """What each file is, what would be kept and dropped, and what it can answer. Loads nothing."""
        from turnledger.inspection import inspect_paths

        return inspect_paths(self._source_names(paths), self.path, self.settings, self._progress, output)

    def reconcile(self) -> None:
        """Brings every view up to date and audits it. Methods that need this do it themselves."""
        with self._ledger.reading(Stage.RECONCILED):
            pass

    def publish(self, *, as_of: Moment = None, loaded: LoadResult | None = None) -> RunResult:
        """Renders the months that changed, the nightly page and the index, and refreshes out/parquet if it exists."""
        from turnledger.exports import export_parquet
        from turnledger.reporting import publish_pages

        with self._ledger.turn(), self._ledger.reading(Stage.RECONCILED, as_of) as (connection, settings):
            pages, review = publish_pages(connection, settings, self.out_dir, self._progress)
            if self.parquet_dir.is_dir():
                export_parquet(connection, settings, self.parquet_dir, self._progress)
            [(open_alerts,)] = connection.execute(
                "select count(*) from variance_alerts where resolved_on is null"
            ).fetchall()
            notes = queries.read_notes(connection, settings)
        return RunResult(loaded or LoadResult(), open_alerts, pages, review, self.out_dir / "index.html", notes)

    def review(
        self, month: str | None = None, *, workload: str | None = None, team: str | None = None, as_of: Moment = None
    ) -> Path:
        """Renders a month's budget review, by default the latest, or one owner's part of it. Returns its path."""
        from turnledger.reporting import publish_review

        queries.parse_month(month)
        with self._ledger.reading(Stage.RECONCILED, as_of) as (connection, settings):
            return publish_review(
                connection, settings, self.out_dir, month, self._progress, workload=workload, team=team
            )

    def close(
        self, month: str, *, reopen: bool = False, reason: str | None = None, if_tied: bool = False
    ) -> CloseResult:
        """Freezes a whole month and its review, or reopens it. With `if_tied`, only if it ties to its bills."""
        from turnledger.closing import close_month, reopen_month

        queries.parse_month(month)
        if (if_tied and reopen) or (reason and not reopen):
            raise UsageError("A reason goes with reopening, and if-tied with closing.")
        with self._ledger.turn():
            with self._ledger.amending() as (connection, settings), transaction(connection):
                if reopen:
                    result = reopen_month(connection, month, reason)
                else:
                    result = close_month(connection, settings, self.path, month, if_tied=if_tied)
            self.publish()
        return result

    def export(
        self, kind: str, out: StrPath | None = None, *, month: str | None = None, as_of: Moment = None
    ) -> list[Path]:
        """Writes `chargeback`, `focus`, `xlsx`, `dispute` or a `parquet` file per view. Returns the files."""
        from turnledger.exports import Export

        request = Export(kind, absolute(out, Path.cwd()) if out else None, month)
        with self._ledger.reading(Stage.RECONCILED, as_of) as (connection, settings):
            return request.write(connection, settings, self.out_dir, self._progress)

    def prune(self, *, conversation: str | None = None, as_of: Moment = None, dry_run: bool = False) -> PruneResult:
        """Replaces the conversations past the retention period, or the one named, by their daily totals."""
        from turnledger.pruning import Pruner, compact_ledger

        moment = queries.parse_as_of(as_of, self.settings)
        if conversation is None and self.settings.retention.days is None and not self.ledger_path.exists():
            return PruneResult()
        with self._ledger.turn():
            with self._ledger.writing() as (connection, settings, builder):
                conversation = conversation and as_logged(connection, self.path, conversation)
                pruner = Pruner(connection, settings, builder, self._progress)
                result = pruner.prune(conversation, moment, dry_run=dry_run)
                has_traces = pruner.has_traces() and not dry_run
            if has_traces:
                self._republish()
                compact_ledger(self.ledger_path, settings, self._progress)
        if pruner.is_unknown:
            cleared = "" if dry_run else " Any mention left of it has been cleared."
            raise TurnledgerError(
                f"No conversation has that whole reference; it may have been pruned or unloaded already.{cleared} "
                "List them with: turnledger spend --by conversation_ref"
            )
        return result

    def _republish(self) -> None:
        """Brings whatever was published in line with the ledger."""
        for draft in self.out_dir.glob("outbox/*.eml"):
            draft.unlink()
        if self.out_dir.is_dir():
            self.publish()

    def spend(
        self,
        by: str | Sequence[str] = (),
        *,
        since: Day = None,
        until: Day = None,
        workload: str | None = None,
        model: str | None = None,
        output: Output = "pandas",
    ) -> Any:
        """Calls, tokens and cost by any dimensions. `since` and `until` are both included."""
        sql = queries.spend_sql(by)
        days = {"since": queries.parse_day(since, "since"), "until": queries.parse_day(until, "until")}
        if days["since"] and days["until"] and days["since"] > days["until"]:
            raise UsageError("since is later than until, which leaves no day. Swap them.")
        with self._ledger.reading(Stage.PRICED) as (connection, _):
            queries.require_known(connection, workload=workload, model=model)
            return queries.fetch(connection, sql, days | {"workload": workload, "model": model}, output)

    def budget(self, month: str | None = None, *, as_of: Moment = None, output: Output = "pandas") -> Any:
        """A month's spend against its budgets, with the forecast: the total, then each team and each workload."""
        from turnledger.budgets.status import read_status

        queries.parse_month(month)
        with self._ledger.reading(Stage.RECONCILED, as_of) as (connection, _):
            return read_status(connection, month, output)

    def query(self, sql: str, *, as_of: Moment = None, output: Output = "pandas") -> Any:
        """One read-only SQL statement on the views."""
        with self._ledger.reading(Stage.RECONCILED, as_of) as (connection, _):
            return queries.run_user_query(connection, sql, output)

    def alerts(self, *, open_only: bool = False, as_of: Moment = None, output: Output = "pandas") -> Any:
        """Incidents, the open ones first."""
        with self._ledger.reading(Stage.RECONCILED, as_of) as (connection, _):
            sql = (
                "select * from variance_alerts where resolved_on is null or not ? "
                "order by resolved_on is not null, opened_on desc, alert_id"
            )
            return queries.fetch(connection, sql, [open_only], output)

    def describe_alert(self, alert_id: str, *, as_of: Moment = None) -> str:
        """One incident in full, as its email tells it."""
        from turnledger.mail import describe_alert

        with self._ledger.reading(Stage.RECONCILED, as_of) as (connection, settings):
            return describe_alert(connection, settings, self.path, alert_id)

    def send_alerts(self, *, as_of: Moment = None, dry_run: bool = False, login: SmtpLogin | None = None) -> MailResult:
        """Emails the incidents and resolutions not yet sent. What cannot be sent stays in the outbox, and raises."""
        from turnledger.mail import send_alerts

        moment = queries.parse_as_of(as_of, self.settings)
        with self._ledger.amending() as (connection, settings):
            return send_alerts(connection, settings, self.path, moment, dry_run=dry_run, login=login)

    def send_review(
        self, month: str | None = None, *, as_of: Moment = None, dry_run: bool = False, login: SmtpLogin | None = None
    ) -> MailResult:
        """Renders a month's review and emails it to `review_to`, unless they have it with the same figures."""
        from turnledger.mail import send_review

        with self._ledger.turn():
            page = self.review(month, as_of=as_of)
            with self._ledger.amending() as (connection, settings):
                return send_review(connection, settings, self.path, page, dry_run=dry_run, login=login)

    def silence(self, alert_id: str, *, until: str | date) -> None:
        """Holds an incident's emails through that day. A day in the past lifts the silence."""
        from turnledger.mail import silence

        last_day = queries.parse_day(until, "until")
        with self._ledger.amending() as (connection, _):
            silence(connection, alert_id, last_day)

    def doctor(self, *, login: SmtpLogin | None = None) -> list[Check]:
        """Checks the settings, sources, rates, ledger and mail server. Changes nothing and sends nothing."""
        from turnledger.doctor import run_checks

        return run_checks(self.path, login, self._progress)

    def explain(self, conversation: str, *, as_of: Moment = None, output: Output = "pandas") -> Any:
        """One conversation call by call, with the arithmetic."""
        with self._ledger.reading(Stage.RECONCILED, as_of) as (connection, _):
            reference = queries.find_conversation(connection, as_logged(connection, self.path, conversation))
            return queries.fetch(connection, read_sql("queries/explain"), {"conversation": reference}, output)

    def replay(self, *, output: Output | Literal["report"] = "pandas", **options: Any) -> Any:
        """The conversations again under another policy, a row per scenario. Options are those of the command."""
        from turnledger.replay.replaying import Replay

        request = Replay.parse(**options)
        with self._ledger.reading(Stage.RECONCILED) as (connection, settings):
            return request.run(connection, settings, self.path, self._progress).to(output)

    def plan(self, *, output: Output | Literal["report"] = "pandas", **options: Any) -> Any:
        """What a conversation on paper will cost. Options are those of the command. Needs no ledger."""
        from turnledger.replay.planning import Plan

        request = Plan.parse(**options)
        if not self.ledger_path.exists():
            return request.run(None, self.settings, self.path).to(output)
        with self._ledger.reading(Stage.RECONCILED if request.workload else Stage.PRICED) as (connection, settings):
            return request.run(connection, settings, self.path).to(output)

    def _source_names(self, paths: Sequence[Paths]) -> list[str]:
        names = [os.fspath(path) for one in paths for path in ([one] if isinstance(one, str | os.PathLike) else one)]
        if not names and not self.settings.sources and not self.ledger_path.exists():
            raise UsageError(
                "There is nothing to load. Give a file, folder or glob (turnledger run logs/), "
                "or list [[sources]] in turnledger.toml."
            )
        return names

    def _load(self, names: list[str], stage: Stage, *, restore: bool, refresh_list_prices: bool) -> LoadResult:
        files, empty_sources = find_sources(names, self.path, self.settings)
        named = [absolute(name, Path.cwd()).resolve() for name in names if restore]
        with self._ledger.writing(must_exist=False) as (connection, settings, builder):
            with transaction(connection):
                builder.store_inputs(connection)
                if refresh_list_prices:
                    from turnledger.pricing.price_list import forget_list_prices

                    forget_list_prices(connection)
                result = Loader(connection, self.path, settings, self._progress).load(files, named)
                result.empty_sources = empty_sources
                if names:
                    result.require_a_known_file()
                carry_over_rejects(connection, result)
            builder.build(connection, stage)
            result.totals = queries.read_totals(connection, settings)
        return result

    def _note_reported(self, loaded: LoadResult) -> None:
        if loaded.rejected:
            with self._ledger.writing() as (connection, _, _):
                forget_carried_rejects(connection)
