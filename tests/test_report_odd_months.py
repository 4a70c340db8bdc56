"""Whatever a month's few calls leave out, its page renders, and shows no value that only a program would write."""

import random
import re

from books import event
from report_pages import Page

RATES = "model,input,cache_read,cache_write,output\nm1,3,0.3,4,15\nfree,0,0,0,0\nhalf,,,,15\n"
SEED, MONTHS = 7, 24
CHOICES = {
    "workload": ["a", "b"],
    "team": ["x", "y"],
    "conversation": ["c1", "c2"],
    "task_ref": ["t"],
    "turn": [0, 1, 2, 17, 10**6],
    "output": [0, 50],
    "estimate": [0, 900],
    "latency_ms": [0, 800, 10**8],
    "retry_count": [1],
    "result": ["failed", "completed"],
    "call_kind": ["turn", "turn", "compaction"],
    "compaction_triggered": [True, False],
    "compaction_threshold_tokens": [1, 5000],
}


def odd_months(seed):
    draw = random.Random(seed)
    for month in range(MONTHS):
        logged = [name for name in CHOICES if draw.random() < 0.6]
        models = draw.sample(["m1", "m1", "free", "half", "homemade"], draw.choice([1, 2]))
        for _ in range(draw.choice([1, 2, 6, 14])):
            size = draw.choice([None, 0, 1, 4000, 4000, 10**9])
            usage = {"error_class": "counter_unavailable"} if size is None else {"input": size}
            usage |= {"read": size // 2, "write": size // 4} if size and draw.random() < 0.5 else {}
            at = f"{2024 + month // 12}-{month % 12 + 1:02}-{draw.choice([1, 9, 28]):02}T{draw.randrange(24):02}:00:00"
            fields = {name: draw.choice(CHOICES[name]) for name in logged if draw.random() < 0.8}
            yield event(at=at, model=draw.choice(models), **usage, **fields)


def test_sparse_and_extreme_months_render(books):
    books.write("budgets.csv", "month,workload,amount\n2024-03,a,0\n2025-12,a,5\n")
    books.load(odd_months(SEED), rates=RATES, settings='timezone = "Pacific/Kiritimati"\ncurrency = "CHF"\n')
    paths = [*books.project.publish().pages, books.project.review(team="x"), books.project.review(workload="b")]
    assert len(paths) == MONTHS + 4
    for path in paths:
        page = Page(path)
        assert re.findall(r".{0,60}\b(?:None|nan|inf|Decimal)\b.{0,20}", page.text()) == [], path.name
        assert not re.search(r'[" M](?:nan|inf)\b', page.source), path.name
