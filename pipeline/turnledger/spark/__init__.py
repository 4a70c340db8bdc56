"""The Spark engine: the models that read calls run on a cluster, over Parquet. See docs/spark.md."""

from importlib.util import find_spec

from turnledger.errors import TurnledgerError


def require_extra() -> None:
    if not all(map(find_spec, ("pyspark", "sqlglot", "grpc_status", "zstandard"))):
        raise TurnledgerError(
            "engine = \"spark\" needs the spark extra. Install it with: pip install 'turnledger[spark]'"
        )
