"""The engine's input: whole conversations, as one array per fact. It is the same for logs and for a plan."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from turnledger.replay.arrays import Flags, Numbers, Rows, latest


@dataclass(frozen=True)
class Billing:
    """What prices a call, apart from its prompt."""

    card: Rows
    moment: Numbers  # Microseconds since 1970.
    text_output: Numbers
    reasoning: Numbers
    is_counted: Flags  # Other calls only set the scene: they are unpriced, or outside the days asked for.


@dataclass(frozen=True)
class CacheLog:
    """How each call used the provider's cache. All zero for one that did not."""

    read: Numbers
    written: Numbers
    is_long: Flags  # The stream's latest write, this one included, had the long lifetime.
    common: Numbers  # The start of the prompt that is known to be the same in other conversations.
    quiet_seconds: Numbers  # Since any conversation last sent this workload's fixed prompt to this model.
    logs_writes: Flags  # Some call of this workload to this model logged a write.


@dataclass(frozen=True)
class Audio:
    """A prompt starts with `text` tokens. Whatever its size, the rest holds the logged share of audio."""

    text: Numbers
    share: Numbers
    read_share: Numbers

    @classmethod
    def logged(cls, size: Numbers, fixed: Numbers, read: Numbers, audio: Numbers, read_audio: Numbers) -> "Audio":
        text = np.minimum(fixed, np.where(read_audio > 0, np.minimum(size - audio, read - read_audio), size - audio))
        share = audio / (size - text).clip(1)
        return cls(text, share, np.where(read > text, read_audio / (read - text).clip(1), share))

    def of(self, rows: Rows | slice, fixed_cut: Numbers) -> "Audio":
        return Audio(np.maximum(self.text - fixed_cut, 0)[rows], self.share[rows], self.read_share[rows])

    def tokens(self, size: Numbers, read: Numbers) -> tuple[Numbers, Numbers]:
        """Those sent afresh, and those read from the cache."""
        audio = np.rint(np.maximum(size - self.text, 0) * self.share)
        read_audio = np.rint(np.maximum(read - self.text, 0) * self.read_share).clip(audio - (size - read), audio)
        return audio - read_audio, read_audio


@dataclass(frozen=True)
class SideCalls:
    """Calls that are not steps of a history: logged summarising calls, and those with no prompt size."""

    billing: Billing
    input: Numbers
    read: Numbers
    written: Numbers
    is_long: Flags
    is_summary: Flags
    is_other_model: Flags  # Than that of the turn that it follows.
    audio: Audio | None
    follows: Rows  # The stream's last turn before it, or -1.


@dataclass(frozen=True)
class Traffic:
    """A row per turn call, in the order of each stream."""

    billing: Billing
    conversation: Rows  # Numbered from 0, rising.
    group: Rows  # The workload, model and policy version, which share their assumptions.
    opens_stream: Flags
    opens_turn: Flags  # False for a retry, and for the later calls of a planned turn.
    is_live: Flags  # The stream was active in the last day of the data.
    idle_seconds: Numbers
    is_model_changed: Flags
    input: Numbers
    output: Numbers
    fixed: Numbers
    new: Numbers
    tool_results: Numbers  # Part of `new`. NaN where it was not logged.
    estimate: Numbers  # What the application counted, or the input where it logged no count.
    follows_compaction: Flags  # The first prompt that a logged compaction shrank.
    is_trimmed: Flags  # The application dropped old history here, with no compaction.
    is_new_guessed: Flags
    cache: CacheLog
    audio: Audio | None = None
    side: SideCalls | None = None

    def __len__(self) -> int:
        return len(self.input)

    @cached_property
    def rows(self) -> Rows:
        return np.arange(len(self))

    @cached_property
    def stream_start(self) -> Rows:
        return latest(self.opens_stream)

    @cached_property
    def stream_end(self) -> Rows:
        """One past the stream's last row."""
        ends = np.append(np.flatnonzero(self.opens_stream)[1:], len(self))
        return np.repeat(ends, np.diff(ends, prepend=0))

    @cached_property
    def turn(self) -> Rows:
        """Counted through all streams."""
        return np.cumsum(self.opens_turn) - 1

    @cached_property
    def _turn_starts(self) -> Rows:
        return np.append(np.flatnonzero(self.opens_turn), len(self))

    def turn_start(self, offset: int) -> Rows:
        """The first row of the turn `offset` turns on, held between the stream's start and its end."""
        starts: Rows = self._turn_starts.take(self.turn + offset, mode="clip")
        return starts.clip(self.stream_start, self.stream_end)
