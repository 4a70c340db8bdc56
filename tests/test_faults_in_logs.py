"""The mistakes that any reader could make, tried on each of them."""

import json
from decimal import Decimal

import pytest

from logs import chat, envelope, export, gemini, generation, message, of, response, span, spend_log


def in_format(kind, case, call_id, model, uncached, read, output):
    """One call, as that kind of log would write it."""
    prompt, cached = uncached + read, {"prompt_tokens_details": {"cached_tokens": read}}
    if kind == "otel":
        counts = {"input_tokens": prompt, "cached_tokens": read, "output_tokens": output}
        known_as = {"gen_ai.response.id": call_id}
        return export(case, span(f"{case}{call_id}", f"s{output}", model=model, more=known_as, **counts))
    if kind == "litellm":
        return spend_log(call_id, case, prompt, output, cached, model=model)
    if kind == "langfuse":
        usage = {"input": uncached, "input_cached_tokens": read, "output": output}
        return generation(call_id, case, usage, provided_model_name=model)
    bodies = {
        "chat": chat(call_id, prompt, output, cached),
        "response": response(call_id, prompt, output, {"cached_tokens": read}),
        "message": message(call_id, input_tokens=uncached, cache_read_input_tokens=read, output_tokens=output),
        "gemini": gemini(call_id, promptTokenCount=prompt, cachedContentTokenCount=read, candidatesTokenCount=output),
    }
    return envelope(bodies[kind] | {"model": model}, workload=case)


KINDS = ("chat", "response", "message", "gemini", "otel", "litellm", "langfuse")
# Each case's records, as id, model, uncached, read and output; then its calls, output and cost.
CASES = {
    "snapshots": ([("a", "m1", 0, 0, output) for output in (9, 159, 9)], (1, 159, "0.00159")),
    "twins": ([(name, "m1", 100, 0, 0) for name in "ab"], (2, 0, "0.0005")),
    "no_ids": ([("", "m1", 100, 0, output) for output in (1, 2, 3)], (3, 6, "0.00081")),
    "read_once": ([("a", "m1", 86, 1920, 300)], (1, 300, "0.005615")),
    "decimals": ([("a", "cheap", 9, 0, 2)], (1, 2, "0.00000425")),
    "long": ([("a", "tiered", 250_000, 0, 1000)], (1, 1000, "1.5225")),
    "not_long": ([("a", "tiered", 200_000, 0, 0)], (1, 0, "0.6")),
    "unlisted": ([("a", "on-no-list", 5, 0, 1)], (1, 1, None)),
}
RATES = """model,input,cache_read,output,above_tokens
m1,2.5,1.25,10,
cheap,0.25,,1,
tiered,3,,15,
tiered,6,,22.5,200000
"""


@pytest.fixture(scope="module")
def ledger(module_books):
    for hour, kind in enumerate(KINDS):
        records = [
            in_format(kind, f"{kind}_{case}", name and f"{kind}_{case}_{name}", *call)
            for case, (calls, _) in CASES.items()
            for name, *call in calls
        ]
        # An hour of its own for each kind, or equal calls in two logs would be matched by size.
        text = "".join(json.dumps(record) + "\n" for record in records).replace("12:00:00", f"0{hour}:00:00")
        for copy in ("first", "repeat"):
            module_books.write(f"logs/{kind}/{copy}.jsonl", text)
    module_books.write("rates.csv", RATES)
    sources = '[[sources]]\npath = "logs/langfuse"\nworkload_from = "project"\n[[sources]]\npath = "logs"\n'
    module_books.write("turnledger.toml", sources)
    module_books.project.load()
    return module_books


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("case", CASES)
def test_calls_output_and_cost(ledger, kind, case):
    calls, output, cost = CASES[case][1]
    assert of(ledger, f"{kind}_{case}", "count(*), sum(output_tokens), sum(cost)") == [
        (calls, output, cost and Decimal(cost))
    ]
