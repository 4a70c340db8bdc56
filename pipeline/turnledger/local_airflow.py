"""Putting the DAGs into an Airflow, and running a small one for a single computer. Airflow is run, not imported."""

import base64
import configparser
import io
import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

from turnledger.errors import TurnledgerError
from turnledger.files import write_atomically

LOOPBACK = "127.0.0.1"
STUB_FILE = "turnledger_dags.py"
STUB_HEADER = '"""Written by `turnledger airflow install`. The Airflow DAGs are those of the installed package."""\n'
START_SECONDS, STOP_SECONDS = 180, 15

# Not `airflow standalone`: its log servers listen on every interface, and no setting changes that.
SERVICES = {
    "api-server": ["api-server"],
    "scheduler": ["scheduler", "--skip-serve-logs"],
    "dag-processor": ["dag-processor"],
}


def install_dags(dags_folder: Path, project_dir: Path | None) -> Path:
    """Writes a file that imports the DAGs, where a copy would go stale and a link break with the next upgrade."""
    path = dags_folder / STUB_FILE
    if not dags_folder.is_dir():
        raise TurnledgerError(
            f"{dags_folder} is not a folder. Find Airflow's: airflow config get-value core dags_folder"
        )
    if path.exists() and not path.read_bytes().startswith(STUB_HEADER.encode()):
        raise TurnledgerError(f"{path} exists, and was not written by this command. Move it, then run this again.")
    default = (
        f'import os\n\nos.environ.setdefault("TURNLEDGER_PROJECT", {str(project_dir)!r})\n\n' if project_dir else ""
    )
    write_atomically(path, f"{STUB_HEADER}\n{default}from turnledger.dags.turnledger_dags import *  # noqa\n".encode())
    return path


def require_airflow() -> None:
    # A project's own airflow/ folder can be found too, as a package with no origin.
    if not getattr(find_spec("airflow"), "origin", None):
        raise TurnledgerError("Airflow is not installed here. Install turnledger with its extra: turnledger[airflow]")


def is_free(port: int) -> bool:
    with suppress(OSError), socket.create_server((LOOPBACK, port)):
        return True
    return False


class LocalAirflow:
    """An Airflow on SQLite whose files are all in the project's airflow/ folder."""

    def __init__(self, project_dir: Path, port: int) -> None:
        self.project_dir, self.port = project_dir, port
        self.home = project_dir / "airflow"
        self.url = f"http://{LOOPBACK}:{port}"
        self.password_file = self.home / "passwords.json"
        self._children: dict[str, subprocess.Popen[bytes]] = {}

    @property
    def environment(self) -> dict[str, str]:
        # Settings meant for another Airflow would point this one at that one's database.
        kept = {
            name: value for name, value in os.environ.items() if not name.startswith(("AIRFLOW__", "AIRFLOW_CONFIG"))
        }
        return kept | {"AIRFLOW_HOME": str(self.home), "TURNLEDGER_PROJECT": str(self.project_dir)}

    def command(self, *arguments: str) -> list[str]:
        return [sys.executable, "-P", "-m", "airflow", *arguments]

    def prepare(self) -> None:
        """Writes the settings and the DAG file, and creates or upgrades Airflow's database."""
        self._make_folders()
        install_dags(self.home / "dags", self.project_dir)
        self._write_config()
        if self._start("database", self.command("db", "migrate")).wait():
            raise self._stopped("database")
        del self._children["database"]

    @contextmanager
    def running(self, companions: Mapping[str, Sequence[str]] | None = None) -> Iterator[None]:
        """Enters once the web server answers. Leaving stops every process that was started, tasks included."""
        from filelock import FileLock, Timeout

        self._make_folders()
        with ExitStack() as stack:
            try:
                stack.enter_context(FileLock(self.home / "running.lock", timeout=0))
            except Timeout:
                raise TurnledgerError(f"An Airflow is already running in {self.home}. Use it, or stop it.") from None
            if not is_free(self.port):
                raise TurnledgerError(f"Port {self.port} is in use or not allowed. Choose another with --port.")
            stack.callback(self._stop)
            self.prepare()
            for name, command in (companions or {}).items():
                self._start(name, command)
            for name, arguments in SERVICES.items():
                self._start(name, self.command(*arguments))
                # Tasks report to the web server, so the scheduler must not start before it.
                self._wait_for_web_server()
            yield

    def check(self) -> None:
        for name, child in self._children.items():
            if child.poll() is not None:
                raise self._stopped(name)

    def _make_folders(self) -> None:
        self.home.mkdir(mode=0o700, exist_ok=True)
        for name in ("dags", "logs"):
            (self.home / name).mkdir(exist_ok=True)

    def _write_config(self) -> None:
        """Keeps whatever else the file holds, so that it can be edited."""
        path, config = self.home / "airflow.cfg", configparser.ConfigParser(interpolation=None)
        key = base64.urlsafe_b64encode(secrets.token_bytes(32)).decode()
        config.read_dict(
            {
                "core": {"load_examples": False, "parallelism": 2, "fernet_key": key},
                "api": {"secret_key": secrets.token_hex(32)},
                "api_auth": {"jwt_secret": secrets.token_hex(64)},
            }
        )
        try:
            config.read(path, encoding="utf-8")
        except (configparser.Error, UnicodeDecodeError) as error:
            raise TurnledgerError(f"{path} cannot be read ({type(error).__name__}). Correct or delete it.") from None
        config["api"].update(host=LOOPBACK, port=str(self.port), base_url=self.url)
        config["core"].update(
            execution_api_server_url=f"{self.url}/execution/",
            simple_auth_manager_passwords_file=str(self.password_file).replace("%", "%%"),
        )
        config.write(text := io.StringIO())
        write_atomically(path, text.getvalue().encode())

    def _log_file(self, name: str) -> Path:
        return self.home / "logs" / f"{name}.log"

    def _stopped(self, name: str) -> TurnledgerError:
        return TurnledgerError(f"The local Airflow's {name} process stopped. See why in {self._log_file(name)}")

    def _start(self, name: str, command: Sequence[str]) -> "subprocess.Popen[bytes]":
        with self._log_file(name).open("wb") as log:
            # In a session of its own, Ctrl-C does not end it before its descendants have been listed.
            self._children[name] = subprocess.Popen(
                command,
                cwd=self.home,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        return self._children[name]

    def _wait_for_web_server(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while time.monotonic() < deadline:
            self.check()
            with suppress(OSError), socket.create_connection((LOOPBACK, self.port), timeout=1):
                return
            time.sleep(0.2)
        raise TurnledgerError(f"Airflow did not start in {START_SECONDS} s. See {self._log_file('api-server')}")

    def _stop(self) -> None:
        import psutil

        processes = []
        for child in self._children.values():
            with suppress(psutil.NoSuchProcess):
                if child.poll() is None:
                    processes += [parent := psutil.Process(child.pid), *parent.children(recursive=True)]
        try:
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.terminate()
            psutil.wait_procs(processes, timeout=STOP_SECONDS)
        finally:
            # Also after a second Ctrl-C.
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            self._children.clear()
