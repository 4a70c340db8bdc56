"""Steps along many streams at once. Streams lie end to end in one array, so none of these loops over calls."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Token counts are floats, which hold them exactly and can also be infinite.
Numbers = NDArray[np.float64]
Flags = NDArray[np.bool_]
Rows = NDArray[np.int64]


def previous(values: Numbers) -> Numbers:
    """Each row's predecessor. A stream's first row gets another stream's value, which the caller must not use."""
    return np.concatenate([values[:1], values[:-1]])


def changes(values: NDArray[Any]) -> Flags:
    """The first row, and those that differ from the one before."""
    return np.append(True, values[1:] != values[:-1])[: len(values)]


def latest(flags: Flags) -> Rows:
    """The last flagged row at or before each row."""
    return np.maximum.accumulate(np.where(flags, np.arange(len(flags)), 0))


def sums_before(values: Numbers) -> Numbers:
    """The sum of all rows before each row, and then that of all rows."""
    return np.concatenate([[0.0], np.cumsum(values)])


def stream_totals(values: Numbers | Flags, opens_stream: Flags) -> Numbers:
    """Each row's stream's sum."""
    streams = np.cumsum(opens_stream) - 1
    totals: Numbers = np.bincount(streams, values).astype(np.float64)[streams]
    return totals


class Peaks:
    """Finds where a series first reaches a level, from any start, in as many steps as `reach` has binary digits."""

    def __init__(self, values: Numbers, reach: int) -> None:
        # Level k holds the highest of the 2**k values from each row on. Past the end, any level is reached.
        self._levels = [np.append(values, np.inf)]
        while (span := 2 ** (len(self._levels) - 1)) * 2 <= reach:
            wider = self._levels[-1].copy()
            np.maximum(wider[:-span], self._levels[-1][span:], out=wider[:-span])
            wider[-span:] = np.inf
            self._levels.append(wider)

    def first_reaching(self, levels: Numbers, starts: Rows) -> Rows:
        """Where that is `reach` rows away or more, the answer is only known to be at least as far."""
        found = starts.copy()
        for power in reversed(range(len(self._levels))):
            found += (self._levels[power].take(found) < levels) * 2**power
        return found


def follow(successors: Rows, starts: Rows) -> Rows:
    """Every row on the chains from `starts`, in order. A chain ends at len(successors).

    The stride doubles each round, so a chain of a million links takes twenty.
    """
    end = len(successors)
    strides, visited = np.append(successors, end), starts
    while len(reached := (landed := strides.take(visited))[landed < end]):
        visited, strides = np.concatenate([visited, reached]), strides.take(strides)
    return np.sort(visited)
