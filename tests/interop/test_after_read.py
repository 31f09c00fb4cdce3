"""The example of docs/after-read.md, on fake-gcs-server and with target-duckdb."""

import json
import re
import subprocess
import sys
from pathlib import Path

from interop.project import put
from interop.warehouses import NO_DOWNLOADS
from support.tap import PROGRAM, ROOT

PAGE = (ROOT / "docs" / "after-read.md").read_text()
EXAMPLES = dict(re.findall(r"^```(\w+)\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE))


def contents(bucket):
    return {blob.name: blob.download_as_bytes() for blob in bucket.list_blobs()}


def test_what_the_target_has_stored_is_moved(tap, pipeline, bucket, new_bucket, endpoint):
    config = json.loads(EXAMPLES["json"]) | {"bucket": f"gs://{bucket.name}"}
    target = {"path": str(pipeline.database), "default_target_schema": "landing"}
    (tap.folder / "duckdb.json").write_text(json.dumps(target | {"settings": NO_DOWNLOADS}))
    path = f"{PROGRAM.parent}:{Path(sys.executable).parent}:{tap.environment()['PATH']}"
    env = tap.environment({"PATH": path, "STORAGE_EMULATOR_HOST": endpoint, "LANG": "C.UTF-8"})

    def follow_the_page():
        (tap.folder / "config.json").write_text(json.dumps(config))
        shell = ["bash", "-eo", "pipefail", "-c", EXAMPLES["sh"]]
        return subprocess.check_output(
            shell, cwd=tap.folder, env=env, stderr=subprocess.STDOUT, text=True, timeout=300
        )

    day = put(bucket, "orders/a.csv", b"id\n1\n").time_created.date().isoformat()
    put(bucket, "orders/notes.txt", b"stays")
    output = follow_the_page().splitlines()
    shown = EXAMPLES["text"].replace("acme-landing", bucket.name).replace("2026-01-02", day)
    assert set(shown.splitlines()) <= set(output)
    moved = {f"archive/{day}/orders/a.csv": b"id\n1\n", "orders/notes.txt": b"stays"}
    assert contents(bucket) == moved

    other = new_bucket()
    config["tables"][0]["after_read"]["destination"] = f"gs://{other.name}"
    put(bucket, "orders/a.csv", b"id\n2\n")
    follow_the_page()
    assert (contents(bucket), contents(other)) == (moved, {"orders/a.csv": b"id\n2\n"})
    assert pipeline.query("SELECT id FROM landing.orders ORDER BY id") == [("1",), ("2",)]
