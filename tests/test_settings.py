import re

import pytest

from turnledger import TurnledgerError
from turnledger.settings import Settings

MISTAKES = {
    'timezon = "UTC"': ":1: timezon is not a setting. Did you mean timezone?",
    '[[sources]]\npath = "a"\n\n[[sources]]\npath = "b"\nworkloads = "x"': ":6: sources[2].workloads is not a setting. "
    "Did you mean workload?",
    '[variance]\ntimezone = "UTC"': ":2: variance.timezone is not a setting. Move it above",
    'timezone = "Mars/Olympus"': ":1: timezone is not a time zone",
    '[[sources]]\npath = "a"\nformat = "claude"': "is not a known format. Did you mean claude-code?",
    '[[sources]]\nworkload = "a"': ":1: sources[1].path is missing",
    "[[policies]]\ncompact_tokens = 1.5": ":2: policies[1].compact_tokens is not valid",
    "[[policies]]\nwarn_tokens = 9\ncompact_tokens = 5": ":1: policies[1] has warn_tokens above compact_tokens",
    "[discounts]\nopenai = 110": ":2: discounts.openai is not valid",
    "[variance]\ntolerance = 5": ":2: variance.tolerance is not valid",
    '[email]\nsender = "a@example.com"\npassword = "hunter2"': "Passwords come from the environment",
    "timezone = UTC": "is not valid TOML: Invalid value (at line 1",
}


@pytest.mark.parametrize("text", MISTAKES)
def test_a_mistake_is_named_with_its_line_and_fix(books, text):
    books.write("turnledger.toml", text)
    with pytest.raises(TurnledgerError, match=re.escape(MISTAKES[text])) as raised:
        _ = books.project.settings
    assert "hunter2" not in str(raised.value)


def test_every_mistake_is_reported_at_once(books):
    books.write("turnledger.toml", 'timezon = "UTC"\ncurrency = "dollars"')
    with pytest.raises(TurnledgerError, match=r"(?s)(?=.*timezon)(?=.*currency)"):
        _ = books.project.settings


def test_init_writes_the_defaults_and_examples_that_work(books):
    assert [path.name for path in books.project.init()] == ["turnledger.toml", "rates.csv", "budgets.csv"]
    assert books.project.settings == Settings()

    path = books.path / "turnledger.toml"
    path.write_text(re.sub(r"(?m)^# (\[|\S+ = )", r"\1", path.read_text()))
    assert books.project.init() == []
    assert books.project.settings.policies[0].compact_tokens == 14000
