"""The README's path from a bucket into a target, as it is printed."""

import json
import re
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

from interop.project import put
from interop.warehouses import NO_DOWNLOADS
from support.events import pubsub_file
from support.tap import PROGRAM, ROOT

BLOCKS = re.findall(r"^ *```\w+\n(.*?)^ *```", (ROOT / "README.md").read_text(), re.S | re.M)
[CONFIG] = (json.loads(block) for block in BLOCKS if '"tables"' in block)
[COMMANDS] = (dedent(block) for block in BLOCKS if "target-duckdb" in block)


def test_each_run_loads_what_is_new(tap, pipeline, bucket, endpoint):
    config = CONFIG | {"bucket": f"gs://{bucket.name}", "credentials_path": None}
    target = {"path": str(pipeline.database), "default_target_schema": "landing"}
    (tap.folder / "config.json").write_text(json.dumps(config))
    (tap.folder / "duckdb.json").write_text(json.dumps(target | {"settings": NO_DOWNLOADS}))
    path = f"{PROGRAM.parent}:{Path(sys.executable).parent}:{tap.environment()['PATH']}"
    env = tap.environment({"PATH": path, "STORAGE_EMULATOR_HOST": endpoint, "LANG": "C.UTF-8"})

    for key in "abc":
        body = json.dumps({"collection": "orders", "documentKey": {"_id": key}})
        put(bucket, f"cdc/{key}", pubsub_file([body.encode()]))
        shell = ["bash", "-eo", "pipefail", "-c", COMMANDS]
        subprocess.run(shell, cwd=tap.folder, env=env, check=True, timeout=300)
        # Were an old file read again, its row would come back.
        assert pipeline.query("SELECT document_id FROM landing.cdc_events") == [(key,)]
        pipeline.database.unlink()
