"""Which pages a run writes and removes, and what they may contain."""

import base64
import hashlib
import json
import os
import re
import shutil
from urllib.parse import quote

import duckdb
import pytest
from filelock import FileLock

from books import event
from report_pages import HOSTILE_NAMES, Page, load_crowd
from turnledger import AuditError
from turnledger.errors import TurnledgerError
from turnledger.files import LOCK_FILE, TEMP_SUFFIX, write_atomically, writing_folder
from turnledger.reporting import publishing, rendering
from turnledger.reporting.palette import Palette
from turnledger.reporting.reading import Reader
from turnledger.reporting.tables import csv_link

RATES = "model,valid_from,input,output\nm1,,1,0\n"


def dollars(amount, at, **fields):
    return event(at=at, input=amount * 1_000_000, output=0, **fields)


def names(paths):
    return [path.name for path in paths]


def pages(books):
    return {path.name: path.read_bytes() for path in books.project.out_dir.glob("*.html")}


def test_a_run_renders_only_what_changed(books, monkeypatch):
    project, out = books.project, books.project.out_dir
    books.load([dollars(1, "2026-07-05T10:00:00Z"), dollars(2, "2026-08-05T10:00:00Z")], rates=RATES)
    first = project.publish()
    assert names(first.pages) == ["review-2026-07.html", "review-2026-08.html", "nightly-2026-08-05.html", "index.html"]
    assert first.review == out / "review-2026-08.html"
    assert (project.publish().pages, project.publish().review) == ([], first.review)

    before = pages(books)
    shutil.rmtree(out)
    project.publish()
    assert pages(books) == before

    (out / "review-2026-07.html").unlink()
    assert names(project.publish().pages) == ["review-2026-07.html"]

    books.load([dollars(50, "2026-08-06T10:00:00Z", workload="newcomer")], name="logs/more.jsonl")
    project.review("2026-07")
    assert "August 2026 partial, to 6 August; page out of date" in Page(out / "index.html").text()
    assert names(project.publish().pages) == ["review-2026-08.html", "nightly-2026-08-06.html", "index.html"]
    assert pages(books)["review-2026-07.html"] == before["review-2026-07.html"]

    monkeypatch.setattr(rendering, "_design_fingerprint", lambda: "another template")
    assert len(project.publish().pages) == 4


def test_unloaded_data_loses_its_pages_and_other_files_stay(books):
    project, out = books.project, books.project.out_dir
    books.load([dollars(1, "2026-07-05T10:00:00Z")], name="july.jsonl", rates=RATES)
    books.load([dollars(2, "2026-08-05T10:00:00Z")], name="august.jsonl")
    project.publish()
    shutil.copy(out / "review-2026-08.html", out / "review-2026-08-signed.html")
    (out / "review-2020-01.html").write_text("Someone's own notes")

    project.unload(books.path / "august.jsonl")
    project.publish()
    kept = {"index.html", "review-2026-08-signed.html", "review-2020-01.html"}
    assert set(pages(books)) == kept | {"review-2026-07.html", "nightly-2026-07-05.html"}
    with pytest.raises(TurnledgerError, match=r"no calls in 2026-08\. It has calls in: 2026-07\."):
        project.review("2026-08")

    project.unload(books.path / "july.jsonl")
    assert project.publish().review is None
    assert set(pages(books)) == kept
    assert "The ledger holds no calls" in Page(out / "index.html").text()
    with pytest.raises(TurnledgerError, match="no month to review"):
        project.review()


def test_a_thin_last_day_is_compared_with_the_same_hours_in_the_projects_zone(books):
    earlier = [
        dollars(amount, f"2026-08-{day:02}T{time}:00+09:00")
        for day in range(1, 10)
        for amount, time in ((2, "01:00"), (10, "15:00"))
    ]
    books.load([*earlier, dollars(3, "2026-08-10T02:30:00+09:00")], rates=RATES, settings='timezone = "Asia/Tokyo"')

    def night(day, as_of=None):
        books.project.publish(as_of=as_of)
        return Page(books.project.out_dir / f"nightly-{day}.html").text()

    thin = night("2026-08-10")
    assert "We spent $3.00 on 1 call by 02:30" in thin
    assert "By that time of day, the 7 days before averaged $2.00" in thin
    assert "The day before cost $12.00 in all, and the 7 days before $12.00 a day" in thin
    assert "Not enough data to check estimates" in thin
    assert "We spent $2.00 on 1 call by 12:00" in night("2026-08-04", "2026-08-04T12:00")
    assert "the 2 days before $12.00 a day" in night("2026-08-04", "2026-08-04")
    silent = night("2026-08-20", "2026-08-20")
    assert "The last calls were on 10 August 2026" in silent
    assert "1 incident is open" in silent
    assert "No call was logged" in night("2026-01-01", "2026-01-01")


@pytest.fixture(scope="module")
def crowd(module_books):
    load_crowd(module_books)
    return [Page(path) for path in module_books.project.publish().pages[1:]]


def test_five_hundred_workloads_make_a_small_page_that_still_adds_up(crowd):
    review = crowd[0]
    assert len(review.source) < 600_000
    # 10,000 tokens each at 1 a million; 5 × 1.00 + 495 × 0.01 in all.
    assert "493 other workloads $4.93" in review.text("spend")
    assert "Total $9.95" in review.text("spend")


def test_hostile_names_stay_text(crowd):
    review, nightly, _ = crowd
    for name in HOSTILE_NAMES:
        assert name in review.text("spend")
        assert name in nightly.text("spend")
    assert "'=1+1,,RATE" in review.text("quality")


def test_pages_load_nothing_and_run_nothing(crowd):
    for page in crowd:
        assert not {tag for tag, _ in page.tags} & {"script", "img", "image", "link", "iframe", "use"}
        assert not [name for _, found in page.tags for name in found if name.startswith(("on", "style", "src"))]
        assert all(re.fullmatch(r"#\w+|[\w-]+\.html|data:text/csv;.*", link) for link in page.values("a", "href"))
        [style] = re.findall(r"<style>(.*?)</style>", page.source, re.DOTALL)
        digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
        assert f"default-src 'none'; style-src 'sha256-{digest}'" in " ".join(
            filter(None, page.values("meta", "content"))
        )


def test_every_chart_is_labelled_with_its_finding(crowd):
    labels = [found.get("aria-label") for _, found in crowd[0].tags if found.get("role") == "img"]
    assert "Spend peaked at $9.95 on 12 August. Daily spend by workload." in labels
    assert all(labels)


def test_a_workload_keeps_its_colour_when_its_rank_changes():
    palette = Palette()
    assert palette.assign(["a", "b"]) == {"a": 1, "b": 2}
    assert palette.assign(["c", "b"]) == {"c": 3, "b": 2}
    crowded = palette.assign(list("defghab"))
    assert (crowded["a"], crowded["b"], len(set(crowded.values()))) == (1, 2, 7)


def test_a_failed_write_leaves_the_old_file_and_says_why(tmp_path, monkeypatch):
    def disk_is_full(descriptor):
        raise OSError(28, "No space left on device")

    page = tmp_path / "index.html"
    page.write_text("old")
    (tmp_path / f".index.html.dead{TEMP_SUFFIX}").write_text("half")
    monkeypatch.setattr(os, "fsync", disk_is_full)
    with pytest.raises(TurnledgerError, match="No space left"), writing_folder(tmp_path, 0):
        write_atomically(page, b"new")
    assert page.read_text() == "old"
    assert not list(tmp_path.glob(f"*{TEMP_SUFFIX}"))


def test_a_second_writer_is_told_of_the_first(tmp_path):
    with FileLock(tmp_path / LOCK_FILE), pytest.raises(TurnledgerError, match="Another run"):
        writing_folder(tmp_path, 0).__enter__()


def test_parts_that_miss_the_total_publish_nothing(books):
    books.load([event(input=1000, output=10)], rates="model,input,output\nm1,3,15\n")
    books.project.reconcile()
    with duckdb.connect(books.project.ledger_path) as connection:
        connection.execute("update daily_spend set cost = cost + 0.01")
    with pytest.raises(AuditError, match=r"miss its total by 0\.01"):
        books.project.publish()
    assert not list(books.path.glob("out/*.html"))


def test_erasing_from_a_closed_page_reaches_its_csvs_and_spares_an_equal_amount(books):
    books.load([dollars(12, "2026-07-31", conversation="12", turn=1)], name="logs/12.jsonl", rates=RATES)
    books.load([dollars(1, "2026-07-31", conversation="conv_secret")], name="logs/conv_secret.jsonl")
    books.project.close("2026-07")
    for reference in ("12", "conv_secret"):
        books.project.prune(conversation=reference)
    page = Page(books.project.review("2026-07"))
    assert [(row[0], row[-1]) for row in page.table("the-costliest-conversations")] == [
        ("erased", "12"),
        ("erased", "1"),
    ]
    assert "conv_secret" not in page.source


def test_a_run_with_nothing_new_reads_no_figures(books, monkeypatch):
    books.load([dollars(1, "2026-07-05")], rates=RATES)
    review = books.project.run(books.path / "logs").review
    monkeypatch.setattr(publishing, "Reader", None)
    assert books.project.run(books.path / "logs").review == review


def test_a_month_closed_before_a_query_existed_stays_in_the_index(books):
    books.load([dollars(7, "2026-07-31")], rates=RATES)
    books.project.close("2026-07")
    with duckdb.connect(books.project.ledger_path) as connection:
        [(stored,)] = connection.execute("select figures from closings").fetchall()
        figures = {name: json.loads(stored)[name] for name in ("currency", "timezone", "is_synthetic", "rows")}
        figures["rows"] = {"totals": figures["rows"]["totals"]}
        connection.execute("update closings set figures = ?", [json.dumps(figures)])
    shutil.rmtree(books.project.out_dir)
    books.project.publish()
    index = Page(books.project.out_dir / "index.html").text()
    assert "July 2026 closed; perhaps partial, to 00:00 on 31 July $7.00" in index


def test_a_csv_column_never_mixes_currencies_silently():
    body = "".join(f'<tr><td data-value="-2" data-unit="{unit}">x</td></tr>' for unit in ("USD", "EUR"))
    assert csv_link([("Rate", None)], body).endswith(quote("Rate,Rate currency\r\n-2,USD\r\n-2,EUR\r\n", safe=","))


def test_a_run_reads_the_summaries_of_changed_months_only(books, monkeypatch):
    read, complete = [], Reader.complete
    monkeypatch.setattr(Reader, "complete", lambda self, months: (read.append([*months]), complete(self, months)))
    calls = [dollars(1, f"2026-{month:02}-05", conversation=f"c{month}-{n}") for month in (6, 7, 8) for n in range(4)]
    books.load(calls, rates=RATES)
    books.project.publish()
    books.load([dollars(2, "2026-08-06", conversation="new")], name="logs/new.jsonl")
    books.project.publish()
    books.load([dollars(1, "2026-07-06", conversation="c7-0")], name="logs/late.jsonl")
    books.project.publish()
    assert read == [["2026-06", "2026-07", "2026-08"], ["2026-08"], ["2026-07", "2026-08"]]

    kept = pages(books)
    shutil.rmtree(books.project.out_dir)
    books.project.publish()
    assert [name for name, page in pages(books).items() if name.startswith("review") and page != kept[name]] == []
