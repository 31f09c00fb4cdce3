"""`run` into target-postgres, with the files and the state on fake-gcs-server."""

import json
import os

from interop.project import put
from interop.warehouses import Postgres
from support.runner import Runner


def test_each_run_loads_and_moves_what_is_new(tap, bucket, endpoint, cluster):
    warehouse = Postgres(cluster)
    (tap.folder / "target.json").write_text(json.dumps(warehouse.loader["config"]))
    move = {"action": "move", "destination": "done/"}
    table = {"name": "orders", "folder": "in/", "file_format": "csv", "after_read": move}
    runner = Runner(tap)
    runner.uri = f"gs://{bucket.name}/state/orders.json"
    for number, flags in (1, []), (2, ["--each-file"]):
        put(bucket, f"in/{number}.csv", b"id\n%d\n" % number)
        run = runner(
            {"bucket": f"gs://{bucket.name}", "tables": [table]},
            *flags,
            target=[os.environ["TARGET_POSTGRES"], "--config", "target.json"],
            env={"STORAGE_EMULATOR_HOST": endpoint},
        )
        assert run.stderr.count("state/orders.json: stored") == 1
    names = [blob.name for blob in bucket.list_blobs()]
    assert names == ["done/in/1.csv", "done/in/2.csv", "state/orders.json"]
    assert warehouse.query("SELECT id FROM landing.orders ORDER BY id") == [
        {"id": "1"},
        {"id": "2"},
    ]
