"""Connects to the cluster, and says plainly what is missing when it cannot."""

import logging
import os
import re
import shutil
import socket
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from turnledger.errors import TurnledgerError
from turnledger.settings import SETTINGS_FILE
from turnledger.settings.spark import Spark

CONNECT_PORT = 15002
CONNECT_SECONDS = 10
EARLIER_FIGURES_STAND = "The earlier figures are still in place."

# Figures depend on these, so no setting of the user's or the cluster's overrides them.
EXACT = {
    "spark.sql.ansi.enabled": "true",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.timestampType": "TIMESTAMP_LTZ",
    "spark.sql.decimalOperations.allowPrecisionLoss": "false",
    "spark.sql.variable.substitute": "false",
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.parquet.datetimeRebaseModeInRead": "CORRECTED",
    "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
    "spark.sql.cteRecursionLevelLimit": "-1",
    "spark.sql.cteRecursionRowLimit": "-1",
    # In Spark 4.3 this rule turns compaction_timeline into a plan that Spark itself rejects.
    "spark.sql.optimizer.excludedRules": "org.apache.spark.sql.catalyst.optimizer.RemoveRedundantAliases",
}
# Local mode would otherwise listen on the machine's network address.
LOCAL = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1", "spark.sql.shuffle.partitions": "8"}


def check_prerequisites(spark: Spark) -> None:
    """Spark's own clients retry an absent cluster for minutes, and then blame something else."""
    is_connect = spark.master.startswith("sc://")
    java_home = os.environ.get("JAVA_HOME")
    if not is_connect and not shutil.which("java", path=java_home and f"{java_home}/bin"):
        raise TurnledgerError(
            f"Spark needs Java 17 or later, and there is none {'in JAVA_HOME' if java_home else 'on the PATH'}. "
            "Install it, or set spark.master to a Spark Connect address (sc://HOST:15002), which needs no Java here."
        )
    if spark.master.startswith(("spark://", "sc://")):
        addresses = urlsplit(spark.master).netloc
        if not any(_answers(address) for address in addresses.split(",")):
            raise TurnledgerError(
                f"No Spark cluster answers at {addresses}. Start it, or correct spark.master in {SETTINGS_FILE}. "
                + EARLIER_FIGURES_STAND
            )


def _answers(address: str) -> bool:
    parts = urlsplit(f"//{address}")
    with suppress(OSError, ValueError):
        socket.create_connection((parts.hostname, parts.port or CONNECT_PORT), CONNECT_SECONDS).close()
        return True
    return False


@contextmanager
def open_session(spark: Spark) -> Iterator[Any]:
    """A session with settings and views of its own, which gives the cluster back when it ends."""
    check_prerequisites(spark)
    config = {
        name: str(value).lower() if isinstance(value, bool) else str(value) for name, value in spark.config.items()
    }
    # It would print each failure again, with the whole Java stack.
    logging.getLogger("SQLQueryContextLogger").disabled = True
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")  # No pandas goes through it.
        with reporting_failures("start"):
            session, is_ours = (
                _connect(spark.master, config) if spark.master[:3] == "sc:" else _drive(spark.master, config)
            )
        try:
            with reporting_failures("take its settings"):
                for name, value in config.items():
                    if session.conf.isModifiable(name):
                        session.conf.set(name, value)
                for name, value in EXACT.items():
                    session.conf.set(name, value)
            yield session
        finally:
            if is_ours:
                with suppress(Exception):  # A cluster that has gone needs no goodbye.
                    session.stop()


def _connect(address: str, config: dict[str, str]) -> tuple[Any, bool]:
    from pyspark.sql.connect.client.retries import DefaultPolicy
    from pyspark.sql.connect.session import SparkSession

    session = SparkSession(address)
    # About half a minute, where the default is ten.
    session.client.set_retry_policies([DefaultPolicy(max_retries=6, max_backoff=10_000)])
    return session, True


def _drive(master: str, config: dict[str, str]) -> tuple[Any, bool]:
    """A process has one driver at most, so a notebook's own is borrowed."""
    from pyspark.sql import SparkSession

    if active := SparkSession.getActiveSession():
        return active.newSession(), False
    # Workers then look for Python at this one's path, where they would take any python3.
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    quiet = Path(__file__).with_name("log4j2.properties").as_uri()
    defaults = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.memory": "2g",
        "spark.driver.defaultJavaOptions": f"-Dlog4j2.configurationFile={quiet}",
    } | (LOCAL if master.startswith("local") else {})
    return SparkSession.builder.master(master).appName("turnledger").config(
        map={**defaults, **config}
    ).getOrCreate(), True


@contextmanager
def reporting_failures(task: str) -> Iterator[None]:
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException

    try:
        yield
    except (PySparkException, Py4JError, ConnectionError) as error:
        raise TurnledgerError(f"Spark failed to {task}: {_cause(error)} {EARLIER_FIGURES_STAND}") from None


def _cause(error: Exception) -> str:
    if "JAVA_GATEWAY_EXITED" in str(error):
        return "Java stopped at once. Spark needs Java 17 or later (see: java -version) and a valid [spark.config]."
    if missing := re.search(r"No module named '(\w+)", str(error)):
        return f"A worker's Python has no {missing[1]}. Install turnledger there, or set spark.read_on_workers = false."
    if "thrown from the Python worker" in str(error):
        # Only the kind: the message of a reader's unexpected error could quote a record.
        kinds = re.findall(r"(?m)^([\w.]+(?:Error|Exception))\b", str(error).partition("Traceback")[2])
        return f"A worker's Python raised {kinds[0] if kinds else 'an error'}; see its log."
    lines = [
        line for line in str(error).splitlines() if line.strip() and not line.startswith("An error occurred while")
    ]
    return re.sub(r"^: | SQLSTATE.*", "", lines[0] if lines else type(error).__name__)[:600].rstrip(".") + "."
