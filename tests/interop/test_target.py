"""target-gcs-files into fake-gcs-server: from the tap, and from a Singer SDK tap under Meltano."""

import gzip
import json
import os
import random
import sqlite3
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import yaml

from interop.project import DEFINITION, Project, put
from support.events import pubsub_file
from support.target import TARGET, record


def test_the_tap_s_records_come_back_through_the_target(tap, target, bucket, endpoint):
    """One object is large enough for a resumable upload."""
    env, top = {"STORAGE_EMULATOR_HOST": endpoint}, {"bucket": bucket.name}

    def sync(**table):
        return tap.run(top | {"tables": [{"name": "events"} | table]}, env=env)

    bodies = [
        {"n": n, "text": 'é\n"' + random.Random(n).randbytes(99_000).hex()} for n in range(50)
    ]
    put(bucket, "in/1", pubsub_file(bodies))
    first = sync(folder="in/", envelope="pubsub")
    for name in "out/a b.jsonl", "out/a b.jsonl", "out/é.jsonl.gz":
        config = top | {"object_name": name, "guid": False}
        assert target.load(config, [first.stdout], env=env).messages[-1] == first.state
    plain, packed = (blob.download_as_bytes() for blob in bucket.list_blobs(prefix="out/"))
    assert len(plain) > 8 << 20 and gzip.decompress(packed) == plain
    assert sync(folder="out/", file_format="json", schema_mode="raw").payloads == first.records * 2

    listing = sync(folder="out/", file_format="listing").stdout
    config = top | {"mode": "delete", "object_name_field": "_sdc_file_path"}
    target.load(config, [listing, record(_sdc_file_path="absent")], env=env)
    assert [blob.name for blob in bucket.list_blobs()] == ["in/1"]


def test_meltano_loads_an_sdk_tap_and_saves_the_echoed_state(tmp_path, bucket, network):
    project = Project(tmp_path, bucket, None, network)
    python = Path(os.environ["TARGET_POSTGRES"]).with_name("python")  # which has the SDK
    tap = tmp_path / "tap-orders"
    tap.write_text(f"#!{python}\n" + Path(__file__).with_name("sdk_tap.py").read_text())
    tap.chmod(0o755)
    extractor = {"name": tap.name, "namespace": "tap_orders", "executable": str(tap)}
    loader = yaml.safe_load(DEFINITION.with_name("target-gcs-files.yml").read_text())
    loader["executable"] = str(TARGET)
    loader["config"] = {
        "bucket": f"gs://{bucket.name}",
        "object_name": "{stream}/country={field:country|none}",
        "guid_suffix": ".jsonl.gz",
        "batch": {"max_records": 1},
    }
    project.write({"extractors": [extractor | {"capabilities": ["state"]}], "loaders": [loader]})
    call = project.call("run", "--no-install", tap.name, loader["name"])
    assert any("stored 4 records in 4 objects" in event for event in call.events("info"))
    # Read directly, since each call of Meltano takes seconds.
    with closing(sqlite3.connect(tmp_path / ".meltano/meltano.db")) as database:
        [(saved,)] = database.execute("SELECT completed_state FROM state")
    assert json.loads(saved)["singer_state"]["bookmarks"]["orders"]["replication_key_value"] == 4

    found = []
    for blob in bucket.list_blobs():
        row = json.loads(gzip.decompress(blob.download_as_bytes()), parse_float=Decimal)
        assert row["total"] == Decimal("12345678901234567890.10")
        found.append((row["id"], blob.name.rpartition("/")[0]))
    folders = "orders/country=none", "orders/country=Côte d%27Ivoire"
    assert sorted(found) == [(id, folders[id % 2]) for id in range(1, 5)]
