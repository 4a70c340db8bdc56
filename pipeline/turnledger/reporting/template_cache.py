"""Compiled templates, kept beside Python's own bytecode, so that each command need not compile them."""

import sys
from contextlib import suppress
from importlib.util import cache_from_source
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket


class TemplateCache(jinja2.FileSystemBytecodeCache):
    """Jinja compiles its options and the results of some filters into a template: `design` changes when they do."""

    def __init__(self, design: str) -> None:
        super().__init__(str(Path(cache_from_source(__file__)).parent), "%s.jinja")
        self._design = design

    def get_source_checksum(self, source: str) -> str:
        return super().get_source_checksum(f"{jinja2.__version__} {self._design} {source}")

    def dump_bytecode(self, bucket: Bucket) -> None:
        if sys.dont_write_bytecode:
            return
        with suppress(OSError):  # As for Python, an install that cannot be written to is only slower.
            super().dump_bytecode(bucket)
