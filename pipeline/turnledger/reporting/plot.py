"""Charts as plain SVG. Marks are placed in percent, so a chart fills any width while its text keeps its size.

Money becomes a float here, to place a mark; every amount that a page states stays decimal.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from itertools import accumulate
from typing import Any, Self

from markupsafe import Markup, escape

from turnledger.formatting import SYMBOLS
from turnledger.reporting import wording
from turnledger.reporting.figures import Figures
from turnledger.reporting.palette import FAINT, INK, MUTED, RULE

Number = int | float | Decimal
MOST_TICKS = 5
BAR_WIDTH = 0.76  # Of the room that a column has.


@dataclass(frozen=True)
class Axis:
    place: Callable[[Any], float]
    """From 0 at the left or bottom to 100."""
    ticks: Sequence[tuple[Any, str]]
    title: str = ""
    step: float = 0
    """The room for one column."""

    @classmethod
    def numbers(
        cls, high: Number, low: Number = 0, name: Callable[[float], str] = wording.short, title: str = ""
    ) -> Self:
        """From `low` to `high`, each widened to a round number."""
        span = float(high) - float(low) or 1
        power = 10.0 ** math.floor(math.log10(span / MOST_TICKS))
        sizes = (1, 2, 2.5, 5, 10) if power >= 10 else (1, 2, 5, 10)
        step = next(power * size for size in sizes if power * size * MOST_TICKS >= span)
        step = max(step, 1) if isinstance(high, int) else step
        first = math.floor(float(low) / step)
        last = max(math.ceil(float(high) / step), first + 1)
        ticks = [(count * step, name(count * step)) for count in range(first, last + 1)]
        return cls(lambda value: 100 * (float(value) / step - first) / (last - first), ticks, title)

    @classmethod
    def tokens(cls, high: Number) -> Self:
        return cls.numbers(math.ceil(high))

    @classmethod
    def shares(cls, high: Number, low: Number = 0) -> Self:
        return cls.numbers(float(high), low, lambda ratio: f"{wording.short(100 * ratio)}%")

    @classmethod
    def money(cls, high: Number, figures: Figures, low: Number = 0) -> Self:
        symbol = SYMBOLS.get(figures.currency, "")
        title = "" if symbol else figures.currency

        def name(amount: float) -> str:
            has_cents = 0.05 <= high <= 2.5 and amount
            return "−" * (amount < 0) + symbol + (f"{abs(amount):.2f}" if has_cents else wording.short(abs(amount)))

        return cls.numbers(float(high), low, name=name, title=title)

    @classmethod
    def wide_range(cls, high: int, title: str) -> Self:
        """Logarithmic, but with a place for 0."""
        ticks = [0, *(size * 10**power for power in range(len(str(high)) + 1) for size in (1, 3))]
        top = next(tick for tick in ticks if tick >= high)
        ticks = [tick for tick in ticks if tick <= top and (top <= 300 or str(tick)[0] != "3")]
        named = [(tick, wording.short(tick)) for tick in ticks]
        return cls(lambda value: 100 * math.log1p(value) / math.log1p(top), named, title)

    @classmethod
    def labels(
        cls, values: Sequence[Any], name: Callable[[Any], str] = str, title: str = "", every: int | None = None
    ) -> Self:
        """One place for each value, in order."""
        step = 100 / len(values)
        places = {value: step * (index + 0.5) for index, value in enumerate(values)}
        ticks = [(value, name(value)) for value in values[:: every or math.ceil(len(values) / 7)]]
        return cls(places.__getitem__, ticks, title, step)

    @classmethod
    def days(cls, first_day: date, last_day: date) -> Self:
        days = [first_day + timedelta(offset) for offset in range((last_day - first_day).days + 1)]
        return cls.labels(days, wording.short_day, every=7)


class Plot:
    """Marks are drawn in the order in which they are added."""

    def __init__(self, x: Axis, y: Axis, height: int = 170) -> None:
        self.x, self.y, self.height = x, y, height
        self._paths: dict[str, list[str]] = {}
        self._marks: list[str] = []

    def column(self, x: Any, low: Number, high: Number, colour: str) -> None:
        width = min(self.x.step * BAR_WIDTH, 12)
        left = self.x.place(x) - width / 2
        self._path(f'fill="{colour}"', f"M{left:.2f} {self._down(low):.2f}V{self._down(high):.2f}h{width:.2f}")
        self._path(f'fill="{colour}"', f"V{self._down(low):.2f}z")

    def stack(self, x: Any, parts: Iterable[tuple[Number, str]]) -> None:
        """Heights and their colours, from the bottom up."""
        low = 0.0
        for height, colour in parts:
            if height:
                self.column(x, low, low + float(height), colour)
                low += float(height)

    def line(self, xs: Sequence[Any], ys: Sequence[Number], colour: str, *, dashed: bool = False) -> None:
        if len(xs) == 1:
            self.dot(xs[0], ys[0], colour)
        elif xs:
            style = 'stroke-width="1.5" stroke-dasharray="4 3"' if dashed else 'stroke-width="2"'
            self._path(f'fill="none" stroke="{colour}" {style}', f"M{self._points(xs, ys)}")

    def band(self, xs: Sequence[Any], lows: Sequence[Number], highs: Sequence[Number], colour: str) -> None:
        if xs:
            outline = self._points([*xs, *reversed(xs)], [*lows, *reversed(highs)])
            self._path(f'fill="{colour}" fill-opacity=".16"', f"M{outline}z")

    def zone(self, low: Number, high: Number) -> None:
        """A grey band across the whole chart."""
        self._path(f'fill="{MUTED}" fill-opacity=".12"', f"M0 {self._down(low):.2f}H100V{self._down(high):.2f}H0z")

    def whisker(self, x: Any, low: Number, high: Number, colour: str) -> None:
        self._path(f'stroke="{colour}" stroke-width="1.5"', f"M{self._points([x, x], [low, high])}")

    def rule(self, y: Number, name: str = "", colour: str = MUTED, indent: int = 0) -> None:
        """A dashed level. `indent` moves its name to the right, away from that of a close one."""
        self._path(f'stroke="{colour}" stroke-dasharray="3 3"', f"M0 {self._down(y):.2f}H100")
        if name:
            self._marks.append(_text(0, self._down(y), name, "start halo", 2 + indent, -5))

    def dot(self, x: Any, y: Number, colour: str, *, hollow: bool = False, faint: bool = False) -> None:
        paint = f'fill="#fff" stroke="{colour}"' if hollow else f'fill="{colour}"' + ' opacity=".6"' * faint
        self._marks.append(f'<circle cx="{self.x.place(x):.1f}%" cy="{self._down(y):.1f}%" r="3" {paint}/>')

    def label(self, x: Any, y: Number, text: str) -> None:
        """Above the point, on the side that has room."""
        across = self.x.place(x)
        side = "end" if across > 75 else "start" if across < 25 else "middle"
        self._marks.append(_text(across, self._down(y), text, f"{side} halo", 0, -8))

    def svg(self, label: str) -> Markup:
        grid = "".join(f"M0 {self._down(value):.2f}H100" for value, _ in self.y.ticks)
        paths = {f'stroke="{RULE}"': [grid]} | self._paths
        texts = [_text(0, self._down(value), name, "end", -8, 4) for value, name in self.y.ticks]
        texts += [_text(self.x.place(value), 100, name, "middle", 0, 18) for value, name in self.x.ticks]
        texts += [_text(50, 100, self.x.title, "middle", 0, 35)] * bool(self.x.title)
        texts += [_text(0, 0, self.y.title, "start", 0, -7)] * bool(self.y.title)
        return Markup(
            f'<svg class="plot{" titled" * bool(self.x.title)}" height="{self.height}" role="img" '
            f'aria-label="{escape(label)}"><svg viewBox="0 0 100 100" preserveAspectRatio="none">'
            + "".join(f'<path {style} d="{"".join(steps)}"/>' for style, steps in paths.items())
            + f"</svg>{''.join(self._marks + texts)}</svg>"
        )

    def _down(self, y: Number) -> float:
        return 100 - self.y.place(y)

    def _points(self, xs: Sequence[Any], ys: Sequence[Number]) -> str:
        return " ".join(f"{self.x.place(x):.2f} {self._down(y):.2f}" for x, y in zip(xs, ys, strict=True))

    def _path(self, style: str, steps: str) -> None:
        self._paths.setdefault(style, []).append(steps)


def meter(part: Number | None, whole: Number | None, colour: str) -> Markup:
    """A bar for a table's cell, beside the figure that it draws."""
    if not part or not whole or part < 0:
        return Markup()
    return _cell_drawing(_bar(0, min(100, 100 * float(part) / float(whole)), colour))


def waterfall(amounts: Sequence[Decimal]) -> list[Markup]:
    """Cells for a table: the start, each step and the end. Only steps have bars, so no bar is cut short."""
    levels = [float(level) for level in accumulate(amounts, initial=Decimal())]
    low, span = min(levels), max(levels) - min(levels) or 1
    places = [100 * (level - low) / span for level in levels]
    steps = [
        _upright(start, 0, 50) + _upright(end, 50, 100) + _bar(start, end, INK if amount > 0 else FAINT) * bool(amount)
        for start, end, amount in zip(places, places[1:], amounts, strict=False)
    ]
    first = _upright(places[0], 50, 100) + _level(places[0])
    last = _upright(places[-1], 0, 50) + _level(places[-1])
    return [_cell_drawing(marks) for marks in (first, *steps, last)]


def _cell_drawing(marks: str) -> Markup:
    return Markup(f'<svg aria-hidden="true">{marks}</svg>')


def _bar(start: float, end: float, colour: str) -> str:
    width = max(abs(end - start), 0.4)
    return f'<rect x="{min(start, end):.1f}%" y="50%" width="{width:.1f}%" height="12" fill="{colour}"/>'


def _level(across: float) -> str:
    return f'<circle cx="{across:.1f}%" cy="50%" r="4" fill="#fff" stroke="{INK}" stroke-width="2"/>'


def _upright(across: float, top: int, bottom: int) -> str:
    return f'<line x1="{across:.1f}%" x2="{across:.1f}%" y1="{top}%" y2="{bottom}%"/>'


def _text(across: float, down: float, text: str, classes: str, right: int, lower: int) -> str:
    return f'<text x="{across:.1f}%" y="{down:.1f}%" dx="{right}" dy="{lower}" class="{classes}">{escape(text)}</text>'
