"""Runs translated models on Spark. Tables pass between the engines as Parquet, never through this process."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from threading import Thread
from typing import Any

from turnledger.errors import TurnledgerError
from turnledger.ledger import Connection, Progress
from turnledger.models import Model, models
from turnledger.settings import SETTINGS_FILE, Settings
from turnledger.spark.catalog import (
    columns_of,
    describe,
    is_view,
    portable_type,
    runs_on_spark,
    spark_type,
    tables_read,
)
from turnledger.spark.session import EARLIER_FIGURES_STAND, open_session, reporting_failures
from turnledger.spark.storage import Storage, parquet_views, read_parquet_sql
from turnledger.spark.translation import translate

# A healthy cluster can take this long to start its first executor.
LEAST_WAIT_SECONDS = 60


@contextmanager
def open_cluster(
    connection: Connection, project_dir: Path, settings: Settings, progress: Progress
) -> Iterator["Cluster"]:
    storage = Storage(project_dir, settings.spark.storage)
    progress("Connecting to Spark")
    with open_session(settings.spark) as session:
        try:
            storage.claim()
        except OSError as error:
            raise TurnledgerError(
                f"{storage.root} cannot be written ({error.strerror}). Correct spark.storage in {SETTINGS_FILE}."
            ) from None
        cluster = Cluster(connection, session, storage)
        progress("Waiting for a Spark worker")
        cluster.await_worker(settings.wait_seconds)
        yield cluster


class Cluster:
    def __init__(self, connection: Connection, session: Any, storage: Storage) -> None:
        self._connection = connection
        self._session = session
        self.storage = storage
        self._files = parquet_views(connection)
        self._offered: set[str] = set()
        session.conf.set("fs.permissions.umask-mode", f"{~storage.mode & 0o777:03o}")

    def await_worker(self, seconds: float) -> None:
        """Spark would wait for ever on a cluster with no free worker."""
        probe = self.storage.write(
            self._connection, "select 1 as one", self.storage.new_folder("probe") / "one.parquet"
        )

        answer: Future[object] = Future()

        def read_probe() -> None:
            try:
                answer.set_result(self._session.read.schema("one int").parquet(*_uris([probe])).collect())
            except Exception as error:
                answer.set_exception(error)

        # Nothing waits for the thread: it ends when the session does.
        Thread(target=read_probe, daemon=True).start()
        try:
            with reporting_failures(f"read {self.storage.root}, which every worker must mount at that path"):
                answer.result(max(seconds, LEAST_WAIT_SECONDS))
        except TimeoutError:
            raise TurnledgerError(
                "No Spark worker took a task in time. Start one, ask for less memory or fewer cores in [spark.config], "
                f"or raise wait_seconds in {SETTINGS_FILE}. {EARLIER_FIGURES_STAND}"
            ) from None

    def run(self, model: Model) -> Model:
        """Runs a model or an audit. Returns one with the same first line and types that reads the result in DuckDB."""
        with reporting_failures(f"build {model.name}"):
            self._files[model.name] = self._compute(model)
        columns = describe(self._connection, model.sql)
        casts = ", ".join(f'cast("{name}" as {kind}) as "{name}"' for name, kind in columns.items())
        source = read_parquet_sql(self._files[model.name])
        return replace(model, sql=f"{model.sql.splitlines()[0]}\nselect {casts} from {source}")

    def _compute(self, model: Model) -> list[Path]:
        return self._store(self._frame(model), model.name)

    def _frame(self, model: Model) -> Any:
        translation = translate(self._connection, model)
        self._offer_inputs(model)
        for name, sql in translation.steps.items():
            step = self._session.sql(sql)
            stored = self._session.read.schema(step.schema).parquet(*_uris(self._store(step, name)))
            stored.createOrReplaceTempView(name)
        return self._session.sql(translation.sql)

    def map_tasks(self, function: Callable[..., Any], count: int) -> list[str]:
        """Gives the function each `id` below the count in a task of its own. Returns each one's `answer`, in order."""
        with reporting_failures("read the logs"):
            tasks = self._session.range(0, count, 1, count).mapInArrow(function, "id long, answer string")
            return [answer for _, answer in sorted(tasks.collect())]

    def forget(self, name: str) -> None:
        """For a table that is about to change."""
        self._files.pop(name, None)
        self._offered.discard(name)

    def _store(self, frame: Any, name: str) -> list[Path]:
        folder = self.storage.new_folder(name)
        frame.write.option("compression", "zstd").parquet(f"file://{folder}")
        if not (files := sorted(folder.glob("*.parquet"))):
            raise TurnledgerError(
                f"Spark wrote {name} where this machine cannot see it. {self.storage.root} must be one folder that "
                f"this machine and every worker mount at that path. {EARLIER_FIGURES_STAND}"
            )
        return files

    def _offer_inputs(self, model: Model) -> None:
        """Makes each table that the model reads a view of that name in Spark."""
        for name in tables_read(model.sql):
            if name in self._offered:
                continue
            if is_view(name) and runs_on_spark(self._connection, models()[name]):
                frame = self._frame(models()[name])
            else:
                columns = columns_of(self._connection, name)
                schema = ", ".join(f"`{column}` {spark_type(kind)}" for column, kind in columns.items())
                frame = self._session.read.schema(schema).parquet(*_uris(self._files.get(name) or self.export(name)))
            frame.createOrReplaceTempView(name)
            self._offered.add(name)

    def export(self, name: str) -> list[Path]:
        """A table of the ledger as Parquet."""
        columns = columns_of(self._connection, name)
        casts = ", ".join(
            f'cast("{column}" as {portable_type(kind)}) as "{column}"' for column, kind in columns.items()
        )
        select = f"select {casts} from {name}"
        if name == "facts":
            return self.storage.mirror_facts(self._connection, select)
        return [self.storage.write(self._connection, select, self.storage.new_folder(name) / "lookup.parquet")]


def _uris(files: list[Path]) -> list[str]:
    """With the scheme, or a cluster would look in its default file system."""
    return [f"file://{file}" for file in files]
