"""The model runner for Spark: a model that reads calls goes to the cluster, and any other stays in DuckDB."""

from collections.abc import Iterable

from turnledger.ledger import Connection, Progress
from turnledger.models import Model, Runner, drop_models
from turnledger.spark.catalog import describe, is_per_call, is_view, runs_on_spark
from turnledger.spark.cluster import Cluster


class SparkRunner(Runner):
    def __init__(
        self, cluster: Cluster, connection: Connection, progress: Progress, current: Iterable[str] = ()
    ) -> None:
        super().__init__(connection, progress, current)
        self._cluster = cluster

    def create(self, model: Model) -> None:
        self._cluster.forget(model.name)
        drop_models(self._connection, [model.name])
        if is_view(model.name) or not runs_on_spark(self._connection, model):
            super().create(model)
            return
        stays_in_parquet = is_per_call(describe(self._connection, model.sql))
        kind = model.store.replace("table", "view") if stays_in_parquet else model.store
        self._connection.execute(f"create {kind} {model.name} as\n{self._cluster.run(model).sql}")

    def check(self, audit: Model) -> str | None:
        return super().check(self._cluster.run(audit) if runs_on_spark(self._connection, audit) else audit)
