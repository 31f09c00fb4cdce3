"""Meltano's own commands, and the Singer extensions that target-postgres has."""

import gzip
import json
from datetime import date
from decimal import Decimal

import duckdb
import pytest
import yaml

from interop.project import DEFINITION
from interop.warehouses import NO_DOWNLOADS
from support.events import pubsub_file
from support.tap import PROGRAM

EVENTS = {"name": "events", "folder": "cdc/", "envelope": "pubsub"}


@pytest.fixture
def project(new_project):
    return new_project("postgres")


def test_the_definition_is_added_by_reference_and_set_by_variables(project):
    project.put("cdc/1", pubsub_file([{"id": 1}]))
    project.write({"loaders": [project.loader]})
    add = "add", "--no-install", "--plugin-type=extractor", f"--from-ref={DEFINITION}"
    project.call(*add, "tap-gcs-files")
    plugins = yaml.safe_load((project.folder / "meltano.yml").read_text())["plugins"]
    [extractor] = plugins["extractors"]
    assert extractor["capabilities"] == project.extractor["capabilities"]

    extractor.pop("pip_url", None)
    project.write(plugins)
    project.environment |= {
        "PATH": f"{PROGRAM.parent}:{project.environment['PATH']}",
        "TAP_GCS_FILES_BUCKET": project.bucket.name,
        "TAP_GCS_FILES_TABLES": json.dumps([EVENTS]),
        "TAP_GCS_FILES_START_DATE": "2020-01-01",
        "TAP_GCS_FILES_PARALLEL_DOWNLOADS": "2",
    }
    project.call("run", "--no-install", "tap-gcs-files", "target-postgres")
    assert [row["payload"] for row in project.rows("events")] == ['{"id": 1}']


def test_config_test_passes_a_good_config_and_explains_a_bad_one(project):
    project.put("cdc/1", pubsub_file([{"id": number} for number in range(5000)]))
    command = "config", "test", "--no-install", "tap-gcs-files"

    project.config = {"tables": [EVENTS]}
    good = project.meltano(*command)
    assert "configuration is valid" in good.stdout + good.stderr

    # Targets would load `eu-events` and `us-events` into one table.
    project.config = {"tables": [EVENTS | {"name": "eu-events"}]}
    bad = project.meltano(*command, expect=1)
    assert "tables[0].name" in bad.stdout + bad.stderr


def test_a_draft_of_init_loads_unedited(project, tap, endpoint, tmp_path):
    with duckdb.connect(config=NO_DOWNLOADS) as connection:
        connection.sql("SELECT 7 AS level").write_parquet(str(tmp_path / "a.parquet"))
    project.put(
        "cdc/2026-01-02T03:00:00+00:00_uN1QuE", pubsub_file([{"documentKey": {"_id": "k"}}])
    )
    project.put("orders/1.csv", "Order ID;Total;Due;ZIP\n1;9.50;13/02/2026;01234\n")
    project.put("orders/_old/1.csv", "Order ID;Total;Due;ZIP\n2;1;14/02/2026;01234\n")
    project.put("clicks/day=1/a.jsonl.gz", gzip.compress(b'{"ok":true}\n'))
    project.put("readings/a.parquet", (tmp_path / "a.parquet").read_bytes())
    project.put("people/a.xml", "<people><person><name>Zoë</name></person></people>")
    place = f"gs://{project.bucket.name}"
    project.config = tap.run(None, "init", place, env={"STORAGE_EMULATOR_HOST": endpoint}).json
    project.run()

    expected = {
        "cdc": {"document_key_id": "k"},
        "orders": {
            "order_id": 1,
            "total": Decimal("9.50"),
            "due": date(2026, 2, 13),
            "zip": "01234",
        },
        "clicks": {"day": "1", "ok": True},
        "readings": {"level": 7},
        "people": {"name": "Zoë"},
    }
    assert {table["name"] for table in project.config["tables"]} == set(expected)
    for table, values in expected.items():
        [row] = project.rows(table)
        assert {name: row[name] for name in values} == values


def test_batch_files(project):
    batches = project.folder / "batches"
    batches.mkdir()
    orders = {"name": "orders", "folder": "orders/", "file_format": "csv"}
    project.config = {
        "tables": [EVENTS, orders | {"column_types": {"total": "decimal", "items": "integer"}}],
        "batch_config": {
            "encoding": {"format": "jsonl", "compression": "gzip"},
            "storage": {"root": batches.as_uri()},
            "batch_size": 100,
        },
    }
    bodies = [{"id": number, "city": "Zürich"} for number in range(301)]
    project.put("cdc/1", pubsub_file(bodies[:250]))
    project.put("orders/1.csv", "total,items\n12345678901234567890.01,2\n")
    project.run()
    project.put("cdc/2", pubsub_file(bodies[250:]))
    project.run()

    assert [json.loads(row["payload"]) for row in project.rows("events")] == bodies
    [order] = project.rows("orders")
    assert (str(order["total"]), order["items"]) == ("12345678901234567890.01", 2)
    sizes = [gzip.decompress(path.read_bytes()).count(b"\n") for path in batches.rglob("*.gz")]
    assert sum(sizes) == len(bodies) + 1, "each row goes through a file, once"


def test_activate_version_marks_the_rows_that_a_full_refresh_no_longer_finds(project):
    stock = {"name": "stock", "folder": "stock/", "file_format": "csv", "primary_keys": ["sku"]}
    project.config = {"tables": [stock | {"cursor": "none"}, EVENTS]}
    project.config["emit_activate_version_messages"] = True

    def deleted():
        return {row["sku"]: row["_sdc_deleted_at"] is not None for row in project.rows("stock")}

    project.put("stock/now.csv", "sku,count\na,1\nb,2\n")
    project.put("cdc/1", pubsub_file([{"id": 1}]))
    project.run()
    assert deleted() == {"a": False, "b": False}

    project.put("stock/now.csv", "sku,count\nb,1\nc,5\n")
    project.put("cdc/2", pubsub_file([{"id": 2}]))
    project.run()
    assert deleted() == {"a": True, "b": False, "c": False}
    assert [row["_sdc_deleted_at"] for row in project.rows("events")] == [None, None]

    # Meltano's flag only withholds the state, so the tap's incremental tables send no version.
    project.put("stock/now.csv", "sku,count\na,3\nc,5\n")
    project.bucket.blob("cdc/1").delete()
    project.run("--full-refresh")
    assert deleted() == {"a": False, "b": True, "c": False}
    assert [row["_sdc_deleted_at"] for row in project.rows("events")] == [None, None]


def test_reset_through_invoke_reads_one_table_again(project):
    project.config = {"tables": [EVENTS, EVENTS | {"name": "others"}]}
    project.put("cdc/1", pubsub_file([{"id": 1}]))
    project.run()
    before = {table: project.rows(table) for table in ("events", "others")}

    job = "dev:tap-gcs-files-to-target-postgres"
    (project.folder / "old.json").write_text(project.call("state", "get", job).stdout)
    reset = "reset", "--state", "old.json", "--table", "events"
    new = project.call("invoke", "--no-install", "tap-gcs-files", *reset).stdout
    project.call("state", "set", "--force", job, f'{{"singer_state": {new}}}')
    project.run()

    [row] = project.rows("events")
    assert row["_sdc_batched_at"] > before["events"][0]["_sdc_batched_at"]
    assert project.rows("others") == before["others"]
