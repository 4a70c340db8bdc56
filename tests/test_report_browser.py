"""The pages in headless Chromium, on the demo and on the smallest and the most crowded ledger."""

import csv
import io
import os
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright
from pypdf import PdfReader

from books import Books, event
from report_pages import HOSTILE_NAMES, load_crowd
from turnledger import Project

PHONE = {"width": 320, "height": 640}
REVIEWS = ["demo", "team", "one call", "crowd", "hostile owner"]
PAGES = [*REVIEWS, "nightly", "index", "crowded nightly", "crowded index"]
# As long as each part can get: every caveat, the longest evidence, and all ten drivers.
FILL_THE_SUMMARY = """() => {
    const lengths = {
        ".period": 170, "#headline .answer": 250, "#headline .details": 480, "#trust > .finding .answer": 150,
        ".check small": 95, ".decision .details": 190, "#bridge .answer": 90,
    };
    for (const [selector, length] of Object.entries(lengths)) {
        const text = "$1,234 of the budget ".repeat(20).slice(0, length);
        document.querySelectorAll(selector).forEach(part => part.textContent = text);
    }
    const steps = document.querySelector("#bridge tbody");
    while (steps.rows.length < 12) steps.rows[1].after(steps.rows[1].cloneNode(true));
}"""
OPEN_EVERYTHING = "document.querySelectorAll('details').forEach(details => details.open = true)"


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    demo = Project(tmp_path_factory.mktemp("demo"))
    single, crowd = Books(tmp_path_factory.mktemp("single")), Books(tmp_path_factory.mktemp("crowd"))
    single.load([event(input=1000, output=10)], rates="model,input,output\nm1,3,15\n")
    load_crowd(crowd)
    return {
        "demo": demo.demo().review,
        "team": demo.review(team="Legal"),
        "nightly": demo.out_dir / "nightly-2026-09-30.html",
        "index": demo.out_dir / "index.html",
        "one call": single.project.review(),
        "crowd": crowd.project.publish().review,
        "hostile owner": crowd.project.review(team=HOSTILE_NAMES[-1]),
        "crowded nightly": crowd.project.out_dir / "nightly-2026-08-12.html",
        "crowded index": crowd.project.out_dir / "index.html",
    }


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        missing = pytest.fail if os.environ.get("CI") else pytest.skip
        missing("Install Chromium, or set CHROMIUM to its path.")
    with sync_playwright() as playwright:
        # Chromium will not start its sandbox as root.
        yield playwright.chromium.launch(executable_path=program, chromium_sandbox=os.geteuid() != 0)


@pytest.fixture
def tab(browser):
    context = browser.new_context(offline=True, viewport=PHONE)
    yield context.new_page()
    context.close()


@pytest.mark.parametrize("name", PAGES)
def test_a_page_asks_for_nothing_logs_nothing_fits_a_phone_and_is_accessible(paths, tab, name):
    requests, messages = [], []
    tab.on("request", lambda request: requests.append(request.url))
    for kind in ("console", "pageerror", "dialog"):
        tab.on(kind, messages.append)
    tab.goto(paths[name].as_uri())
    tab.evaluate(OPEN_EVERYTHING)
    assert tab.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert (requests, messages) == ([paths[name].as_uri()], [])
    assert paths[name].stat().st_size < 2_000_000
    assert tab.locator("table").count() == tab.locator(".scroll:has(table) + a[download]").count() > 0

    # Five hundred rows of one table tell axe-core no more than twenty do, and take it a minute.
    tab.evaluate("document.querySelectorAll('tbody tr:nth-child(n + 21)').forEach(row => row.remove())")
    violations = Axe().run(tab).response["violations"]
    serious = [found for found in violations if found["impact"] in ("serious", "critical")]
    assert [(found["id"], found["nodes"][0]["html"][:200]) for found in serious] == []


@pytest.mark.parametrize(
    ("name", "change"), [*((name, "") for name in REVIEWS), ("demo", FILL_THE_SUMMARY)], ids=[*REVIEWS, "fullest"]
)
def test_the_summary_fills_no_more_than_the_first_a4_sheet(paths, tab, name, change):
    tab.goto(paths[name].as_uri())
    tab.evaluate(change)
    ending = tab.locator("#bridge th, #bridge .empty").last.inner_text()
    following = tab.locator("nav + section h2").text_content()
    first, second = PdfReader(io.BytesIO(tab.pdf(prefer_css_page_size=True, page_ranges="1-2"))).pages
    assert [round(points / 72 * 25.4) for points in (first.mediabox.width, first.mediabox.height)] == [210, 297]

    def letters(text):
        return "".join(text.lower().split())

    assert letters(ending) in letters(first.extract_text()).partition("whyspendmoved")[2]
    assert letters(second.extract_text()).startswith(letters(following))


def test_hostile_names_are_shown_as_they_were_logged(paths, tab):
    tab.goto(paths["crowd"].as_uri())
    assert set(HOSTILE_NAMES) <= set(tab.locator("#spend tbody bdi").all_inner_texts())
    assert tab.locator("script, img").count() == 0


def test_a_table_downloads_with_full_digits_and_no_formula(paths, tab):
    tab.goto(paths["crowd"].as_uri())
    with tab.expect_download() as started:
        tab.get_by_role("link", name="Download CSV: Spend by workload").click()
    assert started.value.suggested_filename == "2026-08-spend-by-workload.csv"
    header, *rows = csv.reader(io.StringIO(started.value.path().read_text(encoding="utf-8-sig")))
    assert header[:2] == ["Workload", "Spend (USD, measured)"]
    assert ["'=1+1", "1"] in [row[:2] for row in rows]
    assert rows[-1][:2] == ["Total", "9.95"]


def test_a_conversation_opens_to_its_picture(paths, tab):
    tab.goto(paths["demo"].as_uri())
    third = tab.locator("#conversations details").nth(2)
    assert not third.locator(".plot").first.is_visible()
    third.locator("summary").click()
    assert third.locator(".plot").first.is_visible()


def test_no_table_of_the_demo_is_wider_than_a_desktop_page(paths, tab):
    tab.set_viewport_size({"width": 1000, "height": 800})
    tab.goto(paths["demo"].as_uri())
    tab.evaluate(OPEN_EVERYTHING)
    too_wide = "boxes => boxes.filter(box => box.scrollWidth > box.clientWidth).map(box => box.ariaLabel)"
    assert tab.locator(".scroll").evaluate_all(too_wide) == []


def test_a_conversation_shows_whether_it_is_open(paths, tab):
    tab.goto(paths["demo"].as_uri())
    marks = "[...document.querySelectorAll('.line')].map(line => getComputedStyle(line, '::before').content)"
    assert tab.evaluate(marks)[:3] == ['""', '"−"', '"+"']
