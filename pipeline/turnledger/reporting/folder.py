"""The out folder: what its pages are called, what each says of itself, and what the last run left there."""

import hashlib
import json
import re
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from turnledger.files import write_atomically
from turnledger.reporting.figures import Owner
from turnledger.reporting.tables import slug

HEAD_BYTES = 16_384
RECORD_FILE = ".turnledger-pages.json"


def review_path(out_dir: Path, month: str, owner: Owner | None = None) -> Path:
    """A name that is not plainly safe in a file name gets a hash, so that no two owners ever share a file."""
    if owner is None:
        return out_dir / f"review-{month}.html"
    name = slug(owner.name)
    if name != owner.name:
        name = f"{name}--{hashlib.sha256(owner.name.encode()).hexdigest()[:12]}"
    return out_dir / f"review-{month}-{owner.kind}-{name}.html"


def marks(path: Path) -> dict[str, str]:
    """What a page of ours notes about itself in its head. Empty for a missing page, or a file that is not ours."""
    if not path.is_file():
        return {}
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES).decode(errors="replace")
    return {name: unquote(text) for name, text in re.findall(r'<meta name="turnledger-(\w+)" content="([^"]*)">', head)}


def review_pages(out_dir: Path) -> dict[Path, tuple[str, Owner | None]]:
    """Each with its month and owner. A copy that someone saved under another name is theirs."""
    pages = {}
    for path in sorted(out_dir.glob("review-????-??*.html")):
        noted = marks(path)
        owner = Owner("team", noted["team"]) if "team" in noted else None
        owner = Owner("workload", noted["workload"]) if "workload" in noted else owner
        if "month" in noted and path == review_path(out_dir, noted["month"], owner):
            pages[path] = (noted["month"], owner)
    return pages


def nightly_pages(out_dir: Path) -> dict[date, Path]:
    """By day, newest first."""
    paths = sorted(out_dir.glob("nightly-????-??-??.html"), reverse=True)
    return {
        date.fromisoformat(day): path for path in paths if (day := marks(path).get("day")) and path.stem.endswith(day)
    }


def listing(out_dir: Path) -> dict[str, list[int]]:
    return {path.name: _state(path) for path in out_dir.glob("*.html")}


def _state(path: Path) -> list[int]:
    return [(found := path.stat()).st_size, found.st_mtime_ns]


def is_as_left(record: dict[str, Any], path: Path, key: str, sources: dict[str, str]) -> bool:
    """Whether neither a page nor its entry in `sources` has changed since the last run."""
    as_left = (record.get("pages", {}).get(path.name), record.get("months", {}).get(key))
    return path.is_file() and as_left == (_state(path), sources.get(key, "gone"))


def read_record(out_dir: Path) -> dict[str, Any]:
    """The record only saves work, so a lost or damaged one is an empty one."""
    try:
        return dict(json.loads((out_dir / RECORD_FILE).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def write_record(out_dir: Path, **entries: object) -> None:
    write_atomically(out_dir / RECORD_FILE, json.dumps(entries | {"pages": listing(out_dir)}).encode())
