"""Progress on standard error: one changing line on a terminal, an occasional line in a log."""

import shutil
import sys
import time

QUIET_SECONDS = 1.0
TERMINAL_INTERVAL, LOG_INTERVAL = 0.1, 5.0


class ProgressLine:
    def __init__(self) -> None:
        self._next_at = time.monotonic() + QUIET_SECONDS
        self._is_shown = False

    def __call__(self, message: str) -> None:
        if (now := time.monotonic()) < self._next_at:
            return
        if sys.stderr.isatty():
            sys.stderr.write(f"\r\033[K{message[: shutil.get_terminal_size().columns - 1]}")
            self._is_shown, self._next_at = True, now + TERMINAL_INTERVAL
        else:
            sys.stderr.write(f"{message}\n")
            self._next_at = now + LOG_INTERVAL
        sys.stderr.flush()

    def clear(self) -> None:
        if self._is_shown:
            sys.stderr.write("\r\033[K")
            self._is_shown = False
