"""How the lines of Claude Code transcripts become calls. Each case is a session."""

import pytest

from transcripts import assistant, marker, minute, progress, usage

COMPACTION, ANSWER = usage(155_000, 2500, type="compaction"), usage(9000, 300, type="message")
ADVISED = [
    usage(100, 1, type="message"),
    usage(200, 2, type="advisor_message", model="m2"),
    usage(300, 3, type="message"),
]
HELPER = assistant("progress", "msg_p1", agent="a1", input=400, output=50)
FILES = {
    "main.jsonl": [
        assistant("snapshots", "msg_s", minute(0), input=3, read=20_000, long=500, output=2, service_tier="standard"),
        assistant("snapshots", "msg_s", minute(1), input=3, read=20_000, long=500, output=180, speed="fast"),
        assistant("snapshots", "msg_fake", model="<synthetic>"),
        assistant("parent", "msg_f1", minute(0), input=10),
        assistant("parent", "msg_f2", minute(1), input=20),
        assistant("parent", "msg_f3", minute(2), input=30),
        assistant("side", "msg_q1", input=10) | {"requestId": "req_1"},
        progress(assistant("progress", "msg_p1", agent="a1", input=400, output=1)),
        progress(assistant("progress", "msg_p2", minute(1), agent="a1", input=500, output=7)),
        assistant("compacted", "msg_c1", minute(0), input=900),
        marker("compacted", "marker-1", minute(2), 910),
        assistant("compacted", "msg_c2", minute(3), input=100),
        assistant("passes", "msg_i1", minute(0), input=0, output=0, iterations=[COMPACTION]),
        assistant("passes", "msg_i1", minute(1), input=9000, output=300, iterations=[COMPACTION, ANSWER]),
        assistant("advised", "msg_i2", input=400, output=4, iterations=ADVISED),
        assistant(
            "fallback", "msg_i3", input=5, output=1, iterations=[usage(5, 1, type="fallback_message", model="m2")]
        ),
    ],
    "fork.jsonl": [
        assistant("parent_fork", "msg_f1", minute(0), input=10),
        assistant("parent_fork", "msg_f2", minute(1), input=20),
        assistant("parent_fork", "msg_f4", minute(5), input=40),
    ],
    "subagents/agent-aside.jsonl": [
        assistant("side", "msg_q1", agent="aside", input=10) | {"requestId": "req_2"},
        assistant("side", "msg_q2", minute(1), agent="aside", input=15),
    ],
    "subagents/agent-a1.jsonl": [HELPER],
    "subagents/agent-a2.jsonl": [
        assistant("compacted", "msg_c3", minute(4), agent="a2", input=700),
        marker("compacted", "marker-2", minute(6), 710, agent="a2"),
        assistant("compacted", "msg_c4", minute(7), agent="a2", input=70),
    ],
    "subagents/agent-acompact-1.jsonl": [
        assistant("compacted", "msg_k1", minute(1, 50), agent="acompact-1", input=910)
    ],
    "subagents/agent-acompact-2.jsonl": [
        assistant("compacted", "msg_k2", minute(5, 50), agent="acompact-2", input=710)
    ],
}


@pytest.fixture(scope="module")
def calls(module_books):
    for name, lines in FILES.items():
        module_books.write(f"logs/{name}", lines)
    assert module_books.project.load(module_books.path / "logs").rejected == 0
    rows = module_books.dicts("select * from calls order by stream, turn_number, call_kind")
    return lambda session, columns="stream turn_number input_tokens": [
        tuple(row[name] for name in columns.split()) for row in rows if row["conversation_ref"] == session
    ]


def test_snapshots_are_one_call_as_the_last_one_describes_it(calls):
    columns = "workload uncached_tokens cache_read_tokens cache_write_long_tokens output_tokens service_tier"
    assert calls("snapshots", columns) == [("claude-code", 3, 20_000, 500, 180, "fast")]
    assert calls("snapshots", "event_time")[0][0].minute == 0


def test_a_fork_pays_only_for_its_own_calls_and_counts_on_from_those_it_copied(calls):
    assert calls("parent") == [("main", 1, 10), ("main", 2, 20), ("main", 3, 30)]
    assert calls("parent_fork") == [("main", 3, 40)]


def test_a_side_question_leaves_the_replayed_message_with_its_parent(calls):
    assert calls("side") == [("agent-aside", 2, 15), ("main", 1, 10)]


def test_a_progress_line_is_a_copy_and_sometimes_the_only_one(calls):
    assert calls("progress", "stream turn_number output_tokens") == [("agent-a1", 1, 50), ("agent-a1", 2, 7)]


def test_a_compaction_file_belongs_to_the_stream_whose_marker_is_nearest(calls):
    assert calls("compacted", "stream turn_number call_kind input_tokens") == [
        ("agent-a2", 1, "turn", 700),
        ("agent-a2", 2, "compaction", 710),
        ("agent-a2", 2, "turn", 70),
        ("main", 1, "turn", 900),
        ("main", 2, "compaction", 910),
        ("main", 2, "turn", 100),
    ]


def test_markers_are_not_calls_and_take_the_turn_they_precede(calls, module_books):
    sql = "select stream, turn_number, tokens_before from compaction_markers order by all"
    assert module_books.rows(sql) == [("agent-a2", 2, 710), ("main", 2, 910)]


def test_iterations_replace_an_earlier_snapshot_that_had_only_the_compaction(calls):
    assert calls("passes", "call_kind turn_number input_tokens output_tokens") == [
        ("compaction", 1, 155_000, 2500),
        ("turn", 1, 9000, 300),
    ]


def test_each_pass_has_its_own_model(calls):
    assert calls("advised", "stream model input_tokens") == [
        ("main", "m1", 100),
        ("main", "m1", 300),
        ("main:advisor", "m2", 200),
    ]
    assert calls("fallback", "model input_tokens") == [("m2", 5)]
