"""Reads a published page the way a browser would, and fills a ledger that strains one."""

import csv
import io
import re
from html.parser import HTMLParser
from urllib.parse import unquote

from books import event

HOSTILE_NAMES = ["<script>alert(1)</script>", "=1+1", "datum.a[0]['b']", '"><img src=x> {{7*7}}', "w" * 200]
VOID_TAGS = {"meta", "br"}
INLINE_TAGS = {"b", "i", "bdi", "code", "data", "a", "strong"}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.source = path.read_text(encoding="utf-8")
        self.tags = []
        self._is_unseen = False
        self._texts = {None: []}
        self._open_ids = [None]
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self._is_unseen = ("class", "unseen") in attributes
        if tag not in VOID_TAGS:
            self._open_ids.append(dict(attributes).get("id"))
        self.handle_data("" if tag in INLINE_TAGS else " ")

    def handle_endtag(self, tag):
        self._open_ids.pop()
        self._is_unseen = False

    def handle_data(self, text):
        for name in set() if self._is_unseen else set(self._open_ids):
            self._texts.setdefault(name, []).append(text)

    def text(self, section=None):
        return re.sub(r"\s+", " ", "".join(self._texts[section])).strip()

    def values(self, tag, attribute):
        return [attributes.get(attribute) for name, attributes in self.tags if name == tag]

    def table(self, name):
        """The rows of the CSV whose file name ends so, without the header."""
        [link] = [found["href"] for _, found in self.tags if found.get("download", "").endswith(f"-{name}.csv")]
        return list(csv.reader(io.StringIO(unquote(link.partition(",")[2]))))[1:]


def load_crowd(books):
    """500 workloads with every kind of finding; the hostile names spend the most, so they are drawn."""
    workloads = HOSTILE_NAMES + [f"workload-{number}" for number in range(495)]
    records = [
        event(workload=workload, conversation=f"c{place}", turn=turn, estimate=size, input=size, output=0)
        | {"cached_tokens_actual": 0, "cache_write_tokens_actual": size, "compaction_triggered": turn == 3}
        | {"estimator": workload, "team": workload, "actual_basis": "post_compaction" if turn == 3 else None}
        for place, workload in enumerate(workloads)
        for turn, tokens in enumerate((2000, 4000, 1000, 3000), 1)
        for size in [tokens * (100 if place < 5 else 1)]
    ]
    records += [event(model=name, workload=name, input=5, output=5) for name in HOSTILE_NAMES]
    records += [event(at="2026-07-01", workload=name, input=5000, output=0) for name in ("gone", *workloads[1:])]
    books.write("budgets.csv", "month,workload,amount\n" + "".join(f"2026-08,{name},0.5\n" for name in workloads[4:]))
    books.load(records, rates="model,valid_from,input,cache_read,cache_write,output\nm1,,1,0.1,1,0\n")
