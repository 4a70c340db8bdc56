"""The manual says what the code does."""

import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from books import REFERENCE_EVENT, event
from turnledger import queries, settings
from turnledger.cli import cli
from turnledger.loading.formats import FORMATS
from turnledger.loading.formats.events import EVENT_FIELDS

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path.read_text(encoding="utf-8") for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}
SCHEMA = json.loads((ROOT / "docs/event.schema.json").read_text(encoding="utf-8"))


def unmentioned(names, *pages):
    text = "".join(PAGES[page] for page in pages)
    return [name for name in names if not re.search(rf"`\[*{name}\b", text)]


def test_the_schema_and_the_page_list_the_stored_fields():
    assert set(SCHEMA["properties"]) == set(EVENT_FIELDS)
    assert unmentioned(EVENT_FIELDS, "events.md") == []


def test_the_schema_accepts_the_examples_and_refuses_bad_counts():
    validator = Draft202012Validator(SCHEMA)
    example = json.loads(re.search(r"```json\n(.*)\n", PAGES["events.md"])[1])
    assert [validator.is_valid(record) for record in (example, REFERENCE_EVENT)] == [True, True]
    assert [validator.is_valid(record) for record in (event(), event(input=1.7))] == [False, False]


def test_every_word_the_schema_allows_is_stored_as_it_is(books):
    choices = [(name, word) for name, rule in SCHEMA["properties"].items() for word in rule.get("enum", []) if word]
    books.load([event(input=number, **{name: word}) for number, (name, word) in enumerate(choices)])
    calls = books.dicts("select * from calls order by input_tokens")
    assert [(name, call[name]) for (name, _), call in zip(choices, calls, strict=True)] == choices


def test_every_setting_command_format_and_dimension_is_documented():
    keys = {
        field.alias or key for part in settings.Section.__subclasses__() for key, field in part.model_fields.items()
    }
    assert unmentioned(keys, *PAGES) == []
    dimensions = [*queries.PERIODS, *queries.DAILY_DIMENSIONS, *queries.CALL_DIMENSIONS]
    assert unmentioned([*cli.commands, *dimensions], "commands.md") == []
    assert unmentioned(FORMATS, *PAGES) == []


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    folder = ROOT if (ROOT / name).exists() else ROOT / "docs"
    links = re.findall(r"\]\((?!http|#)([^)#]+)", PAGES[name])
    assert [link for link in links if not (folder / link).exists()] == []
