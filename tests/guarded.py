"""A pretend application for the guard: a request is its size in tokens, and a response states that size."""

import asyncio
import json

from turnledger.guard import AsyncGuard, Compacted, Guard

POLICY = """
[[policies]]
workload = "w"
model = "m1"
version = "v1"
budget_tokens = 20000
output_reserve_tokens = 2000
warn_tokens = 12000
compact_tokens = 14000
stop_tokens = 17000
anchors = ["order_id"]
"""
LARGER = '\n[[policies]]\nworkload = "w"\nmodel = "cached"\nversion = "big"\nstop_tokens = 50000\n'
TO_LARGER = f'fallback = "larger_model"\nfallback_model = "cached"\n{LARGER}'


def usage(input, output=100):
    return {"input_tokens_actual": input, "output_tokens_actual": output}


def fail(*_):
    raise RuntimeError("PRIVATE-TEXT")


def make_guard(folder, kind=Guard, **options):
    defaults = {
        "workload": "w",
        "model": "m1",
        "count": lambda request: request,
        "compact": lambda request: Compacted(8000, usage(request, 600)),
        "check_anchors": lambda original, candidate, anchors: True,
        "send": usage,
    }
    return kind(folder, **defaults | options)


class Awaited:
    """An AsyncGuard whose functions all really wait, behind a plain `call`."""

    def __init__(self, folder, **options):
        names = ("count", "compact", "check_anchors", "fallback", "send")
        waiting = {name: self._waiting(options[name]) for name in names if options.get(name)}
        self._guard = AsyncGuard(folder, **options | waiting)

    @staticmethod
    def _waiting(function):
        async def wait(*arguments):
            await asyncio.sleep(0)
            return function(*arguments)

        return wait

    def call(self, *arguments, **options):
        return asyncio.run(self._guard.call(*arguments, **options))


def logged_text(folder):
    return "".join(path.read_text() for path in sorted(folder.glob("events/*.jsonl")))


def logged(folder, *names):
    return [tuple(map(json.loads(line).get, names)) for line in logged_text(folder).splitlines() if line]
