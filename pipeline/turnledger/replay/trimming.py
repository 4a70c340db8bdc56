"""Where an application already drops old history, as a sliding window does.

Its prompts then grow by less than each turn adds. Taken at face value, such turns would look free to keep, and their
prefix fit to cache.
"""

from dataclasses import dataclass

import numpy as np

from turnledger.replay.arrays import Flags, Numbers, latest, previous, stream_totals

# A stream trims by habit when, from its first stall on, one turn in this many stalls.
HABIT_TURNS = 5


@dataclass(frozen=True)
class Trimming:
    is_trimmed: Flags
    new: Numbers
    is_new_guessed: Flags  # By habit, and the log has no parts: each call may as well stand alone.


def find_trimming(
    opens_stream: Flags, is_step: Flags, size: Numbers, fixed: Numbers, new: Numbers, reply: Numbers
) -> Trimming:
    """`is_step` marks the turns that add to a history: not a stream's first, a retry or the first after compacting."""
    growth, last_reply = size - previous(size), previous(reply)
    stalls = is_step & (growth <= new / 2)
    if not stalls.any():
        return Trimming(stalls, new, stalls)
    has_stalled = stalls[latest(stalls | opens_stream)]
    count = stream_totals(stalls, opens_stream)
    is_habit = is_step & (count > 1) & (HABIT_TURNS * count >= stream_totals(is_step & has_stalled, opens_stream))
    # New content that was inferred from the growth is no evidence about it.
    is_hidden = new <= np.maximum(growth - last_reply, 0)
    is_trimmed = stalls | (is_habit & np.where(is_hidden, has_stalled, growth < new + last_reply / 2))
    seen = (is_step | opens_stream) & ~has_stalled
    usual = np.rint(stream_totals(new * seen, opens_stream) / stream_totals(seen, opens_stream))
    guessed = np.minimum(np.maximum(new, usual), size - fixed)
    return Trimming(is_trimmed, np.where(is_trimmed & is_hidden, guessed, new), is_habit & is_trimmed & is_hidden)
