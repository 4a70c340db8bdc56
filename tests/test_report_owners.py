"""A workload's or a team's own page: nobody else is in it, and it follows the ledger like any other."""

import re
from urllib.parse import unquote

import pytest

from books import Books, event
from report_pages import Page
from turnledger.errors import TurnledgerError
from turnledger.reporting.figures import Owner
from turnledger.reporting.folder import review_path

RATES = "model,valid_from,input,cache_read,cache_write,output\nm1,,1,0.1,2,0\n"
THEIR_RATES = "their-model,,7,1,9,0\ntheir-model,2026-08-20,8,1,9,0\n"
BUDGETS = "month,workload,team,amount\n2026-08,chat,,5\n2026-08,,Care,6\n"
THEIR_BUDGETS = "2026-08,their-work,,70\n2026-08,,their-team,80\n"


def traffic(workload, team, model, size, name):
    """Something for every section: two months, cache misses, a compaction, estimates, a failure and latencies."""
    return [
        event(at=f"2026-{day}T0{turn}:00:00Z", workload=workload, team=team, model=model, turn=turn, output=0)
        | event(at=f"2026-{day}T0{turn}:00:00Z", model=model, input=size * times, estimate=size * times, read=0)
        | {"cache_write_tokens_actual": size * times, "conversation_ref": f"{name}-{day}", "task_ref": f"{name}-task"}
        | {"compaction_triggered": turn == 3, "latency_ms": size, "result": "failed" if turn == 4 else "completed"}
        for day in ("07-01", "08-05", "08-31")
        for turn, times in enumerate((2, 4, 1, 3), 1)
    ]


OURS = traffic("chat", "Care", "m1", 100_000, "ours")
THEIRS = [
    *traffic("their-work", "their-team", "their-model", 777_000, "their"),
    event(workload="their-work", model="their-unpriced", input=5, output=5),
    {"their_field": 1, "event_time": "2026-08-12T12:00:00Z"},
]


@pytest.fixture(scope="module")
def alone(module_books):
    module_books.write("budgets.csv", BUDGETS)
    module_books.load(OURS, rates=RATES)
    return module_books.project


@pytest.fixture(scope="module")
def together(tmp_path_factory):
    books = Books(tmp_path_factory.mktemp("together"))
    books.write("budgets.csv", BUDGETS + THEIR_BUDGETS)
    books.write("logs/their-log.jsonl", THEIRS)
    books.write("logs/their-bill.csv", "month,provider,amount\n2026-08,OpenAI,4321\n")
    books.write("logs/events.jsonl", OURS)
    books.write("rates.csv", RATES + THEIR_RATES)
    books.project.load(books.path / "logs")
    return books


@pytest.mark.parametrize("owner", [{"workload": "chat"}, {"team": "Care"}])
def test_an_owners_page_is_the_same_bytes_whatever_others_did(alone, together, owner):
    page = together.project.review("2026-08", **owner).read_text()
    assert "spent $4.00 on 8 calls" in page
    assert "their-" not in unquote(page)
    assert page == alone.review("2026-08", **owner).read_text()
    assert "their-work" in together.project.review("2026-08").read_text()


def test_a_team_sees_only_its_part_of_a_shared_workload(books):
    books.load(OURS + traffic("chat", "their-team", "m1", 777_000, "their"), rates=RATES)
    page = Page(books.project.review("2026-08", team="Care"))
    assert "their-" not in unquote(page.source)
    assert page.table("spend-by-part-of-the-call")[-1][:2] == ["Total spend", "4"]
    assert "leaves out chat, which other teams use too" in page.text("compactions")
    assert "2026-08-compactions-by-workload.csv" not in page.source


def test_wrong_requests_say_what_there_is(together):
    refused = together.cli("review", "--team", "care")
    assert (refused.returncode, "The ledger has: Care and their-team." in refused.stderr) == (1, True)
    with pytest.raises(TurnledgerError, match=r"chat has no calls in 2026-06\. It has calls in: 2026-07, "):
        together.project.review("2026-06", workload="chat")
    with pytest.raises(TurnledgerError, match="not both"):
        together.project.review(workload="chat", team="Care")
    assert together.cli("review", "--team", "Care", "--send").returncode == 2


def test_no_name_escapes_the_folder_or_takes_anothers_file(tmp_path):
    names = ["chat", "Chat", "chat ", "../../etc/passwd", "a/b", "a-b", "..", "CON", "名前", "名", "é" * 200, "a\nb"]
    paths = [review_path(tmp_path, "2026-08", Owner(kind, name)) for name in names for kind in ("team", "workload")]
    assert len({path.name.lower() for path in paths}) == len(paths)
    assert all(path.parent == tmp_path and re.fullmatch(r"[a-z0-9_-]{1,90}\.html", path.name) for path in paths)
    assert paths[1].name == "review-2026-08-workload-chat.html"


def test_an_owners_page_follows_closing_pruning_and_unloading(books):
    project, name = books.project, 'a "b" <c>/é'
    books.load(traffic(name, "Care", "m1", 100_000, "ours"), rates=RATES)
    books.load([event(at="2026-08-09", workload="other", input=1, output=0)], name="other.jsonl")
    path = project.review("2026-08", workload=name)
    project.close("2026-08")
    assert "Closed on" in Page(path).text()
    assert path.name in Page(project.out_dir / "index.html").values("a", "href")

    books.load([event(workload=name, input=1_000_000, output=0)], name="late.jsonl")
    project.publish()
    assert re.search(r"Restated Closed on .* at \$4.00.* spent \$5.00", Page(path).text())

    assert "ours-08-05" in path.read_text()
    project.prune(conversation="ours-08-05")
    assert not [page.name for page in project.out_dir.glob("*.*") if "ours-08-05" in unquote(page.read_text())]
    assert "spent $5.00" in path.read_text()

    other = project.review("2026-08", workload="other")
    project.unload(books.path / "other.jsonl")
    project.publish()
    assert (other.exists(), path.exists()) == (False, True)
