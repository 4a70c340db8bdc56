"""Reads a published page the way a browser would."""

import csv
import io
import re
from html.parser import HTMLParser
from urllib.parse import unquote

VOID_TAGS = {"meta", "br"}
INLINE_TAGS = {"b", "i", "bdi", "code", "data", "a", "strong"}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.source = path.read_text(encoding="utf-8")
        self.tags = []
        self._texts = {None: []}
        self._open_ids = [None]
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag not in VOID_TAGS:
            self._open_ids.append(dict(attributes).get("id"))
        self.handle_data("" if tag in INLINE_TAGS else " ")

    def handle_endtag(self, tag):
        self._open_ids.pop()

    def handle_data(self, text):
        for name in set(self._open_ids):
            self._texts.setdefault(name, []).append(text)

    def text(self, section=None):
        return re.sub(r"\s+", " ", "".join(self._texts[section])).strip()

    def values(self, tag, attribute):
        return [attributes.get(attribute) for name, attributes in self.tags if name == tag]

    def table(self, name):
        """The rows of the CSV whose file name ends so, without the header."""
        [link] = [found["href"] for _, found in self.tags if found.get("download", "").endswith(f"-{name}.csv")]
        return list(csv.reader(io.StringIO(unquote(link.partition(",")[2]))))[1:]
