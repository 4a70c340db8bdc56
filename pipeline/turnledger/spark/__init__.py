"""The Spark engine: the models that read calls run on a cluster, over Parquet. See docs/spark.md."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from turnledger.errors import TurnledgerError
from turnledger.ledger import Connection, Progress
from turnledger.models import Runner
from turnledger.settings import Settings


def require_extra() -> None:
    if not all(map(find_spec, ("pyspark", "sqlglot", "grpc_status", "zstandard"))):
        raise TurnledgerError(
            "engine = \"spark\" needs the spark extra. Install it with: pip install 'turnledger[spark]'"
        )


@contextmanager
def open_runners(
    connection: Connection, project_dir: Path, settings: Settings, progress: Progress
) -> Iterator[Callable[[Iterable[str]], Runner]]:
    """Holds the cluster for one build. Yields a maker of runners, which takes the models that are current."""
    require_extra()
    from turnledger.spark.cluster import open_cluster
    from turnledger.spark.runner import SparkRunner

    with open_cluster(connection, project_dir, settings, progress) as cluster:
        yield partial(SparkRunner, cluster, connection, progress)
