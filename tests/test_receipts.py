"""A load with nothing new is answered from a receipt, and only then."""

import os
import shutil
import subprocess
import sys

import pytest

from books import Books, event
from turnledger.inputs import INPUT_FILES
from turnledger.loading.discovery import PROJECT_ENTRIES
from turnledger.loading.receipts import RECEIPT_FILE, Receipt


@pytest.fixture(scope="module")
def books(module_books: Books):
    module_books.write("logs/a.jsonl", [event(input=1_000_000, output=0), event(input=1.5)])
    module_books.write("logs/notes.txt", "no log")
    module_books.write("rates.csv", "model,input,output\nm1,2,0\n")
    module_books.write("turnledger.toml", '[[sources]]\npath = "logs"\n')
    assert module_books.project.load().rejected == 1
    return module_books


def recalled(books, names=(), reconcile=False):
    return Receipt(books.project.path, names, reconcile=reconcile).recall()


def test_a_receipt_says_what_the_load_would(books):
    receipt = books.project.path / RECEIPT_FILE
    said = recalled(books)
    assert (said.unchanged_files, said.rejected, said.unknown_files, said.totals.cost) == (1, 0, ["notes.txt"], 2)
    assert receipt.stat().st_mode & 0o077 == 0
    assert str(books.project.path) not in receipt.read_text()
    receipt.write_text('{"ledger": ')
    assert books.project.load() == said


def test_it_takes_no_heavy_import(books):
    books.project.load()
    probe = (
        "import atexit, sys, turnledger.cli; "
        "atexit.register(lambda: print({'duckdb', 'pydantic', 'pyarrow'} & set(sys.modules))); turnledger.cli.main()"
    )
    command = [sys.executable, "-c", probe, "load", "--project", books.project.path]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert (lines[0], lines[-1]) == ("Read 0 files (1 unchanged): 0 records stored, 0 rejected.", "set()")


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def edit_keeping_size_and_time(path, old, new):
    before = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def restore_backup(folder):
    shutil.copy2(folder / "ledger.duckdb", folder / "backup")
    (folder / "backup").replace(folder / "ledger.duckdb")


@pytest.mark.parametrize(
    "change",
    [
        lambda folder: append(folder / "logs/a.jsonl", "\n"),
        lambda folder: (folder / "logs/b.jsonl").write_text("x"),
        lambda folder: append(folder / "turnledger.toml", "\n"),
        lambda folder: edit_keeping_size_and_time(folder / "rates.csv", ",2,", ",3,"),
        restore_backup,
    ],
)
def test_any_change_voids_it(books, change):
    books.project.load()
    assert recalled(books)
    change(books.project.path)
    assert recalled(books) is None


def test_it_answers_only_the_same_question_of_the_same_ledger(books):
    books.project.load()
    assert recalled(books, reconcile=True) is None
    assert recalled(books, [str(books.project.path / "logs")]) is None
    books.project.unload(books.project.path / "logs")
    assert not (books.project.path / RECEIPT_FILE).exists()
    assert books.project.load().totals.calls == 0


def test_every_input_file_is_watched():
    assert all(map(PROJECT_ENTRIES.fullmatch, INPUT_FILES))
