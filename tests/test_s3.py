"""Sources on S3, against a server that the test starts on the loopback interface."""

import gzip
import io
import json
import os

import boto3
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from moto.server import ThreadedMotoServer

from books import event
from turnledger.errors import TurnledgerError
from turnledger.loading import s3


@pytest.fixture
def endpoint(monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    for name, value in {
        "ACCESS_KEY_ID": "dummy", "SECRET_ACCESS_KEY": "dummy", "DEFAULT_REGION": "us-east-1",
        "EC2_METADATA_DISABLED": "true", "CONFIG_FILE": os.devnull, "SHARED_CREDENTIALS_FILE": os.devnull,
    }.items():  # fmt: skip
        monkeypatch.setenv(f"AWS_{name}", value)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


def lines(*sizes):
    return "".join(json.dumps(event(input=size)) + "\n" for size in sizes).encode()


def test_objects_load_once_change_and_unload(books, endpoint, monkeypatch):
    client = boto3.Session().client("s3", endpoint_url=endpoint)
    client.create_bucket(Bucket="usage")
    parquet = io.BytesIO()
    pq.write_table(pa.Table.from_pylist([event(input=100)]), parquet)
    objects = {
        "llm/a.jsonl": lines(1),
        "llm/d/b.gz": gzip.compress(lines(10)),
        "llm/c": parquet.getvalue(),
        "llm2/x": lines(5),
    }
    for key, body in objects.items():
        client.put_object(Bucket="usage", Key=key, Body=body)
    books.write("turnledger.toml", f'[[sources]]\npath = "s3://usage/llm"\nendpoint_url = "{endpoint}"\n')
    assert books.project.load().totals.input_tokens == 111

    fetched, fetch = set(), s3._block
    monkeypatch.setattr(s3, "_block", lambda target, number: fetched.add(target.key) or fetch(target, number))
    client.put_object(Bucket="usage", Key="llm/a.jsonl", Body=lines(1, 1000))
    assert books.project.load("s3://usage/llm/**/*").totals.input_tokens == 1111
    assert fetched == {"llm/a.jsonl"}
    assert books.project.unload("s3://usage/llm/d").totals.input_tokens == 1101


def test_a_missing_bucket_is_named(books, endpoint):
    books.write("turnledger.toml", f'[[sources]]\npath = "s3://absent/x"\nendpoint_url = "{endpoint}"\n')
    with pytest.raises(TurnledgerError, match=r"s3://absent/x: could not be listed \(NoSuchBucket\)"):
        books.project.load()
