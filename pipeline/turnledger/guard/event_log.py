"""Appends cost events to a file for each day and machine. Nothing here may break the application's call."""

import errno
import hashlib
import json
import logging
import os
import platform
from datetime import UTC
from pathlib import Path
from typing import Any

from turnledger.guard.responses import billing_facts

logger = logging.getLogger("turnledger.guard")


class EventLog:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # Appending is atomic on one machine, but not between machines that share a disk.
        self._machine = hashlib.sha256(os.fsencode(platform.node())).hexdigest()[:8]
        self._is_failing = False
        self.lost_events = 0

    def write(self, event: dict[str, Any], response: Any = None) -> None:
        try:
            stated = {name: value for name, value in event.items() if value is not None} | billing_facts(response)
            # A compaction with no usage is no event: the ledger models its cost.
            if stated.get("call_kind") == "compaction" and stated.keys() <= event.keys():
                return
            if "status" in stated.get("response", ()):
                stated.pop("result", None)  # The provider knows better whether its answer is complete.
            time = stated["event_time"].astimezone(UTC)
            line = json.dumps(stated | {"event_time": time.isoformat()}, separators=(",", ":")) + "\n"
            self._append(f"guard-{time:%Y-%m-%d}-{self._machine}.jsonl", line.encode())
            self._is_failing = False
        except Exception as error:
            self.lost_events += 1
            if not self._is_failing:
                cause = error.strerror if isinstance(error, OSError) else type(error).__name__
                logger.warning("Cost events are being lost: cannot write to %s (%s).", self._folder, cause)
            self._is_failing = True

    def _append(self, name: str, line: bytes) -> None:
        """One write to a file opened for appending: the system keeps other processes' lines out of it."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with (self._folder / name).open("a+b", buffering=0) as file:
            # Any process's failed write may have left half a line, which must not spoil this one.
            file.seek(max(0, file.tell() - 1))
            if file.read(1) not in (b"", b"\n"):
                line = b"\n" + line
            if file.write(line) < len(line):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
