"""Seeded logs of every kind that ties one record to another, dealt out over nights with some of it late."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta

import logs
from books import event
from transcripts import assistant, marker

START = datetime(2026, 7, 22, tzinfo=UTC)
DAYS = 20


def _turns(rng, most):
    """Number, time, prompt size, output size and the size before any compaction. Some pauses last a day."""
    moment = START + timedelta(seconds=rng.randrange(DAYS * 86_400))
    size = rng.randrange(1000, 5000)
    for turn in range(1, rng.randrange(2, most)):
        moment += timedelta(seconds=rng.choice([20, 200, 900, 80_000]))
        before = size if turn > 2 and rng.random() < 0.25 else None
        size = size // 2 if before else size + rng.randrange(50, 900)
        yield turn, moment, size, rng.randrange(10, 500), before


def cost_events(rng, name):
    workload, model = rng.choice(["w0", "w0", "w1"]), rng.choice(["m1", "m1", "m1", "m2"])
    shared = {"workload": workload, "model": model, "policy_version": "v1", "conversation": name}
    for turn, moment, size, output, before in _turns(rng, 7):
        at, after = moment.isoformat(), (moment + timedelta(seconds=2)).isoformat()
        key = shared | {"turn": turn, "request_id": rng.choice([None, None, f"{name}-{turn}", f"reused-{name[:2]}"])}
        bias = 1.5 if workload == "w0" and 6 <= (moment - START).days < 14 else 1
        estimate = {"estimate": before or int(size / bias), "compaction_triggered": bool(before)}
        estimate["post_compaction_tokens_estimated"] = before and size
        actual = {"input": size, "read": rng.randrange(size), "output": output, "latency_ms": output}
        for record in rng.choice([
            [event(at=at, **key, **estimate, **actual)],
            [event(at=at, **key, **estimate, **actual)],
            [event(at=at, **key, **estimate), event(at=after, **key, **actual)],
            [event(at=at, **key, **estimate, **actual), event(at=at, **key, **actual | {"output": 1})],
        ]):  # fmt: skip
            yield "events", moment, record


def nameless(rng, name):
    for _, moment, size, _, _ in _turns(rng, 3):
        for _ in range(rng.randrange(1, 4)):
            yield "events", moment, event(at=moment.isoformat(), input=size, model=rng.choice(["m1", "unlisted"]))


def transcript(rng, name):
    """With a fork, and a gateway's copies under the provider's id, its own, or none."""
    for turn, moment, size, output, before in _turns(rng, 7):
        at, call_id = moment.isoformat(), f"msg_{name}_{turn}"
        for session in [name, f"{name}-fork"][: rng.randrange(1, 3)]:
            yield "transcript", moment, assistant(session, call_id, at, input=9, read=size - 9, output=output)
        if before:
            yield "transcript", moment, marker(name, f"{name}-{turn}", at, before)
        for copy in range(rng.choice([0, 1, 1, 2])):
            seen = rng.choice([call_id, f"own_{name}_{turn}_{copy}", None])
            later = (moment + timedelta(seconds=rng.randrange(50))).isoformat()
            yield "events", moment, event(request_id=seen, at=later, input=size, output=output)


def chain(rng, name):
    for turn, moment, size, output, _ in _turns(rng, 7):
        previous = f"resp_{name}_{turn - 1}" if turn > 1 else None
        body = logs.response(f"resp_{name}_{turn}", size, output, previous_response_id=previous, model="m2")
        yield "responses", moment, logs.envelope(body, event_time=moment.isoformat(), workload="chained")


def trace(rng, name):
    """Calls under a span that repeats their usage, under a root that alone names the conversation."""
    for turn, moment, size, output, _ in _turns(rng, 4):
        second = int(moment.timestamp()) - logs.NOON_SECONDS
        usage = {"input_tokens": size, "output_tokens": output}
        yield "spans", moment, logs.export("traced", logs.span(name, f"call{turn}", f"step{turn}", second, **usage))
        yield "spans", moment, logs.export("traced", logs.span(name, f"step{turn}", f"agent{turn}", second))
        yield "spans", moment, logs.export("traced", logs.span(name, f"agent{turn}", "root", second, **usage))
    root = logs.span(name, "root", second=second, more={"gen_ai.conversation.id": f"talk-{name[:2]}"})
    yield "spans", moment + timedelta(days=2), logs.export("traced", root)


def observation(rng, name):
    for turn, moment, size, output, _ in _turns(rng, 3):
        for revision in (1, 2):
            times = {"start_time": moment.isoformat(), "updated_at": (moment + timedelta(days=revision)).isoformat()}
            usage = {"input": size, "output": output * revision}
            record = logs.generation(f"{name}-{turn}", "observed", usage, trace_id=name, total_cost=0.01, **times)
            yield "observations", moment + timedelta(days=3 * revision - 3), record


def threads(rng, name):
    """A Codex thread, and a fork that begins with copies of its calls. Each is a file."""
    calls = [logs.token_count(1000 * turn + len(name), 1000) for turn in range(1, 4)]
    for thread, lines, meta in ((name, calls[:2], {}), (f"{name}-fork", calls, {"forked_from_id": name})):
        moment = START + timedelta(days=rng.randrange(DAYS - 8, DAYS))
        for record in logs.rollout(thread, *lines, minute=len(lines), **meta):
            yield f"rollout-{thread}", moment, record


KINDS = {cost_events: 220, nameless: 15, transcript: 15, chain: 10, trace: 10, observation: 6, threads: 4}


def deal(rng, nights):
    """For each night, the records of each log. The first night brings most of them, and a tenth come late."""
    dealt = [defaultdict(list) for _ in range(nights)]
    for kind, conversations in KINDS.items():
        for number in range(conversations):
            for log, moment, record in kind(rng, f"{number}{kind.__name__}"):
                is_late = rng.random() < 0.1 and kind is not threads
                night = rng.randrange(nights) if is_late else max(0, (moment - START).days - DAYS + nights)
                dealt[min(night, nights - 1)][log].append(record)
    # A field that is logged for the first time takes a whole build.
    dealt[0]["rollout"] = logs.rollout("first", logs.token_count(9, 9))
    first = event(at=START.isoformat(), input=1, compaction_threshold_tokens=9, post_compaction_tokens_estimated=1)
    dealt[0]["events"].append(first)
    return dealt
