"""How large each prompt would have been, and how much of its start would have been the same as last time.

A stream is a running total of content. A prompt that starts afresh at row s holds the fixed prompt, what was carried
over, and the content from s on, and is never larger than the prompt that was logged.
"""

from dataclasses import dataclass

import numpy as np

from turnledger.replay.arrays import Flags, Numbers, Peaks, Rows, changes, follow, latest, previous, sums_before
from turnledger.replay.levers import Levers
from turnledger.replay.traffic import Traffic

# For how many turns after a compaction new content above the usual counts as re-reading.
REREAD_TURNS = 10
# A smaller cut than to this share changes the cost less than modelling a logged compaction afresh would.
MOVING_SHARE = 0.9
TRIGGER_SHARE = 0.8
EVERY_ROW = slice(None)


@dataclass(frozen=True)
class Content:
    """Each prompt's size and new part, before any lever."""

    size: Numbers
    new: Numbers
    is_rewritten: Flags  # The application compacted or shortened its history here.

    @classmethod
    def logged(cls, traffic: Traffic) -> "Content":
        has_fallen = ~traffic.opens_stream & (traffic.input < previous(traffic.input))
        return cls(traffic.input, traffic.new, has_fallen | traffic.is_trimmed)

    @classmethod
    def uncompacted(cls, traffic: Traffic, where: Flags, usual_new: Numbers, usual_share: Numbers) -> "Content":
        """With logged compactions undone, and of the new content just after them only its usual share."""
        logged, undone = cls.logged(traffic), traffic.follows_compaction & where
        new = np.where(is_rereading(traffic) & where, np.rint(traffic.new * usual_share), traffic.new)
        # Where the log has no parts, the turn's own content is hidden in the compacted prompt.
        new = np.where(undone & (new == 0), usual_new, new)
        before = previous(traffic.input)
        restored = np.where(undone, before + previous(traffic.output) + new - traffic.input, new - traffic.new)
        restored = np.cumsum(restored)
        restored -= restored[latest(traffic.opens_stream | is_reset(traffic) | (traffic.follows_compaction & ~where))]
        size = np.maximum(traffic.input + restored, traffic.fixed + new)
        return cls(size, new, logged.is_rewritten & ~undone)


def is_reset(traffic: Traffic) -> Flags:
    """Half or more of the history went, with no compaction logged."""
    kept, had = traffic.input - traffic.fixed, previous(traffic.input) - traffic.fixed
    return ~traffic.opens_stream & ~traffic.follows_compaction & (had > 0) & (2 * kept <= had)


def is_rereading(traffic: Traffic) -> Flags:
    last = latest(traffic.follows_compaction | traffic.opens_stream | is_reset(traffic))
    since: Rows = traffic.turn - traffic.turn[last]
    return traffic.follows_compaction[last] & (since > 0) & (since <= REREAD_TURNS)


def logged_thresholds(traffic: Traffic, shortened: Numbers, usual_new: Numbers) -> Numbers:
    """The size that set off each stream's logged compactions, where prompts of the size `shortened` would move them.

    Infinite for other streams, and for one that compacted well under a size that it sent: no threshold did that.
    """
    starts, compacted = np.flatnonzero(traffic.opens_stream), traffic.follows_compaction
    unsent = previous(traffic.input + traffic.output) + np.where(traffic.new > 0, traffic.new, usual_new)
    least_unsent = np.minimum.reduceat(np.where(compacted, unsent, np.inf), starts)
    most_sent = np.maximum.reduceat(traffic.input, starts)
    is_moved = np.logical_or.reduceat(
        compacted & (previous(shortened) <= MOVING_SHARE * previous(traffic.input)), starts
    )
    is_moved &= least_unsent >= TRIGGER_SHARE * most_sent
    thresholds = np.where(is_moved, np.maximum(most_sent + 1, (most_sent + least_unsent) / 2), np.inf)
    return np.repeat(thresholds, np.diff(starts, append=len(traffic)))


@dataclass(frozen=True)
class Prompts:
    size: Numbers
    stable: Numbers  # The start that no lever changed since the previous call. Infinite if none changed anything.
    compacted: Rows
    size_before: Numbers  # At each compacted row, had it been sent as it was.
    stable_before: Numbers


class History:
    """Applies every history lever but compaction once, so that many thresholds can be tried on the result."""

    def __init__(self, traffic: Traffic, content: Content, levers: Levers, reread: Numbers) -> None:
        self._traffic, self.content = traffic, content
        self.fixed = traffic.fixed if levers.fixed_tokens is None else np.minimum(traffic.fixed, levers.fixed_tokens)
        self.fixed_cut = traffic.fixed - self.fixed
        # Where old history went, the change in size hides the reply and the new content that came.
        added = content.new + previous(traffic.billing.text_output) * (content.is_rewritten & traffic.opens_turn)
        self._growth = np.maximum(np.where(traffic.opens_stream, 0, content.size - previous(content.size)), added)
        self._total = np.cumsum(self._growth)
        self._origin = self.fixed + content.new - self._total
        self._cleared_after = levers.clear_tool_results
        self._size = content.size - self.fixed_cut
        self._restarts = np.zeros(len(traffic), bool)
        if self._cleared_after is not None:
            self._clear_tool_results(self._cleared_after, levers.tool_result_share or 0)
        starts = traffic.stream_start
        if levers.fresh_after is not None:
            is_fresh = traffic.opens_turn & ~traffic.opens_stream & (traffic.idle_seconds > levers.fresh_after)
            starts = latest(is_fresh | traffic.opens_stream)
            size = self._size_from(starts, EVERY_ROW, reread[starts])
            is_smaller = (starts > traffic.stream_start) & (size < self._size)
            self._size, self._restarts = np.where(is_smaller, size, self._size), is_smaller & is_fresh
        self._kept_turns = levers.keep_last
        if self._kept_turns is not None:
            self._window_start = traffic.turn_start(-self._kept_turns)
            size = self._size_from(self._window_start, EVERY_ROW, 0)
            is_sliding = (self._window_start > traffic.stream_start) & (self._window_start >= starts)
            self._window_size = np.where(is_sliding, size, np.inf)

    def _clear_tool_results(self, turns: int, assumed_share: float) -> None:
        traffic, new = self._traffic, self.content.new
        results = np.where(np.isnan(traffic.tool_results), np.rint(new * assumed_share), traffic.tool_results)
        results = np.minimum(results, new)
        self._results_before = sums_before(results)
        self._cleared = self._results_before[traffic.turn_start(1 - turns)]
        # Results from before the application's own compaction or reset were gone already.
        held_from = latest(
            traffic.opens_stream | is_reset(traffic) | (traffic.follows_compaction & self.content.is_rewritten)
        )
        gone = np.maximum(self._cleared - self._results_before[held_from], 0)
        self._size = np.maximum(self._size - gone, self.fixed + new)
        # The cache is lost from the first result that a turn clears: this far from the previous prompt's end.
        first = np.searchsorted(self._results_before[1:], previous(self._cleared), side="right").clip(max=len(new) - 1)
        is_clearing = ~traffic.opens_stream & (self._cleared > previous(self._cleared))
        self._edited_tail = np.where(is_clearing, previous(self._total) - self._total[first] + results[first], -np.inf)

    def _size_from(self, starts: Rows, rows: Rows | slice, carried: Numbers | float) -> Numbers:
        size: Numbers = (self._origin.take(starts) + carried) + self._total[rows]
        if self._cleared_after is not None:
            size -= np.maximum(self._cleared[rows] - self._results_before[starts], 0)
        return size

    def _sent(self, rows: Rows | slice, starts: Rows, carried: Numbers | None) -> tuple[Numbers, Numbers]:
        """Those rows' sizes and stable starts, each given its last compaction, or else its stream's first row."""
        size, restarts = self._size[rows], self._restarts[rows]
        if carried is not None:
            compacted = self._size_from(starts, rows, carried.take(starts))
            size, restarts = np.minimum(size, compacted), restarts & (size <= compacted)
        if self._kept_turns is not None:
            # What a restart carries over stands for the exchange before it, and leaves the window when that would.
            has_slid = (self._window_start[rows] >= starts) & (self._window_size[rows] < size)
            size = np.where(has_slid, self._window_size[rows], size)
            restarts = np.where(has_slid, self._traffic.opens_turn[rows], restarts)
        return size, np.where(restarts, self.fixed[rows], np.inf)

    def _cut_by_clearing(self, rows: Rows | slice, size: Numbers, last_size: Numbers, stable: Numbers) -> Numbers:
        edited = np.maximum(last_size - self._edited_tail[rows], self.fixed[rows])
        return np.where(size < last_size + self._growth[rows], np.minimum(stable, edited), stable)

    def prompts(self, thresholds: Numbers | None = None, carried: Numbers | None = None) -> Prompts:
        """With a compaction wherever a prompt reaches its row's threshold. Each leaves `carried` tokens of history."""
        traffic = self._traffic
        compacted, starts = traffic.rows[:0], traffic.stream_start
        if thresholds is not None and carried is not None:
            compacted = self._find_compactions(thresholds, carried)
            marks = traffic.opens_stream.copy()
            marks[compacted] = True
            starts, carried = latest(marks), np.where(traffic.opens_stream, np.inf, carried)
        size, stable = self._sent(EVERY_ROW, starts, carried)
        size_before, stable_before = self._sent(compacted, starts[compacted - 1], carried)
        if self._cleared_after is not None:
            stable = self._cut_by_clearing(EVERY_ROW, size, previous(size), stable)
            stable_before = self._cut_by_clearing(compacted, size_before, size[compacted - 1], stable_before)
        stable[compacted] = self.fixed[compacted]
        return Prompts(size, stable, compacted, size_before, stable_before)

    def _find_compactions(self, thresholds: Numbers, carried: Numbers) -> Rows:
        """What follows a compaction depends only on where it was. So each row that could be one is given its
        successor, all at once, and the chains are then followed from each stream's first."""
        traffic = self._traffic
        rows = np.flatnonzero((self._size >= thresholds) & traffic.opens_turn & ~traffic.opens_stream)
        if not len(rows):
            return rows
        firsts = np.flatnonzero(changes(traffic.stream_start[rows]))
        lengths = np.diff(firsts, append=len(rows))
        ends, reach = np.repeat(firsts + lengths, lengths), int(lengths.max())
        excess = self._total[rows] - thresholds[rows]
        needed = -(self._origin[rows] + carried[rows])
        successors = Peaks(excess, reach).first_reaching(needed, np.arange(1, len(rows) + 1))
        if self._cleared_after is not None:
            # From here on, results that came after the compaction are being cleared in their turn.
            clearing_from = np.searchsorted(rows, traffic.turn_start(self._cleared_after)[rows])
            later = Peaks(excess - self._cleared[rows], reach).first_reaching(
                needed - self._results_before[rows], clearing_from
            )
            successors = np.where(successors < clearing_from, successors, later)
        if self._kept_turns is not None:
            # From here on, the window has left the compaction behind.
            sliding_from = np.searchsorted(rows, traffic.turn_start(max(self._kept_turns, 1))[rows])
            full = np.append(np.flatnonzero(self._window_size[rows] >= thresholds[rows]), len(rows))
            successors = np.where(successors < sliding_from, successors, full[np.searchsorted(full, sliding_from)])
            openers = full[np.searchsorted(full, firsts)]
            firsts = openers[openers < ends[firsts]]
        return rows[follow(np.where(successors < ends, successors, len(rows)), firsts)]
