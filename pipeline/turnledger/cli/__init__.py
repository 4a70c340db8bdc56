"""The command line: a thin caller of `Project`. Importing a module of commands registers them."""

from turnledger.cli import budgeting, commands, inspecting, mailing, orchestration, replaying, upkeep
from turnledger.cli.app import cli, main

__all__ = ["budgeting", "cli", "commands", "inspecting", "mailing", "main", "orchestration", "replaying", "upkeep"]
