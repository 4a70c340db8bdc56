"""What each prompt would have read from the provider's cache, and written to it."""

from dataclasses import dataclass

import numpy as np

from turnledger.replay.arrays import Flags, Numbers, Rows, previous, stream_totals
from turnledger.replay.history import EVERY_ROW, History, Prompts
from turnledger.replay.levers import Levers
from turnledger.replay.tariffs import INPUT, LONG_WRITE, WRITE, CacheTerms
from turnledger.replay.traffic import Traffic

# Providers cache no shorter prompt, and round what they read to blocks that are smaller than this.
LEAST_CACHED_TOKENS = 1024
BLOCK_TOKENS = 128


@dataclass(frozen=True)
class Split:
    """Prompts by how they are billed: read up to `read`, written up to `cached`, and plain input up to `size`."""

    size: Numbers
    read: Numbers
    cached: Numbers
    write_class: Rows

    def times(self, factor: Numbers) -> "Split":
        size, read, cached = (np.rint(tokens * factor) for tokens in (self.size, self.read, self.cached))
        return Split(size, read, cached, self.write_class)


class CacheHabits:
    """What the log shows of the application rather than of the provider: how much of each prompt it asks to have
    cached, where it changed a prompt's earlier part, and how much other conversations had cached for it."""

    def __init__(self, traffic: Traffic, terms: CacheTerms) -> None:
        log, size = traffic.cache, traffic.input
        self.is_used = stream_totals(log.read + log.written, traffic.opens_stream) > 0
        # A stream with no write may only have read what others wrote, unless what it reads grows.
        reads_more = stream_totals(~traffic.opens_stream & (log.read > previous(log.read)), traffic.opens_stream) > 0
        self.bills_writes = (stream_totals(log.written, traffic.opens_stream) > 0) | (log.logs_writes & ~reads_more)
        # The provider's least prompt and its blocks are taken to hold unless the stream shows otherwise.
        is_small = [(tokens > 0) & (tokens < LEAST_CACHED_TOKENS) for tokens in (log.read, log.read + log.written)]
        self.least = np.where(stream_totals(is_small[0] | is_small[1], traffic.opens_stream), 0, LEAST_CACHED_TOKENS)
        is_uneven = stream_totals(log.read % BLOCK_TOKENS, traffic.opens_stream) > 0
        self.block = np.where(self.is_used & ~self.bills_writes & ~is_uneven, BLOCK_TOKENS, 1)
        # A provider that caches by itself keeps the whole prompt, and logs no write.
        self.cached = np.where(self.bills_writes, log.read + log.written, size * (self.is_used & (size >= self.least)))
        self.tail = size - self.cached
        history = size - traffic.fixed - traffic.new
        is_alone = traffic.stream_end - traffic.stream_start == 1
        self.covers_history = (self.cached > 0) & (is_alone | (self.tail <= traffic.new + history / 2))
        self.lifetime = np.where(log.is_long, terms.long, terms.short)
        is_alive = _is_alive(traffic, self.lifetime) & ~traffic.is_model_changed
        reusable = np.minimum(previous(self.cached), size)
        shortfall = reusable - log.read
        self.is_changed = is_alive & ~traffic.follows_compaction & (shortfall >= LEAST_CACHED_TOKENS)
        # A change keeps its distance from whichever end of the history it was nearer.
        is_late = shortfall < log.read - traffic.fixed
        self.changed_tail = np.where(self.is_changed & is_late, shortfall, 0)
        self.changed_at = np.where(self.is_changed & ~is_late, log.read, np.inf)
        common = np.maximum(traffic.fixed, log.read[traffic.stream_start])
        self.shared = np.minimum(log.read, common)
        self.was_shared_warm = log.quiet_seconds <= self.lifetime
        self.was_cold = ~is_alive
        self.is_modelled = self.is_used & ~traffic.opens_stream & ~self.is_changed


def _is_alive(traffic: Traffic, lifetime: Numbers) -> Flags:
    return ~traffic.opens_stream & (traffic.idle_seconds <= previous(lifetime))


class Cache:
    def __init__(
        self, traffic: Traffic, habits: CacheHabits, history: History, levers: Levers, terms: CacheTerms
    ) -> None:
        log, cut = traffic.cache, history.fixed_cut
        is_turned_on = ~habits.covers_history & levers.caches
        is_long = log.is_long if levers.model is None else log.is_long & terms.offers_long
        lifetime = np.where(is_long, terms.long, terms.short)
        if levers.cache_lifetime is not None:
            lifetime = np.minimum(levers.cache_lifetime, np.where(is_long | terms.offers_long, terms.long, terms.short))
            is_long = lifetime > terms.short
        is_billed = np.where(habits.is_used & (levers.model is None), habits.bills_writes, terms.bills_writes)
        self.write_class = np.where(is_long, LONG_WRITE, np.where(is_billed, WRITE, INPUT))
        self.is_lifetime_cut: Flags = lifetime < (levers.cache_lifetime or 0)
        is_used = (habits.is_used | levers.caches) & (levers.cache != "off")
        self._tail = np.where(habits.covers_history, habits.tail, 0)
        self._most = np.where(habits.covers_history | is_turned_on, np.inf, np.maximum(habits.cached - cut, 0))
        self._most[~is_used] = 0
        self._least, self._block = habits.least, habits.block
        self._is_alive = _is_alive(traffic, lifetime) & (~traffic.is_model_changed | (levers.model is not None))
        self._changed_tail = habits.changed_tail
        self._changed_at = np.maximum(habits.changed_at - cut, 0)
        self._fixed = np.where(history.fixed >= self._least, history.fixed, 0)
        # A history that the application rewrote starts differently, wherever no cache was there to show how.
        is_unseen = traffic.follows_compaction | ~habits.covers_history | habits.was_cold
        self._unchanged = np.where(history.content.is_rewritten & is_unseen, self._fixed, np.inf)
        self._unchanged = np.minimum(self._unchanged, self._changed_at)
        self._shared = np.maximum(habits.shared - cut, 0)
        is_warm = log.quiet_seconds <= lifetime
        if levers.caches:
            is_gained = is_warm & (log.common >= self._least) & ~(habits.was_shared_warm & habits.is_used)
            self._shared = np.maximum(self._shared, np.minimum(self._fixed, log.common) * is_gained)
        # Only of the fixed prompt is it known when it was last used, and so whether a shorter lifetime would keep it.
        is_shorter = lifetime < habits.lifetime
        self.is_read_lost: Flags = is_shorter & is_warm & traffic.opens_stream & (self._shared > 2 * history.fixed)
        self._shared = np.where(is_shorter, np.minimum(self._shared, self._fixed * is_warm), self._shared)

    def turns(self, prompts: Prompts, summarised_in_cache: Flags) -> Split:
        cached = self._cached(prompts.size, EVERY_ROW)
        read = self._read(previous(cached), prompts.stable, EVERY_ROW)
        # A summariser that shares the conversation's cache has just left the fixed prompt in it.
        warmed = prompts.compacted[summarised_in_cache]
        fixed = np.minimum(self._fixed[warmed], self._changed_at[warmed])
        read[warmed] = np.maximum(read[warmed], self._readable(fixed, warmed))
        return Split(prompts.size, np.minimum(read, cached), cached, self.write_class)

    def instead(self, prompts: Prompts, turns: Split, size: Numbers, is_in_cache: Flags | bool) -> Split:
        """Requests of that size, sent on the uncompacted history where each compaction happened."""
        rows = prompts.compacted
        cached = self._cached(size, rows) * is_in_cache
        read = self._read(turns.cached[rows - 1], prompts.stable_before, rows)
        return Split(size, np.minimum(read, cached), cached, self.write_class[rows])

    def _cached(self, size: Numbers, rows: Rows | slice) -> Numbers:
        cached: Numbers = np.minimum(size - self._tail[rows], self._most[rows])
        cached[cached < self._least[rows]] = 0
        return cached

    def _read(self, last_cached: Numbers, stable: Numbers, rows: Rows | slice) -> Numbers:
        kept = np.maximum(last_cached - self._changed_tail[rows], np.minimum(last_cached, self._fixed[rows]))
        kept = np.minimum(np.minimum(kept, stable), self._unchanged[rows])
        return np.where(self._is_alive[rows], self._readable(kept, rows), self._shared[rows])

    def _readable(self, prefix: Numbers, rows: Rows | slice) -> Numbers:
        return np.where(prefix < self._least[rows], 0, np.floor(prefix / self._block[rows]) * self._block[rows])
