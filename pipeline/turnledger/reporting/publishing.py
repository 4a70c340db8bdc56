"""Keeps the out folder in step with the ledger, rendering only what has changed."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from turnledger.budgets.status import require_no_later_data
from turnledger.errors import TurnledgerError, UsageError
from turnledger.files import write_atomically, writing_folder
from turnledger.ledger import Connection, Progress, fetch_dicts, read_info, set_variable
from turnledger.refresh.months import month_revisions
from turnledger.reporting import folder
from turnledger.reporting.closed import read_closed_months
from turnledger.reporting.figures import Figures, Owner
from turnledger.reporting.folder import marks, review_path
from turnledger.reporting.reading import INDEX_QUERIES, Reader
from turnledger.reporting.rendering import fingerprint, render, spend_mark
from turnledger.reporting.wording import listed
from turnledger.resources import read_sql
from turnledger.settings import Settings


def publish_pages(
    connection: Connection, settings: Settings, out_dir: Path, progress: Progress
) -> tuple[list[Path], Path | None]:
    """Returns the pages written, and the latest month's review whether or not it is among them."""
    stamp, record = _stamp(connection, settings), folder.read_record(out_dir)
    if record.get("stamp") == stamp and record.get("pages") == folder.listing(out_dir):
        return [], record["latest"] and review_path(out_dir, record["latest"])
    progress("Reading the figures for the pages")
    publisher = _Publisher(connection, settings, out_dir, progress)
    reader = publisher.reader
    with _no_earlier_than_the_data(connection):
        live = reader.outlines()
        months = _with_closed(connection, live)
        sources = _sources(connection, live)
        due = {
            month: figures
            for month, figures in months.items()
            if figures.signed_page or not folder.is_as_left(record, review_path(out_dir, month), month, sources)
        }
        reader.complete({month: figures for month, figures in due.items() if not figures.signed_page})
    night = reader.night() if live else None
    with writing_folder(out_dir, settings.wait_seconds):
        with _no_earlier_than_the_data(connection):
            for month, figures in due.items():
                publisher.refresh_review(reader, month, figures)
            sources |= publisher.refresh_owners(record)
        if night:
            publisher.refresh_night(night)
        publisher.finish(months)
        folder.write_record(out_dir, stamp=stamp, months=sources, latest=max(months, default=None))
    return publisher.written, review_path(out_dir, max(months)) if months else None


def publish_review(
    connection: Connection,
    settings: Settings,
    out_dir: Path,
    month: str | None,
    progress: Progress,
    *,
    workload: str | None = None,
    team: str | None = None,
) -> Path:
    if workload is not None and team is not None:
        raise UsageError("A page has one owner: give a workload or a team, not both.")
    owner = Owner("workload", workload) if workload is not None else Owner("team", team) if team is not None else None
    progress("Reading the figures for the review")
    publisher = _Publisher(connection, settings, out_dir, progress)
    months = _with_closed(connection, publisher.reader.months(only=INDEX_QUERIES))
    if not months:
        raise TurnledgerError(
            "The ledger holds no calls, so there is no month to review. Load some: turnledger run PATH"
        )
    reader = Reader(connection, settings, owner) if owner else publisher.reader
    known = reader.months(only=["totals"]) if owner else months
    if owner and not known:
        raise _unknown_owner(connection, owner)
    month = month or max(known)
    if month not in known:
        whose = f"The {owner.kind} {owner.name}" if owner else "The ledger"
        raise TurnledgerError(f"{whose} has no calls in {month}. It has calls in: {', '.join(known)}.")
    if not known[month].signed_page:
        require_no_later_data(connection, month)
    figures = known[month] if known[month].signed_page else reader.months(month)[month]
    with writing_folder(out_dir, settings.wait_seconds):
        path = publisher.refresh_review(reader, month, figures, is_forced=True)
        publisher.finish(months)
    return path


def current_review(connection: Connection, settings: Settings, month: str) -> Figures | None:
    """A month as the ledger now has it, closed or not, ready to render."""
    reader = Reader(connection, settings)
    if figures := reader.months(month).get(month):
        reader.add_details(figures)
    return figures


class _Publisher:
    """Writes and removes pages. The caller holds the folder's lock."""

    def __init__(self, connection: Connection, settings: Settings, out_dir: Path, progress: Progress) -> None:
        self._connection, self._settings, self._out_dir, self._progress = connection, settings, out_dir, progress
        self.reader = Reader(connection, settings)
        self.written: list[Path] = []

    def refresh_review(self, reader: Reader, month: str, figures: Figures, *, is_forced: bool = False) -> Path:
        path = review_path(self._out_dir, month, figures.owner)
        if not figures.signed_page:
            reader.add_details(figures)
        if is_forced or not _is_current(path, figures):
            self._progress(f"Rendering {path.name}")
            self._write(path, figures.signed_page or render("review.html", figures))
        return path

    def refresh_owners(self, record: dict[str, Any]) -> dict[str, str]:
        """An owner's page, once asked for, follows the ledger, so nothing that was pruned or unloaded stays in it.

        Returns the sources by page name. They are the owner's own: a whole review's lists may end before its rows.
        """
        pages, sources = folder.review_pages(self._out_dir), {}
        for owner in dict.fromkeys(owner for _, owner in pages.values() if owner):
            reader = Reader(self._connection, self._settings, owner)
            of_months = _sources(self._connection, reader.outlines())
            for path, month in ((path, month) for path, (month, whose) in pages.items() if whose == owner):
                if month not in of_months:
                    path.unlink()
                    continue
                sources[path.name] = of_months[month]
                if not folder.is_as_left(record, path, path.name, sources):
                    self.refresh_review(reader, month, reader.months(month)[month])
        return sources

    def refresh_night(self, night: Figures) -> None:
        path = self._out_dir / f"nightly-{night.first('status')['day']}.html"
        if not _is_current(path, night):
            self._progress(f"Rendering {path.name}")
            self._write(path, render("nightly.html", night))

    def finish(self, months: dict[str, Figures]) -> None:
        self._remove_pages_without_data(months)
        self._write_index(months)

    def _remove_pages_without_data(self, months: dict[str, Figures]) -> None:
        """A nightly page is a record of its night, and stays until the last day of calls that it showed is unloaded."""
        days = {str(day) for (day,) in self._connection.execute("select distinct day from daily_spend").fetchall()}
        for path in folder.nightly_pages(self._out_dir).values():
            if not days or marks(path).get("rests_on") not in {*days, None}:
                path.unlink()
        for path, (month, _) in folder.review_pages(self._out_dir).items():
            if month not in months:
                path.unlink()

    def _write_index(self, months: dict[str, Figures]) -> None:
        pages = folder.review_pages(self._out_dir)
        reviews = [
            {
                "file": path.name,
                "exists": path.is_file(),
                "is_current": bool(figures.signed_page) or marks(path).get("spend") == spend_mark(figures),
                "figures": figures,
                "owners": {page.name: owner for page, (of, owner) in pages.items() if owner and of == month},
            }
            for month, figures in reversed(months.items())
            for path in [review_path(self._out_dir, month)]
        ]
        restated = fetch_dicts(self._connection, read_sql("reports/open_restatements"))
        nights = folder.nightly_pages(self._out_dir)
        content = render("index.html", self.reader.ledger, reviews=reviews, nights=nights, restated=restated)
        path = self._out_dir / "index.html"
        if not path.is_file() or path.read_bytes() != content:
            self._write(path, content)

    def _write(self, path: Path, content: bytes) -> None:
        write_atomically(path, content)
        self.written.append(path)


def _stamp(connection: Connection, settings: Settings) -> str:
    """Of everything that the pages depend on."""
    state = connection.execute(read_sql("reports/stamp")).fetchall()
    return fingerprint([state, sorted(read_info(connection).items()), settings.model_dump_json()])


def _sources(connection: Connection, outlines: dict[str, Figures]) -> dict[str, str]:
    """For each month, a text that changes whenever its page may have."""
    inputs, revisions = read_info(connection).get("inputs"), month_revisions(connection, outlines)
    return {month: fingerprint([figures, inputs, revisions[month]]) for month, figures in outlines.items()}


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


def _is_current(path: Path, figures: Figures) -> bool:
    if figures.signed_page:
        return path.is_file() and path.read_bytes() == figures.signed_page
    return marks(path).get("figures") == fingerprint(figures)


def _unknown_owner(connection: Connection, owner: Owner) -> TurnledgerError:
    rows = connection.execute(
        f"select {owner.kind} as name from daily_spend where name is not null group by name "
        "order by jaro_winkler_similarity(lower(name), lower(?)) desc, name",
        [owner.name],
    ).fetchall()
    names = [name for (name,) in rows]
    known = f"The ledger has: {listed(names[:5], len(names))}." if names else "No call names one: log team."
    return TurnledgerError(f"No call belongs to the {owner.kind} {owner.name!r}. {known}")
