"""A real scheduler, started by the documented command, from trigger to inbox. One test, as starting it is slow."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from http.client import HTTPConnection
from zoneinfo import ZoneInfo

import psutil

from airflow_home import ON_CALL, SETTINGS, nightly_pages, open_incident, select, tasks_of
from cases import RATES
from smtp import MailServer

DAG = "turnledger_nightly"
PASSWORD = "correct-horse-battery"


class Airflow:
    def __init__(self, home, port, process):
        self.home, self.port, self.process, self.token = home, port, process, None

    def wait_for(self, condition):
        deadline = time.monotonic() + 300
        while not (found := condition()):
            assert self.process.poll() is None and time.monotonic() < deadline, f"See {self.home}/logs"
            time.sleep(0.3)
        return found

    def call(self, method, path, **body):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        headers = {"Content-Type": "application/json"} | (
            {"Authorization": f"Bearer {self.token}"} if self.token else {}
        )
        connection.request(method, path, json.dumps(body), headers)
        with connection.getresponse() as response:
            answer = json.load(response)
        connection.close()
        assert response.status < 300, answer
        return answer

    def finished(self, run_type):
        """Waits for the first run of that type, requires every task to succeed, and returns its id and local day."""
        sql = "select run_id, run_after from dag_run where run_type = ? and state in ('success', 'failed') order by id"
        run_id, due_at = self.wait_for(lambda: select(self.home, sql, run_type))[0]
        assert [state for state, _ in tasks_of(self.home, run_id).values()] == ["success"] * 5
        return run_id, datetime.fromisoformat(f"{due_at}Z").astimezone(ZoneInfo("America/Los_Angeles")).date()

    def processes(self):
        """Found by their environment, which also finds any that outlived its parent."""
        everything = psutil.process_iter(["environ"])
        return [found for found in everything if (found.info["environ"] or {}).get("AIRFLOW_HOME") == str(self.home)]


@contextmanager
def started(books):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "turnledger", "airflow", "start", "--port", str(port)]
    # Airflow overwrites its processes' environments with their titles unless told not to.
    environment = os.environ | {"SPT_NOENV": "1"}
    with subprocess.Popen(command, cwd=books.path, env=environment, stdout=subprocess.PIPE, text=True) as process:
        airflow = Airflow(books.project.path / "airflow", port, process)
        try:
            assert f"http://127.0.0.1:{port}" in process.stdout.readline()
            yield airflow
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(60)
            process.kill()
            for left in airflow.processes():
                with suppress(psutil.NoSuchProcess):
                    left.kill()


def test_scheduled_manual_backfilled_and_repeated_nights_email_each_incident_once(books, tmp_path):
    books.write("rates.csv", RATES)
    books.write("logs/a.jsonl", open_incident("chat"))
    plain, secure = MailServer(tmp_path), MailServer(tmp_path, security="starttls", login=("ops", PASSWORD))
    books.write("turnledger.toml", SETTINGS + plain.settings(ON_CALL))
    with plain, secure, started(books) as airflow:
        home = airflow.home
        dags = airflow.wait_for(lambda: select(home, "select distinct dag_id from serialized_dag order by 1"))
        assert dags == [("turnledger_monthly",), (DAG,), ("turnledger_retention",)]
        admin = json.loads((home / "passwords.json").read_text())["admin"]
        airflow.token = airflow.call("POST", "/auth/token", username="admin", password=admin)["access_token"]

        airflow.call("PATCH", f"/api/v2/dags/{DAG}", is_paused=False)
        _, due_on = airflow.finished("scheduled")
        assert nightly_pages(books) == [str(due_on - timedelta(days=1))]
        assert ["chat" in message["Subject"] for message in plain.messages] == [True]

        # The server, the login and the kind of encryption all come from the connection.
        server = {"host": secure.host, "port": secure.port, "extra": '{"disable_ssl": true}'}
        login = {"login": "ops", "password": PASSWORD}
        airflow.call("POST", "/api/v2/connections", connection_id="office", conn_type="smtp", **server, **login)
        email = plain.settings(ON_CALL, 'connection = "office"', f"ca_file = '{secure.ca_file}'")
        books.write("turnledger.toml", SETTINGS + email)
        books.write("logs/b.jsonl", open_incident("search"))
        airflow.call("POST", f"/api/v2/dags/{DAG}/dagRuns", logical_date=None)
        _, triggered_on = airflow.finished("manual")
        assert str(triggered_on) in nightly_pages(books)
        [delivery] = secure.deliveries
        assert (delivery.is_encrypted, delivery.username) == (True, "ops")
        assert "search" in delivery.message["Subject"]

        june_2 = {"from_date": "2026-06-02T00:00-07:00", "to_date": "2026-06-02T23:59-07:00"}
        airflow.call("POST", "/api/v2/backfills", dag_id=DAG, max_active_runs=1, **june_2)
        run_id, _ = airflow.finished("backfill")
        (books.path / "out/nightly-2026-06-02.html").unlink()
        airflow.call("POST", f"/api/v2/dags/{DAG}/dagRuns/{run_id}/clear", dry_run=False)
        airflow.wait_for(lambda: "2026-06-02" in nightly_pages(books))
        airflow.finished("backfill")
        assert (len(plain.messages), len(secure.messages)) == (1, 1)

        processes = airflow.processes()
        assert len(processes) >= 3
        listening = set()
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                listening |= {tuple(one.laddr) for one in process.net_connections() if one.status == "LISTEN"}
        assert listening == {("127.0.0.1", airflow.port)}

        airflow.process.send_signal(signal.SIGINT)
        assert airflow.process.wait(60) == 0
        assert airflow.processes() == []
    assert [path for path in home.rglob("*") if path.is_file() and PASSWORD.encode() in path.read_bytes()] == []
