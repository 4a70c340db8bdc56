"""A whole build of one stage: a model that reads calls goes to the cluster, and any other stays in DuckDB."""

from collections.abc import Collection
from pathlib import Path

from turnledger.budgets.exchange import require_exchange_rates
from turnledger.ledger import Connection, Progress
from turnledger.models import Model, drop_models, models
from turnledger.pricing.price_list import look_up_models
from turnledger.refresh.tables import NAME_LISTS, WholeRunner
from turnledger.settings import Settings
from turnledger.spark.catalog import describe, is_per_call, is_view, runs_on_spark
from turnledger.spark.cluster import Cluster, open_cluster

# The index by which DuckDB rebuilds only some conversations.
UNUSED_FOLDER = "slicing"


class SparkRunner(WholeRunner):
    def __init__(
        self, connection: Connection, cluster: Cluster, settings: Settings, progress: Progress, idle: Collection[str]
    ) -> None:
        super().__init__(connection, progress, idle)
        self._cluster = cluster
        self._settings = settings

    def create(self, model: Model) -> None:
        connection, is_idle = self.connection, model.name in self._idle
        self._cluster.forget(model.name)
        drop_models(connection, [model.name])
        if is_idle or is_view(model.name) or not runs_on_spark(connection, model):
            super().create(model)
        else:
            kind = model.store.replace("table", "view") if is_per_call(describe(connection, model.sql)) else model.store
            connection.execute(f"create {kind} {model.name} as\n{self._cluster.run(model).sql}")
        if model.name in NAME_LISTS and not is_idle:
            look_up_models(connection, self._settings, model.name)

    def check(self, audit: Model) -> str | None:
        return super().check(self._cluster.run(audit) if runs_on_spark(self.connection, audit) else audit)


def build_stage(
    connection: Connection,
    project_dir: Path,
    settings: Settings,
    progress: Progress,
    exchange_gaps: str,
    *,
    names: Collection[str],
    earlier: Collection[str],
    idle: Collection[str],
) -> None:
    """Builds and audits `names`, inside the caller's transaction. `earlier` are current already."""
    with open_cluster(connection, project_dir, settings, progress) as cluster:
        # Left by a DuckDB build. It names conversations, and only a DuckDB build would empty it.
        connection.execute("drop table if exists unreconciled_calls")
        runner = SparkRunner(connection, cluster, settings, progress, idle)
        runner.current.update(earlier)
        runner.build(name for name in NAME_LISTS if any(name in models()[reader].steps for reader in names))
        runner.build(name for name in names if models()[name].folder != UNUSED_FOLDER)
        require_exchange_rates(connection, exchange_gaps)
        runner.audit()
        drop_models(connection, [name for name in runner.built if not models()[name].is_stored])
