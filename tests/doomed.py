"""The real command line, sent SIGKILL at a chosen point of its work: doomed.py DELAY STEPS ARGUMENT...

STEPS, split at ">", are the beginnings of steps to pass in that order. The kill comes DELAY seconds into the last of
them, or as the next step starts if that is sooner, so it lands in the same step however busy the machine is.
"""

import os
import signal
import smtplib
import sys
import threading
from pathlib import Path

import duckdb

from turnledger.cli import main
from turnledger.cli.progress import ProgressLine

delay, awaited = float(sys.argv.pop(1)), sys.argv.pop(1).split(">")


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def step(name):
    if not awaited:
        die()
    if name.startswith(awaited[0]):
        awaited.pop(0)
        if not awaited:
            print(name, flush=True)
            threading.Timer(delay, die).start() if delay else die()


def between_steps(owner, method, before, after):
    original = getattr(owner, method)

    def watched(*arguments):
        step(before)
        result = original(*arguments)
        step(after)
        return result

    setattr(owner, method, watched)


ProgressLine.__call__ = lambda _, message: step(message)
between_steps(duckdb.DuckDBPyConnection, "commit", "Committing", "Committed")
between_steps(duckdb.DuckDBPyConnection, "__exit__", "Closing", "Closed")
between_steps(smtplib.SMTP, "data", "Sending", "Sent")
between_steps(Path, "replace", "Renaming", "Renamed")
main()
