"""Figures into HTML, and the fingerprint that tells whether a page on disk already shows them."""

import base64
import hashlib
import re
from datetime import timedelta
from functools import cache, partial
from html import unescape
from importlib import import_module
from typing import TYPE_CHECKING, Any

from turnledger import formatting, incidents
from turnledger.pricing.advice import rows_to_add
from turnledger.reporting import charts, plot, summary, tables, tie_out, wording
from turnledger.reporting.decisions import top_decisions
from turnledger.reporting.figures import Figures, Row
from turnledger.reporting.findings import review_findings
from turnledger.reporting.palette import COLOURS, FAINT, INK
from turnledger.resources import PACKAGE_DIR, REPORTS_DIR, SQL_DIR

if TYPE_CHECKING:
    from jinja2 import Environment


def fingerprint(figures: object) -> str:
    return hashlib.sha256(f"{_design_fingerprint()}{figures!r}".encode()).hexdigest()


def spend_mark(figures: Figures) -> str:
    """Tells the index whether a page shows its month's present spend, without reading the rest of the month."""
    return hashlib.sha256(repr(figures.first("totals")).encode()).hexdigest()[:16]


@cache
def _design_fingerprint() -> str:
    """Of everything but the figures that decides a page's bytes."""
    sources = [*sorted(REPORTS_DIR.rglob("*.*")), *sorted((PACKAGE_DIR / "reporting").glob("*.py"))]
    sources += [PACKAGE_DIR / name for name in ("formatting.py", "incidents.py", "pricing/advice.py")]
    sources += sorted(
        [*(SQL_DIR / "reports").rglob("*.sql"), *SQL_DIR.glob("replay/*"), *PACKAGE_DIR.glob("replay/*.py")]
    )
    content = b"\0".join(path.read_bytes() for path in sources if path.is_file())
    return hashlib.sha256(content).hexdigest()


def render(template: str, figures: Figures, **context: Any) -> bytes:
    """A template sees each query's rows under the query's name."""
    month_end = figures.first("totals").get("month_end")
    shared = {
        "file_prefix": f"{month_end:%Y-%m}" if month_end else figures.first("status").get("day", "turnledger"),
        "figures": figures,
        "fingerprint": fingerprint(figures),
        "money": figures.money,
        "about": figures.about,
        "rate": partial(wording.rate, currency=figures.currency),
    }
    return _environment().get_template(template).render(figures.rows | figures.details | shared | context).encode()


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    from turnledger.reporting.template_cache import TemplateCache

    environment = Environment(
        loader=FileSystemLoader(REPORTS_DIR),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=TemplateCache(_design_fingerprint()),
    )
    style = (REPORTS_DIR / "page.css").read_text(encoding="utf-8")
    style += "".join(f".colour-{index} {{ background: {colour}; }}\n" for index, colour in enumerate(COLOURS))
    environment.globals.update(
        style=style,
        style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        charts=charts,
        plot=plot,
        contents=_contents,
        summary=summary,
        top_decisions=top_decisions,
        tables=tables,
        greys={"ink": INK, "faint": FAINT},
        helpers=lambda name: import_module(f"turnledger.reporting.{name}"),
        spend_mark=spend_mark,
        tokens=wording.tokens,
        bills=tie_out,
        words=wording,
        count=wording.count,
        share=wording.share,
        counted=formatting.counted,
        exact=formatting.exact,
        describe=incidents.describe,
        first_check=incidents.first_check,
        rows_to_add=rows_to_add,
        review_findings=review_findings,
        timedelta=timedelta,
    )
    environment.filters.update(tokens=wording.tokens, total_last=_total_last)
    return environment


def _total_last(rows: list[Row]) -> list[Row]:
    """Queries return their total first. Under a single row it would only repeat it."""
    return rows[1:] + rows[:1] * (len(rows) > 2)


def _contents(body: str) -> list[tuple[str, str]]:
    return [(name, unescape(title)) for name, title in re.findall(r'<section id="(\w+)">\s*<h2>([^<]*)</h2>', body)]
