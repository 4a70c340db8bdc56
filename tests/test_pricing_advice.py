"""The advice for missing rates, followed to the letter, prices the usage and changes no other price."""

import re
from decimal import Decimal

import pytest

from books import event
from turnledger.pricing.advice import rows_to_add

M = 1_000_000


def follow(advice, rates, separator):
    """What a careful user does with the advice, taking every missing rate to be 9."""
    lines = rates.splitlines()
    for added in re.findall(r"# Add to the end of the header .*: (.+)", advice):
        names = added.split(" and ")
        lines = [separator.join([lines[0], *names]), *(line + separator * len(names) for line in lines[1:])]
    for line, names in re.findall(r"# On line (\d+) fill in (.+)", advice):
        cells = lines[int(line) - 1].split(separator)
        for name in names.split(" and "):
            cells[lines[0].split(separator).index(name)] = "9"
        lines[int(line) - 1] = separator.join(cells)
    return "".join(f"{line}\n" for line in lines) + advice.replace("RATE", "9")


CASES = {
    "no file": ("", [event(input=M, output=M), event(model="@cf/new", input=M, service_tier="batch")], 27),
    "other columns": (
        "Notes;Output (per 1M);Model;Input\nx;1;m2;1,5\n",
        [event(input=M), event(model="m2", input=M)],
        "10.5",
    ),
    "a column to add": ("model,input\nm1,1\n", [event(input=M, service_tier="flex", web_searches_actual=1000)], 18),
    "a blank cell": ("model,input,output\nm1,1,\n", [event(input=2 * M, read=M, output=M)], 19),
    "a lapsed row": (
        "model,valid_until,input\nm1,2026-08-11,1\n",
        [event(input=M, at="2026-08-10T12:00:00Z"), event(input=M)],
        10,
    ),
    "a later row": (
        "model,valid_from,input\nm1,2026-08-13,1\n",
        [event(model="m1-20260101", input=M, at=f"2026-08-{day}T12:00:00Z") for day in (12, 14)],
        10,
    ),
    "between two rows": (
        "model,provider,valid_from,valid_until,input\nm1,acme,,2026-08-12 06:00,1\nm1,acme,2026-08-20,,2\n",
        [event(provider="acme", input=M, at=f"2026-08-{day}T12:00:00Z") for day in (11, 12, 21)],
        12,
    ),
    "another seller": ("", [event(model="gpt-4o", input=M, provider="acme"), event(model="gpt-4o", input=M)], "11.5"),
    "a band": (
        "model,input\nclaude-sonnet-4-5,1\n",
        [event(model="anthropic/claude-sonnet-4-5", input=size) for size in (M // 10, M)],
        "9.1",
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_following_the_advice(books, case):
    rates, records, cost = CASES[case]

    def gaps(totals):
        return [gap for gap in totals.missing_rates if gap["rate_source"] == "unpriced" or gap["has_contract"]]

    totals = books.load(records, rates=rates or None, settings='timezone = "Europe/Berlin"').totals
    books.write("rates.csv", follow(rows_to_add(gaps(totals)), rates, ";" if ";" in rates else ","))
    totals = books.project.load().totals
    assert (totals.cost, totals.unpriced_tokens) == (Decimal(cost), 0)
    assert [gap for gap in gaps(totals) if gap["provider"] != "openai"] == []
