"""The commands that set up Airflow."""

import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import click

from turnledger.cli.app import cli, current_project, progress, project_option
from turnledger.errors import TurnledgerError


@cli.group()
def airflow() -> None:
    """Install the DAGs, or start a local Airflow."""


@airflow.command()
@click.argument("dags_folder", type=click.Path(path_type=Path))
@project_option
def install(dags_folder: Path) -> None:
    """Add the DAGs to an Airflow that has turnledger installed.

    They follow the package through upgrades, and run the current project unless Airflow sets TURNLEDGER_PROJECT.

    \b
    turnledger airflow install ~/airflow/dags --project /srv/finops
    """
    from turnledger.local_airflow import install_dags
    from turnledger.settings import SETTINGS_FILE

    project_dir = current_project().path
    is_project = (project_dir / SETTINGS_FILE).exists()
    click.echo(f"Wrote {install_dags(dags_folder.expanduser(), project_dir if is_project else None)}")
    if is_project:
        click.echo(f"The DAGs run {project_dir}. They start paused.")
    else:
        click.echo(f"{project_dir} has no {SETTINGS_FILE}, so set TURNLEDGER_PROJECT in Airflow's environment.")


@airflow.command()
@click.option("--demo", is_flag=True, help="Run the demo project, by default ./turnledger-demo, and keep its email.")
@click.option("--port", type=click.IntRange(1, 65535), default=8080, show_default=True, help="Of the web interface.")
@project_option
def start(demo: bool, port: int) -> None:
    """Run an Airflow for this project, on this computer only, until Ctrl-C."""
    from turnledger.local_airflow import LOOPBACK, LocalAirflow, is_free, require_airflow

    require_airflow()
    project = current_project(click.get_current_context().meta.get("project", "turnledger-demo") if demo else None)
    if demo:
        project.demo()
    if not project.settings.sources:
        raise TurnledgerError(
            f"{project.path} has no turnledger.toml with [[sources]], so a schedule would have nothing to load. "
            "Add them, name another --project, or try --demo."
        )
    local, email, companions = LocalAirflow(project.path, port), project.settings.email, {}
    if demo and email and email.host == "localhost" and email.port and is_free(email.port):
        inbox = ["-n", "-l", f"{LOOPBACK}:{email.port}", "-c", "aiosmtpd.handlers.Mailbox", str(local.home / "mail")]
        companions["mail"] = [sys.executable, "-m", "aiosmtpd", *inbox]
    is_under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    for number in [signal.SIGINT, signal.SIGTERM] + [signal.SIGHUP] * (not is_under_nohup):
        signal.signal(number, signal.default_int_handler)
    progress("Starting Airflow")
    with suppress(KeyboardInterrupt), local.running(companions):
        progress.clear()
        click.echo(f"Airflow is at {local.url}. Log in as admin; the password is in {local.password_file}")
        if companions:
            click.echo(f"The demo's emails are kept in {local.home / 'mail' / 'new'}")
        click.echo("The DAGs start paused: switch on turnledger_nightly to run it. Ctrl-C stops Airflow.")
        while True:
            local.check()
            time.sleep(1)
