"""A cached template is used again only while nothing that went into it has changed."""

import sys

import pytest
from jinja2 import DictLoader, Environment

from turnledger.reporting.template_cache import TemplateCache


@pytest.fixture
def render(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)

    def render(source, design, unit, folder=tmp_path):
        cache = TemplateCache(design)
        cache.directory = str(folder)
        environment = Environment(loader=DictLoader({"page": source}), bytecode_cache=cache, autoescape=True)
        # Jinja applies a filter to a constant as it compiles, which shows whether it did compile.
        environment.filters["unit"] = lambda number: f"{number} {unit}"
        return environment.get_template("page").render()

    return render


def test_a_template_is_compiled_again_only_for_a_new_source_or_design(render):
    assert render("{{ 1|unit }}", "first", "call") == "1 call"
    assert render("{{ 1|unit }}", "first", "token") == "1 call"
    assert render("{{ 1|unit }}", "second", "token") == "1 token"
    assert render("{{ 2|unit }}", "second", "days") == "2 days"


def test_a_cache_that_cannot_be_written_still_renders(render, tmp_path):
    assert render("{{ 1|unit }}", "first", "call", tmp_path / "missing") == "1 call"
