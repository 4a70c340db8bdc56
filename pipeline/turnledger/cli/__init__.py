"""The command line: a thin caller of `Project`. Importing a module of commands registers them."""

from turnledger.cli import commands, mailing, orchestration, upkeep
from turnledger.cli.app import cli, main

__all__ = ["cli", "commands", "mailing", "main", "orchestration", "upkeep"]
