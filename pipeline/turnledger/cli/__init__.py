"""The command line: a thin caller of `Project`."""

from turnledger.cli.commands import main

__all__ = ["main"]
