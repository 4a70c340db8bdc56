"""Audio and searches are classes of their own, inside the totals that contain them."""

from decimal import Decimal

import pytest

from books import event

RATES = (
    "model,input,cache_read,output,audio_input,audio_cache_read,audio_output,file_search_per_thousand\n"
    "m1,4,0.5,16,32,0.40,64,2.5\ntext-only,4,0.5,16,,,,\n"
)


def audio(workload, heard=None, cached=None, spoken=None, **fields):
    counts = {"audio_input_tokens_actual": heard, "cached_audio_tokens_actual": cached}
    return event(workload=workload, audio_output_tokens_actual=spoken, **counts, **fields)


CASES = [
    # 2,000 fresh at 32 and 8,000 cached at 0.40.
    (audio("cached", 10_000, 8_000, input=10_000, read=8_000, output=0), "0.0672", 0),
    # 600 text at 4, 300 cached text at 0.5, 100 audio at 32; 20 text at 16 and 30 audio at 64 out.
    (audio("overlap_unknown", 100, None, 30, input=1_000, read=300, output=50), "0.00799", 0),
    # Only 700 are uncached, so 200 of the audio were cached: 700 at 32, 200 at 0.40, 100 at 0.5.
    (audio("overlap_forced", 900, input=1_000, read=300, output=0), "0.02253", 0),
    (audio("no_audio_rate", 100, input=1_000, output=0, model="text-only"), "0.0036", 100),
    (audio("searches", input=0, output=0, file_searches_actual=2), "0.005", 0),
]


@pytest.fixture(scope="module")
def priced(module_books):
    split = audio("split", 400, 100, input=1_000, read=500, output=0, estimate=1_000, fixed=450, new=200)
    misfits = [audio("bad", 11, input=10), audio("bad", 5, 3, input=10, read=2), audio("bad", spoken=5, output=4)]
    module_books.load([*(record for record, _, _ in CASES), split, *misfits], rates=RATES)
    return module_books


@pytest.mark.parametrize(("record", "cost", "unpriced"), CASES)
def test_cost(priced, record, cost, unpriced):
    sql = f"select cost, unpriced_tokens from calls where workload = '{record['workload']}'"
    assert priced.rows(sql) == [(Decimal(cost), unpriced)]


def test_history_follows_the_audio_classes(priced):
    # The prompt runs 400 cached text, 100 cached audio, 200 text, 300 audio; it is cut at 450 and at 800.
    sql = "select fixed_cost, history_cost, new_cost from history_allocations where workload = 'split'"
    assert priced.rows(sql) == [(Decimal("0.00022"), Decimal("0.00402"), Decimal("0.0064"))]


def test_audio_that_does_not_fit_its_whole_is_rejected(priced):
    assert priced.rows("select field from rejects order by line") == [
        ("audio_input_tokens_actual",),
        ("cached_audio_tokens_actual",),
        ("audio_output_tokens_actual",),
    ]
