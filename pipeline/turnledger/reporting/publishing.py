"""Keeps the out folder in step with the ledger, rendering only what has changed."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from turnledger.errors import TurnledgerError
from turnledger.files import write_atomically, writing_folder
from turnledger.ledger import Connection, Progress, fetch_dicts, set_variable
from turnledger.reporting.closed import read_closed_months
from turnledger.reporting.figures import Figures, read_ledger_figures, read_months, read_night
from turnledger.reporting.palette import Palette
from turnledger.reporting.rendering import fingerprint, render
from turnledger.resources import read_sql
from turnledger.settings import Settings

HEAD_BYTES = 1024


def publish_pages(
    connection: Connection, settings: Settings, out_dir: Path, progress: Progress
) -> tuple[list[Path], Path | None]:
    """Returns the pages written, and the latest month's review whether or not it is among them."""
    progress("Reading the figures for the pages")
    ledger, palette = read_ledger_figures(connection, settings), Palette()
    with _no_earlier_than_the_data(connection):
        live = read_months(connection, ledger, palette)
    months = _with_closed(connection, live)
    pages = [(_review_path(out_dir, month), "review.html", figures) for month, figures in months.items()]
    if live:
        night = read_night(connection, ledger, palette)
        pages.append((out_dir / f"nightly-{night.first('status')['day']}.html", "nightly.html", night))
    with writing_folder(out_dir, settings.wait_seconds):
        written = [
            _write_page(path, template, figures, progress)
            for path, template, figures in pages
            if not _is_current(path, figures)
        ]
        _remove_pages_without_data(connection, out_dir, months)
        written += _write_index(connection, out_dir, ledger, months)
    return written, _review_path(out_dir, max(months)) if months else None


def publish_review(
    connection: Connection, settings: Settings, out_dir: Path, month: str | None, progress: Progress
) -> Path:
    progress("Reading the figures for the review")
    ledger = read_ledger_figures(connection, settings)
    months = _with_closed(connection, read_months(connection, ledger, Palette()))
    if not months:
        raise TurnledgerError(
            "The ledger holds no calls, so there is no month to review. Load some: turnledger run PATH"
        )
    month = month or max(months)
    if month not in months:
        raise TurnledgerError(f"The ledger has no calls in {month}. It has calls in: {', '.join(months)}.")
    with writing_folder(out_dir, settings.wait_seconds):
        path = _write_page(_review_path(out_dir, month), "review.html", months[month], progress)
        _remove_pages_without_data(connection, out_dir, months)
        _write_index(connection, out_dir, ledger, months)
    return path


def current_months(connection: Connection, settings: Settings) -> dict[str, Figures]:
    """Every month as the ledger now has it, closed or not."""
    return read_months(connection, read_ledger_figures(connection, settings), Palette())


def _with_closed(connection: Connection, months: dict[str, Figures]) -> dict[str, Figures]:
    return dict(sorted((months | read_closed_months(connection)).items()))


@contextmanager
def _no_earlier_than_the_data(connection: Connection) -> Iterator[None]:
    """A backfill writes the page of its own night; it must not set the monthly reviews back."""
    [(given, latest)] = connection.execute(
        "select getvariable('as_of'), cast(greatest(as_of, data_ends_at) as varchar) from clock"
    ).fetchall()
    set_variable(connection, "as_of", latest)
    yield
    set_variable(connection, "as_of", given)


def _review_path(out_dir: Path, month: str) -> Path:
    return out_dir / f"review-{month}.html"


def _write_page(path: Path, template: str, figures: Figures, progress: Progress) -> Path:
    progress(f"Rendering {path.name}")
    write_atomically(path, figures.signed_page or render(template, figures))
    return path


def _marks(path: Path) -> dict[str, str]:
    """What a page of ours notes about itself in its head. Empty for a missing page, or a file that is not ours."""
    if not path.is_file():
        return {}
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES).decode(errors="replace")
    return dict(re.findall(r'<meta name="turnledger-(\w+)" content="([^"]*)">', head))


def _is_current(path: Path, figures: Figures) -> bool:
    if figures.signed_page:
        return path.is_file() and path.read_bytes() == figures.signed_page
    return _marks(path).get("figures") == fingerprint(figures)


def _nightly_pages(out_dir: Path) -> dict[date, Path]:
    """By day, newest first. A copy that someone saved under another name is theirs."""
    paths = sorted(out_dir.glob("nightly-????-??-??.html"), reverse=True)
    return {
        date.fromisoformat(day): path for path in paths if (day := _marks(path).get("day")) and path.stem.endswith(day)
    }


def _remove_pages_without_data(connection: Connection, out_dir: Path, months: dict[str, Figures]) -> None:
    """A nightly page is a record of its night, and stays until the last day of calls that it showed is unloaded."""
    days = {str(day) for (day,) in connection.execute("select distinct day from daily_spend").fetchall()}
    for path in _nightly_pages(out_dir).values():
        if not days or _marks(path).get("rests_on") not in {*days, None}:
            path.unlink()
    for path in out_dir.glob("review-????-??.html"):
        month = _marks(path).get("month")
        if month and month not in months and path == _review_path(out_dir, month):
            path.unlink()


def _write_index(connection: Connection, out_dir: Path, ledger: Figures, months: dict[str, Figures]) -> list[Path]:
    reviews = [
        {"file": page.name, "exists": page.is_file(), "is_current": _is_current(page, figures), "figures": figures}
        for month, figures in reversed(months.items())
        for page in [_review_path(out_dir, month)]
    ]
    restated = fetch_dicts(connection, read_sql("reports/open_restatements"))
    path, content = (
        out_dir / "index.html",
        render("index.html", ledger, reviews=reviews, nights=_nightly_pages(out_dir), restated=restated),
    )
    if path.is_file() and path.read_bytes() == content:
        return []
    write_atomically(path, content)
    return [path]
