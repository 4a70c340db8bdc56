"""The demo's review finds each story planted in its traffic."""

import pytest

from report_pages import Page


@pytest.fixture(scope="module")
def demo(module_books):
    return module_books.project.demo()


@pytest.mark.parametrize(
    "story",
    [
        "Estimates are drifting in support_assistant",
        "claude-sonnet-4-5, per million tokens, first used on 15 September: input from $2.40 to $2.85",
        "contract_review lost $",
        "on claude-opus-4-5, 8\N{EN DASH}30 September: billed at the list price",
        "A logging gap of $7.85 on gpt-4.1, 16\N{EN DASH}18 September",
        "The dearest case was sales_copilot",
    ],
)
def test_the_latest_review_tells_each_story(demo, story):
    assert story in Page(demo.review).text()


def test_the_month_before_has_neither_the_drift_nor_the_rate_change(demo):
    findings = Page(demo.review.with_name("review-2026-08.html")).text()
    assert "No drift was found" in findings
    assert "Rates changed" not in findings


def test_the_nightly_page_shows_the_open_incident(demo):
    assert "support_assistant" in Page(demo.review.with_name("nightly-2026-09-30.html")).text("incidents")


def test_every_page_says_that_it_is_synthetic(demo):
    assert [("Synthetic data" in Page(path).text()) for path in demo.pages] == [True] * 5
