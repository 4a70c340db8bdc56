"""The manual's examples, run as they stand with the official SDKs against a mock server on this computer."""

import asyncio
import inspect
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from guarded import logged_text
from turnledger.guard import GuardStop

MANUAL = (Path(__file__).parents[1] / "docs/guard.md").read_text(encoding="utf-8")
EXAMPLES = dict(zip(["openai", "anthropic"], re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL), strict=True))
RATES = "model,input,cache_read,output\ngpt-4.1,2,0.2,10\nclaude-sonnet-4-6,2,0.2,10\n"


class Provider(BaseHTTPRequestHandler):
    """Every message is 3,000 tokens, of which a request's first 1,000 are cached. Every reply is 100."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        tokens = 3000 * len(request.get("input") or request["messages"])
        self.server.paths.append(self.path)
        number, text = len(self.server.paths), self.server.reply
        bodies = {
            "/v1/responses/input_tokens": {"object": "response.input_tokens", "input_tokens": tokens},
            "/v1/messages/count_tokens": {"input_tokens": tokens},
            "/v1/responses": {
                "id": f"resp_{number}",
                "object": "response",
                "model": "gpt-4.1-2025-04-14",
                "status": "completed",
                "output": [{"type": "message", "content": [{"type": "output_text", "text": text}]}],
                "usage": {
                    "input_tokens": tokens,
                    "input_tokens_details": {"cached_tokens": 1000},
                    "output_tokens": 100,
                },
            },
            "/v1/messages": {
                "id": f"msg_{number}",
                "type": "message",
                "model": request["model"],
                "content": [{"type": "text", "text": text}],
                "usage": {"input_tokens": tokens - 1000, "cache_read_input_tokens": 1000, "output_tokens": 100},
            },
        }
        body = json.dumps(bodies[self.path]).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        server.paths, server.reply = [], "PRIVATE-TEXT about ORD-7"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        for name, url in (("OPENAI", f"{address}/v1"), ("ANTHROPIC", address)):
            monkeypatch.setenv(f"{name}_BASE_URL", url)
            monkeypatch.setenv(f"{name}_API_KEY", "none")
        for name in ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


@pytest.fixture(params=EXAMPLES)
def converse(request, books, server, monkeypatch):
    books.write("turnledger.toml", re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1])
    books.write("rates.csv", RATES)
    monkeypatch.chdir(books.path)
    example = {}
    exec(EXAMPLES[request.param], example)
    assert example["client"].base_url.port == server.server_port

    async def converse(*texts):
        history = []
        for turn, text in enumerate(texts, start=1):
            history = example["reply"]("conv_1", turn, history, text)
            history = await history if inspect.isawaitable(history) else history
        return history

    return lambda *texts: asyncio.run(converse(*texts))


def test_a_conversation_is_compacted_priced_and_found_clean(converse, books):
    assert len(converse("PRIVATE-TEXT: where is ORD-7?", "When?", "Thanks")) == 3
    assert "PRIVATE-TEXT" not in logged_text(books.path)
    assert books.project.load().rejected == 0
    # The third request has five messages. Each call costs (input − 1,000) × 2 + 1,000 × 0.2 + 100 × 10.
    assert books.rows(
        "select turn_number, call_kind, input_tokens_estimated, input_tokens, cost * 1000000 from calls order by 1, 2"
    ) == [
        (1, "turn", 3000, 3000, 5200),
        (2, "turn", 9000, 9000, 17_200),
        (3, "compaction", None, 15_000, 29_200),
        (3, "turn", 15_000, 6000, 11_200),
    ]
    assert books.rows("select zone from policy_turns order by turn_number") == [("send",), ("send",), ("compact",)]
    assert books.rows("from policy_findings") == []


def test_a_summary_that_loses_an_order_stops_the_turn(converse, server):
    with pytest.raises(GuardStop, match="quality_anchor_failed"):
        converse("Where is ORD-8?", "When?", "Thanks")
    # Two answers and the summary.
    assert sum(not path.endswith("_tokens") for path in server.paths) == 3
