"""Files grow, rotate, are rewritten and are unloaded. Each call stays counted once."""

import gzip
import json
import os
import shutil

import pytest

from books import Books, event
from turnledger import TurnledgerError, UsageError

HEADER = "event_time,model,input_tokens_actual,output_tokens_actual\n"
SOURCE = '[[sources]]\npath = "logs/**/*"\n'


def sizes(books):
    return [size for (size,) in books.rows("select input_tokens from calls order by 1")]


def lines(*inputs):
    return "".join(json.dumps(event(input=size)) + "\n" for size in inputs)


def test_an_unchanged_file_is_not_read_again(books):
    books.load(lines(1, 2))
    path = books.path / "logs/events.jsonl"
    assert books.project.load(path).read_files == 0
    os.utime(path, (0, 0))
    result = books.project.load(path)
    assert (result.read_files, result.unchanged_files) == (0, 1)


def test_only_the_new_lines_of_a_growing_file_are_read(books):
    whole = lines(1, 1, 1, 4) + "{bad\n"
    cut = len(lines(1, 1)) + 20
    first = books.load(whole[:cut])
    assert (first.records, first.rejected, first.unfinished_files) == (2, 0, ["events.jsonl"])

    second = books.load(whole)
    assert (second.records, second.rejected, second.unfinished_files) == (2, 1, [])
    assert sizes(books) == [1, 1, 1, 4]
    assert books.rows("select line from rejects") == [(5,)]


def test_a_first_line_still_being_written_is_waited_for(books):
    assert books.load(lines(7)[:30]).empty_files == ["events.jsonl"]
    books.load(lines(7))
    assert sizes(books) == [7]


def test_a_cut_count_is_replaced_when_the_file_grows(books):
    books.load(HEADER + "2026-08-12,m1,100,62", name="a.csv")
    assert books.rows("select output_tokens from calls") == [(62,)]
    assert books.load(HEADER + "2026-08-12,m1,100,620\n2026-08-1", name="a.csv").rejected == 0
    assert books.rows("select output_tokens from calls") == [(620,)]


def test_a_complete_last_line_is_not_doubled_when_its_line_end_arrives(books):
    books.load(lines(1, 2).rstrip())
    books.load(lines(1, 2, 3))
    assert sizes(books) == [1, 2, 3]


def test_rotating_rewriting_and_deleting_take_nothing_out(books):
    books.load(lines(1, 1, 2).rstrip(), settings=SOURCE)
    log = books.path / "logs/events.jsonl"
    log.rename(log.with_suffix(".1"))
    books.write("logs/events.jsonl", lines(3))
    books.project.load()
    assert sizes(books) == [1, 1, 2, 3]

    log.with_suffix(".1").unlink()
    books.write("logs/events.jsonl", lines(4, 3, 1))
    books.project.load()
    assert sizes(books) == [1, 1, 2, 3, 4]


def test_an_edit_in_the_middle_of_a_growing_file_is_noticed(books):
    books.load(lines(1, "x", 3))
    books.load(lines(1, "2", 3, 4))
    assert sizes(books) == [1, 2, 3, 4]
    assert books.rows("select * from rejects") == []


def test_a_file_exported_afresh_does_not_pile_up_copies(books):
    for count in (2, 3, 4):
        books.load(json.dumps([event(input=size) for size in range(count)]), name="export.json")
    assert sizes(books) == [0, 1, 2, 3]
    assert books.value("select records from source_files") == 4


def test_unloading_undoes_the_merge(books):
    books.load([event(request_id="msg_1", input=10, output=9)], name="logs/a.jsonl")
    books.load([event(request_id="msg_1", input=10, output=159), event(input=5), event()], name="logs/b.jsonl")
    result = books.project.unload(books.path / "logs/b.jsonl")
    assert (result.files, result.records) == (["b.jsonl"], 2)
    assert books.rows("select input_tokens, output_tokens from calls") == [(10, 9)]
    assert books.rows("select * from rejects") == []


def test_unloaded_records_stay_out_until_their_file_is_named(books):
    books.load(lines(1, 2), settings=SOURCE)
    log = books.path / "logs/events.jsonl"
    books.project.unload(log)
    assert books.project.load().unloaded_files == ["events.jsonl"]
    assert sizes(books) == []

    for content, expected in ((lines(1, 2, 3), [3]), (lines(4, 2, 1, 3), [3, 4])):
        log.write_text(content)
        books.project.load()
        assert sizes(books) == expected

    books.project.load(log)
    assert sizes(books) == [1, 2, 3, 4]


def test_a_deleted_folder_can_be_unloaded_and_so_can_a_shown_name(books):
    for name, size in (("old/deep/a.jsonl", 1), ("new/b.jsonl", 2), ("new/c.jsonl", 3)):
        books.write(f"logs/{name}", lines(size))
    books.project.load(books.path / "logs")
    shutil.rmtree(books.path / "logs/old")
    books.project.unload(books.path / "logs/old")
    books.project.unload("new/c.jsonl")
    assert sizes(books) == [2]
    with pytest.raises(TurnledgerError, match="never loaded"):
        books.project.unload("missing.jsonl")


def test_a_moved_project_knows_its_files(books, tmp_path):
    books.load(lines(1), settings=SOURCE)
    moved = Books(books.path.rename(tmp_path / "moved"))
    assert moved.project.load().unchanged_files == 1


def test_changed_settings_apply_to_what_is_already_loaded(books):
    books.load([event(at="2026-08-12 12:00:00", input=1, workload="logged")], settings=SOURCE)
    books.write("turnledger.toml", f'timezone = "Asia/Tokyo"\n{SOURCE}workload = "renamed"\nregion = "EU"')
    books.project.load(books.path / "logs/events.jsonl")
    assert books.rows("select workload, region, hour(event_time at time zone 'UTC') from calls") == [
        ("renamed", "eu", 3)
    ]


def test_globs_folders_and_the_projects_own_files(books):
    books.write("rates.csv", "model,input\nm1,3\n")
    books.write("logs [old]/x/a.jsonl", lines(1))
    books.write("b.jsonl", lines(2))
    (books.path / "logs [old]/x/loop").symlink_to(books.path / "logs [old]")
    assert books.project.load(books.path / "logs [old]/*/a.*").records == 1
    result = books.project.load(books.path)
    assert (result.records, result.unchanged_files, result.unknown_files) == (1, 1, [])
    with pytest.raises(TurnledgerError, match="no file matches"):
        books.project.load(books.path / "*.parquet")


def test_a_glob_brings_back_what_it_unloaded_and_no_more(books):
    for number, name in enumerate(["a1", "a2", "b"], start=1):
        books.write(f"logs/{name}.jsonl", lines(number))
    books.project.load(books.path / "logs")
    books.project.unload(books.path / "logs/a*.jsonl")
    books.project.load(books.path / "logs/*.jsonl")
    assert sizes(books) == [3]
    books.project.load(books.path / "logs/a*.jsonl")
    assert sizes(books) == [1, 2, 3]


def test_unloaded_records_stay_out_after_a_rotation(books):
    books.load(lines(1), settings=SOURCE)
    log = books.path / "logs/events.jsonl"
    books.project.unload(log)
    books.write("logs/events.jsonl.1.gz", gzip.compress(lines(1, 2).encode()))
    log.write_text(lines(3))
    books.project.load()
    assert sizes(books) == [2, 3]


def test_a_cut_count_is_replaced_when_its_file_grows_and_rotates(books):
    books.load(HEADER + "2026-08-12,m1,100,62", name="logs/a.csv", settings=SOURCE)
    books.write("logs/a.csv.1", HEADER + "2026-08-12,m1,100,620\n")
    books.write("logs/a.csv", HEADER + "2026-08-13,m1,100,10\n")
    books.project.load()
    assert books.rows("select output_tokens from calls order by 1") == [(10,), (620,)]


def test_putting_a_column_right_or_adding_one_doubles_nothing(books):
    rows = "2026-08-12,m1,1000,100\n" * 2
    books.load(HEADER.replace("output_tokens_actual", "completion") + rows, name="a.csv")
    books.load(HEADER + rows, name="a.csv")
    result = books.load(HEADER.replace("\n", ",team\n") + rows.replace("\n", ",search\n"), name="a.csv")
    assert books.rows("select input_tokens, output_tokens, team from calls") == [(1000, 100, "search")] * 2
    assert result.corrected_files == []


def test_a_value_edited_in_place_is_pointed_out(books):
    books.load(lines(1, 2))
    assert books.load(lines(1, 3)).corrected_files == ["events.jsonl"]


def test_an_empty_path_is_not_the_current_folder(books, monkeypatch):
    books.load(lines(1))
    monkeypatch.chdir(books.path)
    for command in (books.project.unload, books.project.load):
        with pytest.raises(UsageError, match="empty"):
            command("")
    assert sizes(books) == [1]
