"""The registry of formats: the `FORMATS` list of every module in this package."""

from importlib import import_module
from pkgutil import iter_modules

from turnledger.loading.formats.base import Format

_FOUND: list[Format] = [
    log_format
    for module in iter_modules(__path__)
    for log_format in getattr(import_module(f"{__name__}.{module.name}"), "FORMATS", [])
]
FORMATS = {log_format.name: log_format for log_format in sorted(_FOUND, key=lambda entry: (entry.rank, entry.name))}
RECORD_TABLES = sorted({log_format.destination.table for log_format in _FOUND})
# What goes when a file is read again or unloaded: its records, and which of its spans lies under which.
FILE_TABLES = [*RECORD_TABLES, "span_links"]
