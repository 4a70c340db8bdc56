"""Why spend moved, by hand. Per 1,000 tokens m1 costs 1 uncached, 0.1 cached and 5 out; m2 costs three times that."""

import random
from collections import Counter
from decimal import Decimal

import pytest

from books import event

RATES = """model,valid_from,input,cache_read,output,web_search_per_thousand
m1,,1000,100,5000,500
m2,,3000,300,15000,
dearer,,1000,100,5000,
dearer,2026-08-01,1500,100,5000,
plain,,1000,,5000,
late,2026-08-01,1000,100,5000,
"""


def calls(number, tokens=1000, **fields):
    return [{"input": tokens, "output": 0, "read": 0} | fields] * number


# July's calls, August's, and the drivers that are not zero.
CASES = {
    "more_calls": (calls(2), calls(5), {"volume": 3}),
    "longer": (calls(2), calls(2, 4000), {"tokens_per_call": 6}),
    "wordier": (calls(1, output=100), calls(1, output=300), {"tokens_per_call": 1}),
    "new_model": (calls(2), calls(1) + calls(1, model="m2"), {"model_mix": 2}),
    "model_dropped": (calls(1) + calls(1, model="m2"), calls(2), {"model_mix": -2}),
    "cached": (calls(2), calls(2, read=500), {"cache_efficiency": Decimal("-0.9")}),
    "repriced": (calls(2, model="dearer"), calls(2, model="dearer"), {"rates": 1}),
    # 1 becomes 2 with twice the calls, 4 at twice the size, 2.2 half cached, and 3.2 at the new rate.
    "everything": (
        calls(1, model="dearer"),
        calls(2, 2000, model="dearer", read=1000),
        {"volume": 1, "tokens_per_call": 2, "cache_efficiency": Decimal("-1.8"), "rates": 1},
    ),
    "launched": ([], calls(3), {"new_workloads": 3}),
    "retired": (calls(4), [], {"ended_workloads": -4}),
    "searching": (calls(1), calls(1, web_searches_actual=4), {"fees": 2}),
    "priced_late": (calls(1) + calls(6, model="late"), calls(1) + calls(6, model="late"), {"unpriced": 6}),
    "never_priced": (calls(1), calls(1) + calls(9, model="mystery"), {"volume": 9, "unpriced": -9}),
    "to_unpriced": (calls(4), calls(1) + calls(3, model="mystery"), {"unpriced": -3}),
    "from_unpriced": (calls(3, model="mystery"), calls(3), {"unpriced": 3}),
    "class_unpriced": (calls(2, model="plain"), calls(2, model="plain", read=500), {"unpriced": -1}),
}


def dated(records, day, **fields):
    return [
        event(**record | fields, at=f"{day}T12:00:00Z", request_id=f"{day}-{n}") for n, record in enumerate(records)
    ]


@pytest.fixture(scope="module")
def ledger(module_books):
    events = [
        record
        for name, (july, august, _) in CASES.items()
        for record in dated(july, "2026-07-31", workload=name) + dated(august, "2026-08-31", workload=name)
    ]
    events += dated(calls(1), "2026-07-30", workload="moved", team="old")
    events += dated(calls(2), "2026-08-30", workload="moved", team="new")
    module_books.load(events, rates=RATES)
    return module_books


def drivers(books, view, condition="true"):
    sql = f"select driver, sum(amount) from {view} where {condition} group by driver having sum(amount) <> 0"
    return dict(books.rows(sql))


@pytest.mark.parametrize("name", CASES)
def test_each_change_lands_on_its_own_driver(ledger, name):
    assert drivers(ledger, "owner_bridges", f"scope = 'workload' and name = '{name}'") == CASES[name][2]


def test_a_workload_that_changes_team_is_new_only_to_the_team(ledger):
    assert drivers(ledger, "owner_bridges", "scope = 'team' and name = 'new'") == {"new_workloads": 2}
    assert drivers(ledger, "owner_bridges", "scope = 'team' and name = 'old'") == {"ended_workloads": -1}
    expected = Counter(volume=1)
    for *_, moves in CASES.values():
        expected.update(moves)
    assert drivers(ledger, "spend_bridge") == {driver: amount for driver, amount in expected.items() if amount}


def test_a_part_month_meets_the_same_days_and_pruning_changes_nothing(books):
    events = dated(calls(2), "2026-07-10") + dated(calls(50), "2026-07-11") + dated(calls(3), "2026-08-10")
    books.load(events, rates=RATES, settings="[retention]\ndays = 5")
    assert drivers(books, "spend_bridge") == {"volume": 1}
    assert books.project.prune().calls == 52
    assert drivers(books, "spend_bridge") == {"volume": 1}


def test_a_late_day_and_a_new_one_reach_the_bridges_of_both_months(books):
    """The 30th of March meets all of February."""
    books.load(
        dated(calls(9), "2026-01-05") + dated(calls(2), "2026-02-28") + dated(calls(3), "2026-03-01"), rates=RATES
    )
    sql = "select amount from spend_bridge where driver in ('volume', 'new_workloads') and amount <> 0 order by month"
    assert books.rows(sql) == [(-7,), (3,)]
    books.load(dated(calls(1), "2026-02-27") + dated(calls(1), "2026-03-30"), name="logs/more.jsonl")
    assert books.rows(sql) == [(-6,), (1,)]


def test_random_months_add_up_to_the_last_place(books):
    draw, cost, events = random.Random(5), Counter(), []
    prices = {"a": Decimal("0.333333333337"), "b": Decimal("71.1234567")}
    for number in range(400):
        month, model, tokens = draw.choice([5, 6, 8]), draw.choice("ab"), draw.randrange(1, 10**9)
        cost[month] += tokens * prices[model].scaleb(-6)
        at = f"2026-{month:02}-{31 if number % 2 and month == 8 else 3:02}T12:00:00Z"
        events.append(event(at=at, model=model, workload=f"w{draw.randrange(40)}", input=tokens, output=0))
    books.load(events, rates="model,input,output\n" + "".join(f"{name},{price},0\n" for name, price in prices.items()))
    changes = dict(books.rows("select month(month), sum(amount) from spend_bridge group by all"))
    assert changes == {month: cost[month] - cost[month - 1] for month in (6, 7, 8)}
    assert books.project.review().exists()  # Its own check of the parts holds at 18 places too.
