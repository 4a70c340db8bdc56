"""How a project's ledger is opened: writers take turns, and no reader sees stale figures."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from turnledger.build import Builder, Stage
from turnledger.ledger import LEDGER_FILE, Connection, Progress, no_ledger, open_ledger, set_variable, take_turn
from turnledger.queries import Moment, parse_as_of
from turnledger.settings import Settings, read_settings
from turnledger.spark.storage import sweeping


class LedgerAccess:
    def __init__(self, project_dir: Path, progress: Progress) -> None:
        self._project_dir = project_dir
        self._path = project_dir / LEDGER_FILE
        self._progress = progress

    def turn(self) -> AbstractContextManager[None]:
        """Keeps other writers out across several connections."""
        return take_turn(self._path, self._progress)

    @contextmanager
    def writing(self, *, must_exist: bool = True) -> Iterator[tuple[Connection, Settings, Builder]]:
        if must_exist and not self._path.exists():
            raise no_ledger(self._path)
        settings = read_settings(self._project_dir)
        with (
            self.turn(),
            open_ledger(self._path, settings, self._progress, write=True) as connection,
            sweeping(connection, self._project_dir, settings),
        ):
            yield connection, settings, Builder(self._project_dir, settings, self._progress)

    @contextmanager
    def amending(self) -> Iterator[tuple[Connection, Settings]]:
        """A writer's connection, in UTC, to a ledger whose views are all current."""
        with self.writing() as (connection, settings, builder):
            builder.build(connection, Stage.RECONCILED)
            yield connection, settings

    @contextmanager
    def reading(self, stage: Stage, as_of: Moment = None) -> Iterator[tuple[Connection, Settings]]:
        """A read-only connection in the project's zone, to a ledger first rebuilt if anything has changed."""
        moment = parse_as_of(as_of, read_settings(self._project_dir))
        while True:
            settings = read_settings(self._project_dir)
            with open_ledger(self._path, settings, self._progress, write=False) as connection:
                if Builder(self._project_dir, settings, self._progress).is_current(connection, stage):
                    connection.execute("set timezone = ?", [settings.timezone])
                    set_variable(connection, "as_of", moment and moment.isoformat())
                    yield connection, settings
                    return
            with self.writing() as (connection, _, builder):
                builder.build(connection, stage)
