"""From Google's client, through fake-gcs-server and the tap, into a DuckDB table."""

import gzip
import json
from base64 import b64encode
from hashlib import sha256
from subprocess import CalledProcessError

import pytest

from interop.project import put
from support.events import PUBLISHED, pubsub_file

BY_HASH = {"primary_keys": ["_sdc_record_hash"]}
# The target can stamp each row as it loads it, so a row that is sent again gets a new stamp.
STAMPING = {"add_metadata_columns": True}
STAMPS = "SELECT _sdc_record_hash, _sdc_batched_at FROM landing.events"


def event(key, **more):
    body = {"collection": "orders", "documentKey": {"_id": key}} | more
    return json.dumps(body, ensure_ascii=False).encode()


def events(*keys, **options):
    return pubsub_file([event(key) for key in keys], **options)


def keys_of(pipeline):
    sql = "SELECT payload FROM landing.events ORDER BY _sdc_file_name, _sdc_file_row"
    return [json.loads(payload)["documentKey"]["_id"] for (payload,) in pipeline.query(sql)]


def test_every_column_arrives(bucket, pipeline):
    name = "cdc/2026-01-02T03:04:05+00:00_uN1QuE"
    body = event("A-1", note='Zürich, "東京" 🚚\n\\', items=[{"price": 19.99}])
    blob = put(bucket, name, pubsub_file([body]))
    put(bucket, "elsewhere/not-avro", b"plain text")

    paths = {"id": "$.documentKey._id", "price": "$.items[0].price", "absent": "$.nothing"}
    pipeline.run(promoted_columns=paths | {"note": "$.note"})

    expected = {
        "_sdc_file_path": f"gs://{bucket.name}/{name}",
        "_sdc_file_name": name,
        "_sdc_file_generation": str(blob.generation),
        "_sdc_file_last_modified": blob.time_created.replace(tzinfo=None),
        "_sdc_file_row": 1,
        "_sdc_record_hash": sha256(body).hexdigest(),
        "_sdc_record_error": None,
        "payload": body.decode(),
        "pubsub_message_id": "1000",
        "pubsub_publish_time": PUBLISHED.replace(tzinfo=None),
        "pubsub_attributes": '{"origin":"test"}',
        "id": "A-1",
        "price": "19.99",
        "absent": None,
        "note": 'Zürich, "東京" 🚚\n\\',
    }
    [row] = pipeline.query(f"SELECT {', '.join(expected)} FROM landing.events")
    assert dict(zip(expected, row)) == expected


@pytest.mark.parametrize("cursor", ["last_modified", "ledger"])
def test_each_run_loads_only_what_is_new(bucket, pipeline, cursor):
    pipeline.target_settings = STAMPING
    put(bucket, "cdc/2026-01-02T03:05:00+00:00_k8ZtRw", events("c", "d"))
    pipeline.run(cursor=cursor, **BY_HASH)
    first = set(pipeline.query(STAMPS))
    assert keys_of(pipeline) == ["c", "d"]

    # Pub/Sub's names do not follow arrival: this one comes later and sorts earlier.
    put(bucket, "cdc/2026-01-02T03:00:00+00:00_uN1QuE", events("a", "b", codec="deflate"))
    put(bucket, "cdc/2026-01-02T03:10:00+00:00_Qq0aBc", events("e", with_metadata=False))
    pipeline.run(cursor=cursor, **BY_HASH)
    second = set(pipeline.query(STAMPS))
    assert keys_of(pipeline) == ["a", "b", "c", "d", "e"]
    assert first < second

    for _ in "an idle run", "and one from the idle run's state":
        pipeline.run(cursor=cursor, **BY_HASH)
        assert set(pipeline.query(STAMPS)) == second


def test_an_overwrite_is_read_again_and_a_metadata_edit_is_not(bucket, pipeline):
    pipeline.target_settings = STAMPING
    edited = put(bucket, "cdc/edited", events("a"))
    put(bucket, "cdc/overwritten", events("b"))
    pipeline.run(**BY_HASH)
    first = set(pipeline.query(STAMPS))

    edited.metadata = {"reviewed": "yes"}
    edited.patch()
    put(bucket, "cdc/overwritten", events("c"))
    pipeline.run(**BY_HASH)
    assert sorted(keys_of(pipeline)) == ["a", "b", "c"]
    assert first < set(pipeline.query(STAMPS))


def test_redelivered_messages_collapse_by_record_hash(bucket, pipeline):
    put(bucket, "cdc/1", events("a", "b", "a"))
    put(bucket, "cdc/2", events("b", "c"))
    pipeline.run(**BY_HASH)
    put(bucket, "cdc/3", events("c", "d", "a"))
    pipeline.run(**BY_HASH)
    assert sorted(keys_of(pipeline)) == ["a", "b", "c", "d"]


def test_bad_bodies_are_kept_and_do_not_stop_the_target(bucket, pipeline):
    not_json, not_utf8, with_nul = b'{"cut": "sho', b'{"name": "Jos\xe9"}', b'{"a": "\0"}'
    escaped_nul, null_key, empty_key = event("x\0y"), event(None), event("")
    bodies = [event("good"), not_json, not_utf8, with_nul, escaped_nul, null_key, empty_key, b""]
    put(bucket, "cdc/mixed", pubsub_file(bodies))

    pipeline.run(promoted_columns={"id": "$.documentKey._id"}, primary_keys=["id"])

    def stand_in(body):
        return "sha256:" + sha256(body).hexdigest()

    rows = pipeline.query("SELECT id, payload FROM landing.events ORDER BY _sdc_file_row")
    assert rows == [
        ("good", event("good").decode()),
        (stand_in(not_json), not_json.decode()),
        (stand_in(not_utf8), b64encode(not_utf8).decode()),
        (stand_in(with_nul), b64encode(with_nul).decode()),
        ("x\ufffdy", escaped_nul.decode()),
        (stand_in(null_key), null_key.decode()),
        (stand_in(empty_key), empty_key.decode()),
        (stand_in(b""), None),  # The target stores an empty string as NULL.
    ]
    errors = dict(pipeline.query("SELECT _sdc_file_row, _sdc_record_error FROM landing.events"))
    assert errors[1] is None
    assert all(errors[row] for row in (2, 3, 4, 8))


def test_the_target_ignores_versions_and_stops_at_a_batch(bucket, pipeline, tmp_path, capfd):
    """As docs/meltano.md says."""
    put(bucket, "cdc/1", events("a"))
    pipeline.run({"emit_activate_version_messages": True}, cursor="none")
    assert keys_of(pipeline) == ["a"]

    batches = {"encoding": {"format": "jsonl"}, "storage": {"root": tmp_path.as_uri()}}
    with pytest.raises(CalledProcessError):
        pipeline.run({"batch_config": batches}, cursor="none")
    assert "Unknown message type BATCH" in capfd.readouterr().err


def test_names_that_need_escaping(bucket, pipeline):
    names = ["cdc/a+b:c", "cdc/a b&c=d?e#f", "cdc/100%25", "cdc/é/東京", 'cdc/it\'s "so"']
    for name in names:
        put(bucket, name, events(name))
    put(bucket, "cdc/marker/", b"")
    pipeline.run()
    assert keys_of(pipeline) == sorted(names)


def test_gzip_as_content_encoding_and_as_content(bucket, pipeline):
    put(bucket, "cdc/a.avro", gzip.compress(events("encoded")), content_encoding="gzip")
    put(bucket, "cdc/b.avro.gz", gzip.compress(events("compressed")))
    pipeline.run()
    assert keys_of(pipeline) == ["encoded", "compressed"]


@pytest.mark.parametrize("encoding", [None, "gzip"])
def test_an_object_of_many_ranges(bucket, pipeline, server_log, encoding):
    bodies = [event(key, filler=f"{key:08}" * 4000) for key in range(1200)]
    content = pubsub_file(bodies)
    stored = gzip.compress(content, compresslevel=0) if encoding else content
    put(bucket, "cdc/large", stored, content_encoding=encoding)

    pipeline.run()

    rows = pipeline.query("SELECT payload FROM landing.events ORDER BY _sdc_file_row")
    assert [payload.encode() for (payload,) in rows] == bodies
    assert server_log.read_text().count(f"GET /download/storage/v1/b/{bucket.name}/o/") > 1


def test_a_listing_of_several_pages_over_capped_runs(bucket, pipeline, server_log):
    keys = list(range(1100))
    for key in keys:
        put(bucket, f"cdc/{key:04}", events(key))

    pipeline.run({"max_files_per_run": 1050})
    assert keys_of(pipeline) == keys[:1050]
    lines = server_log.read_text().splitlines()
    assert any(bucket.name in line and "pageToken=" in line for line in lines)

    pipeline.run({"max_files_per_run": 1050})
    assert keys_of(pipeline) == keys
