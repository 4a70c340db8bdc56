"""What a review says. Each case has a month of its own in one ledger; amounts are worked out by hand."""

from decimal import Decimal

import pytest

from books import REFERENCE_EVENT, event
from report_pages import Page
from turnledger.reporting.wording import share

RATES = """model,valid_from,service_tier,region,above_tokens,input,cache_read,cache_write,output
m1,,,,,3,0.5,6,15
configured-model,,,,,3,,,15
free,,,,,0,0,0,0
repriced,,,,,2,,,10
repriced,2025-06-10T12:00:00Z,,,,2.125,,,10
repriced,2025-07-01,,,,2,,,10
varied,,,,,1,,,5
varied,,batch,,,0.5,,,2.5
varied,,,eu,,1.1,,,5.5
varied,,,,5000,2,,,10
"""


def at(month, day=12, time="12:00"):
    return f"2025-{month:02}-{day:02}T{time}:00Z"


def history_and_parts():
    """Inputs 1,000 and 2,000 (fixed 500 each, history 700); a late start of 4,000; a summariser of 1,000."""
    turn = {"at": at(1), "workload": "chat", "conversation": "a", "fixed": 500, "output": 200}
    return [
        event(**turn, turn=1, input=1000, estimate=1000, new=500),
        event(
            **turn,
            turn=2,
            input=2000,
            estimate=2000,
            new=800,
            attachment_tokens_estimated=300,
            tool_result_tokens_estimated=100,
        ),
        event(**turn | {"conversation": "late"}, turn=9, input=4000),
        event(**turn, turn=3, call_kind="compaction", input=1000),
    ]


def compacted(workload, month, before, reuse_turns):
    """Falls to 1,000 tokens, by a logged call that reads all and writes 100."""
    turn = {"at": at(month), "workload": workload, "conversation": workload, "output": 0}
    return [
        event(**turn, turn=1, input=before),
        event(**turn | {"output": 100}, turn=2, call_kind="compaction", input=before),
        *(event(**turn, turn=2 + later, input=1000) for later in range(reuse_turns)),
    ]


def estimated(workload, month, days, conversations, actual):
    return [
        event(at=at(month, day), workload=workload, conversation=f"c{day}-{n}", turn=1, estimate=1000, input=actual)
        | {"output_tokens_actual": 0}
        for day in days
        for n in range(conversations)
    ]


def rate_cases():
    call = {"input": 1000, "output": 10}
    return [
        event(at=at(6, 10, "11:00"), model="repriced", **call),
        event(at=at(6, 10, "13:00"), model="repriced", **call),
        event(at=at(7, 3), model="repriced", **call),
        event(at=at(8, 1), model="varied", **call),
        event(at=at(8, 2), model="varied", service_tier="batch", **call),
        event(at=at(8, 3), model="varied", region="eu", **call),
        event(at=at(8, 4), model="varied", input=9000, output=10),
        event(at=at(8, 5), model="varied", **call),
        *(event(at=at(8, day, time), model="deepseek-chat", **call) for day in (6, 7) for time in ("08:00", "20:00")),
    ]


@pytest.fixture(scope="module")
def review(module_books):
    cached = {"workload": "desk", "conversation": "m", "output": 0, "read": 0}
    module_books.load(
        [
            *history_and_parts(),
            *compacted("winner", 2, 101_000, 11),
            *compacted("loser", 2, 11_000, 1),
            *estimated("steady", 3, [1, 2], 20, 1010),
            *estimated("thin", 3, [1], 3, 1500),
            *estimated("drifter", 4, [1, 2, 3], 20, 1100),
            *estimated("drifter", 4, [4, 5, 6], 20, 1000),
            event(at=at(5, time="09:00"), turn=1, input=100_000, write=100_000, **cached),
            event(at=at(5, time="11:00"), turn=2, input=100_000, write=100_000, **cached),
            *rate_cases(),
            event(at=at(9), model="homemade", input=700, output=70),
            event(at=at(10), estimate=900),
            *estimated("thin", 11, [1], 3, 1500),
            *estimated("blip", 12, [1], 20, 1100),
            *(
                event(model="free", turn=n, input=9, write=9, **cached | {"conversation": "f"}, at="2026-01-05")
                for n in (1, 2)
            ),
            REFERENCE_EVENT,
        ],
        rates=RATES,
        settings="[variance]\nsilent_after_days = 1000\n",
    )
    module_books.project.publish()
    return lambda month, year=2025: Page(module_books.project.out_dir / f"review-{year}-{month:02}.html")


def test_spend_is_stated_with_what_it_assumes(review):
    # 8,000 in at 3 and 800 out at 15.
    findings = review(1).text()
    assert "We spent $0.04 on 4 calls. measured" in findings
    assert "All of the total assumes no cache" in findings
    assert "list prices" not in review(1).text("spend")
    assert "assumes no cache" not in review(5).text("headline") + review(5).text("spend")
    assert "of the total is at list prices" in review(8).text()


def test_history_names_both_denominators(review):
    findings = review(1).text()
    assert "history was 10.0% of input tokens and cost $0.0021, 5.8% of total spend. inferred" in findings
    assert "700 of the 7,000 input tokens of turn calls" in findings
    assert "The split is measured for 42.9% of the input" in findings
    assert "A further 50.0% of those tokens is unattributed" in findings


def test_where_the_money_went_adds_up_to_spend(review):
    page = review(1)
    *parts, total = (Decimal(row[1]) for row in page.table("spend-by-part-of-the-call"))
    # Fixed 1,500, history 700, new 900, attachments 300, tool results 100, unattributed 3,500; output; summariser.
    assert parts == [Decimal(micros) / 10**6 for micros in (4500, 2100, 2700, 900, 300, 10500, 9000, 6000)]
    assert total == sum(parts) == Decimal("0.036")


def test_a_losing_workload_is_named_although_the_total_is_positive(review):
    # winner: 11 × 0.30 − 0.3045 = 2.9955. loser: 0.03 − 0.0345 = −0.0045.
    findings = review(2).text()
    assert "Compactions lost money in loser, although in all 2 compactions saved a net $2.99. modelled" in findings
    assert "loser lost $0.0045 on 1 compaction" in findings
    assert "context_window_tokens" in findings


def test_a_pending_compaction_is_not_yet_a_loss(review):
    # The reference record: its compaction cost 0.05181, and no turn has been sent since.
    page = review(8, 2026)
    assert "1 compaction left us $0.05 behind so far" in page.text()
    assert "Earlier turns were not seen" in page.text()
    assert "Thresholds: compact at 14,000 tokens" in page.text("growth")


@pytest.mark.parametrize(
    ("month", "answer"),
    [
        (2, "Not enough data: no estimate could be compared"),
        (3, "No drift was found in the 1 group with enough data. measured Not enough data to judge 1 other group."),
        (4, "drifted in drifter. measured drifter on m1 had actual input 10.0% above its estimates from 1 April"),
        (4, "(resolved on 6 April)"),
        (11, "Not enough data: too few conversations"),
        (12, "Estimates left the tolerance, but no incident has opened. measured Watch blip on m1."),
    ],
)
def test_drift_is_never_called_fine_without_evidence(review, month, answer):
    assert answer in review(month).text()


def test_cache_misses_are_named_by_cause_and_workload(review):
    # 100,000 written again at 6 and not read at 0.50, of 1.20 in all.
    findings = review(5).text()
    assert "Cache misses cost $0.55, 45.8% of total spend. inferred" in findings
    assert "desk, with $0.55 from idling past the cache's lifetime" in findings
    assert "1 call missed the cache, at no extra cost" in review(1, 2026).text()
    assert "Cache misses are unknown: no cache fields were logged" in review(1).text()


def test_a_rate_change_is_named_even_at_midday_or_between_months(review):
    assert "repriced, per million tokens, first used on 10 June: input from $2.00 to $2.125." in review(6).text()
    assert "first used on 3 July: input from $2.125 to $2.00." in review(7).text()


def test_bands_tiers_regions_and_off_peak_hours_are_not_rate_changes(review, module_books):
    rates = "select count(distinct per_million) from daily_usage where token_class = 'input' and model = '{}'"
    assert [module_books.value(rates.format(model)) for model in ("varied", "deepseek-chat")] == [4, 2]
    assert "Rates changed" not in review(8).text()


def test_unpriced_spend_is_unknown_not_zero(review):
    page = review(9)
    assert "Spend is unknown: there is no rate" in page.text("headline")
    assert "770 unpriced tokens of homemade" in page.text()
    assert "output homemade,,,,,RATE,,,RATE" in page.text("quality")
    assert "$0" not in page.text("headline") + page.text("spend")


def test_estimates_alone_have_no_cost(review):
    assert "Spend is unknown: no usage was logged" in review(10).text()
    assert "1 estimate with no actual" in review(10).text()


def test_without_conversations_history_is_unknown_and_sections_say_what_to_log(review):
    page = review(6)
    assert "history cannot be told from these logs" in page.text()
    assert "Re-sent history" not in [row[0] for row in page.table("spend-by-part-of-the-call")]
    assert "unknown unknown" in page.text("spend")
    for section, field in [
        ("growth", "turn_number"),
        ("estimates", "input_tokens_estimated"),
        ("compactions", "compaction_triggered"),
        ("cache", "cached_tokens_actual"),
        ("conversations", "conversation_ref"),
    ]:
        assert field in page.text(section)


def test_a_month_is_whole_once_the_data_reaches_its_end(review):
    assert "Whole month." in review(2).text()
    assert "The ledger's first call is on 12 January" in review(1).text()
    assert "Partial month: the data ends on 12 August" in review(8, 2026).text()


def test_real_data_has_no_synthetic_banner(review):
    assert "Synthetic" not in review(1).text()


def test_a_share_is_not_rounded_to_none_or_all():
    assert [share(part, 100_000) for part in (0, 1, 99_999, 100_000)] == ["0.0%", "<0.1%", ">99.9%", "100.0%"]
