"""Every sample config loads, and the demo does what it says."""

import json
import shutil
import subprocess
import sys

import jsonschema
import pytest

from support.tap import PROGRAM, ROOT

SAMPLES = ROOT / "sample-config"
CONFIGS = sorted(SAMPLES.glob("*.json"))
each_config = pytest.mark.parametrize("path", CONFIGS, ids=lambda path: path.name)


@pytest.fixture
def project(tap):
    """The tap's working folder, holding the samples where the project's root does."""
    shutil.copytree(SAMPLES, tap.folder / SAMPLES.name)
    return tap.folder


@each_config
def test_a_sample_fits_the_schema(path):
    schema = json.loads((ROOT / "schemas" / "config.schema.json").read_text())
    jsonschema.validate(json.loads(path.read_text()), schema)


@each_config
def test_a_sample_discovers_its_tables(tap, project, path):
    config = json.loads(path.read_text())
    catalog = tap.run(config, "--discover").json
    streams = {stream["stream"]: stream for stream in catalog["streams"]}
    for table in config["tables"]:
        stream = streams[table["name"]]
        assert stream["key_properties"] == table["primary_keys"]
        assert set(table.get("promoted_columns", {})) <= set(stream["schema"]["properties"])


def test_the_demo_reads_the_events_and_then_nothing(tap, project):
    (project / "tap").symlink_to(PROGRAM)
    demo = subprocess.run(
        [ROOT / "scripts" / "demo.sh", "./tap"],
        cwd=project,
        env=tap.environment(),
        capture_output=True,
        encoding="utf-8",
    )
    assert demo.returncode == 0, demo.stderr
    messages = [json.loads(line) for line in demo.stdout.splitlines() if line.startswith("{")]
    records = [message["record"] for message in messages if message["type"] == "RECORD"]
    assert sorted((record["document_id"], record["operation"]) for record in records) == [
        ("A-1001", "insert"),
        ("A-1001", "update"),
        ("A-1002", "insert"),
        ("C-7", "delete"),
        ("C-7", "insert"),
    ]
    assert demo.stdout.endswith("The first run sent 5 records, and the second 0.\n")


def test_the_bundled_events_are_what_their_script_writes(tmp_path):
    def files(folder):
        return {path.name: path.read_bytes() for path in folder.iterdir()}

    script = ROOT / "scripts" / "make_sample_events.py"
    subprocess.run([sys.executable, script, tmp_path], check=True)
    assert files(tmp_path) == files(SAMPLES / "events")
