"""The software around the tap, none of it ours: fake-gcs-server, Google's client, target-duckdb."""

import json
import os
import socket
import subprocess
import sys
import time
import uuid
from pathlib import Path

import duckdb
import pytest
from google.auth.credentials import AnonymousCredentials
from google.cloud import storage

NO_DOWNLOADS = {"autoinstall_known_extensions": "false", "autoload_known_extensions": "false"}


@pytest.fixture(scope="session")
def server_log(tmp_path_factory):
    """The server writes a line for each request."""
    return tmp_path_factory.mktemp("server") / "log"


@pytest.fixture(scope="session")
def endpoint(server_log):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    command = [os.environ["FAKE_GCS_SERVER"], "-scheme=http", "-host=127.0.0.1", f"-port={port}"]
    command += ["-backend=memory", f"-external-url={url}"]
    with (
        server_log.open("w") as out,
        subprocess.Popen(command, stdout=out, stderr=out, env={}) as server,
    ):
        try:
            deadline = time.monotonic() + 60
            while "server started" not in server_log.read_text():
                assert server.poll() is None and time.monotonic() < deadline, server_log.read_text()
                time.sleep(0.05)
            yield url
        finally:
            server.kill()


@pytest.fixture
def bucket(endpoint, monkeypatch):
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", endpoint)
    client = storage.Client(project="interop", credentials=AnonymousCredentials())
    return client.create_bucket(f"events-{uuid.uuid4().hex}")


class Pipeline:
    """`tap | target-duckdb`, each run starting from the state that the target last emitted."""

    def __init__(self, tap, bucket, endpoint):
        self.tap = tap
        self.bucket = bucket
        self.endpoint = endpoint
        self.database = tap.folder / "warehouse.duckdb"
        self.state = None
        self.target_settings = {}

    def run(self, top=None, **table):
        table = {"name": "events", "folder": "cdc/", "envelope": "pubsub"} | table
        config = {"bucket": f"gs://{self.bucket.name}", "tables": [table]} | (top or {})
        emulator = {"STORAGE_EMULATOR_HOST": self.endpoint}
        with self.tap.start(config, state=self.state, env=emulator, stderr=None) as tap:
            output = self.load(tap.stdout)
        assert tap.returncode == 0
        self.state = json.loads(output.splitlines()[-1])

    def load(self, messages):
        config = self.tap.folder / "target.json"
        settings = {
            "path": str(self.database),
            "default_target_schema": "landing",
            "temp_dir": str(self.tap.folder),
            "validate_records": True,
            "settings": NO_DOWNLOADS,
        }
        config.write_text(json.dumps(settings | self.target_settings))
        command = [Path(sys.executable).with_name("target-duckdb"), "--config", config]
        environment = self.tap.environment({"LANG": "C.UTF-8"})
        return subprocess.check_output(command, stdin=messages, env=environment, timeout=300)

    def query(self, sql):
        with duckdb.connect(self.database, read_only=True, config=NO_DOWNLOADS) as connection:
            return connection.execute(sql).fetchall()


@pytest.fixture
def pipeline(tap, bucket, endpoint):
    return Pipeline(tap, bucket, endpoint)
