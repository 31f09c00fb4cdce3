"""A Meltano project that runs the built tap, under the plugin definition that is shipped."""

import json
import os
import subprocess
from dataclasses import dataclass

import yaml

from support.tap import PROGRAM, ROOT, Tap

DEFINITION = ROOT / "packaging" / "meltano" / "tap-gcs-files.yml"


def put(bucket, name, content, **properties):
    blob = bucket.blob(name)
    for key, value in properties.items():
        setattr(blob, key, value)
    blob.upload_from_string(content, content_type="application/octet-stream")
    return blob


@dataclass
class Call:
    stdout: str
    stderr: str

    @property
    def log(self):
        return [json.loads(line) for line in self.stderr.splitlines() if line.startswith("{")]

    def events(self, level):
        return [entry["event"] for entry in self.log if entry["level"] == level]


class Project:
    """Change `extractor`, `config` or `loader` between calls, as one edits meltano.yml."""

    def __init__(self, folder, bucket, warehouse, network):
        self.folder = folder
        self.bucket = bucket
        self.warehouse = warehouse
        self.extractor = yaml.safe_load(DEFINITION.read_text())
        self.extractor.pop("pip_url", None)
        self.config = {}
        self.loader = warehouse and warehouse.loader
        self.environment = Tap(folder).environment(
            network
            | {
                "LANG": "C.UTF-8",
                "TMPDIR": str(folder),
                "MELTANO_SEND_ANONYMOUS_USAGE_STATS": "false",
                "MELTANO_CLI_DISABLE_VERSION_CHECK": "true",
                "MELTANO_CLI_LOG_FORMAT": "json",
            }
        )

    def put(self, name, content):
        return put(self.bucket, name, content)

    def cache_catalog(self):
        """Meltano reuses the catalog of an extractor with a `pip_url`. Nothing is installed."""
        self.extractor["pip_url"] = str(ROOT)

    def write(self, plugins):
        document = {"default_environment": "dev", "environments": [{"name": "dev"}]}
        (self.folder / "meltano.yml").write_text(yaml.safe_dump(document | {"plugins": plugins}))

    def call(self, *arguments, expect=0):
        done = subprocess.run(
            [os.environ["MELTANO"], *arguments],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        call = Call(done.stdout, done.stderr)
        assert done.returncode == expect, "\n".join(entry["event"] for entry in call.log) or call
        return call

    def meltano(self, *arguments, expect=0):
        config = self.config | {"bucket": f"gs://{self.bucket.name}"}
        extractor = self.extractor | {"executable": str(PROGRAM), "config": config}
        self.write({"extractors": [extractor], "loaders": [self.loader]})
        return self.call(*arguments, expect=expect)

    def run(self, *flags, expect=0):
        pipeline = "tap-gcs-files", self.loader["name"]
        return self.meltano("run", "--no-install", *flags, *pipeline, expect=expect)

    def rows(self, table):
        order = "_sdc_file_name, _sdc_file_row"
        return self.warehouse.query(f"SELECT * FROM landing.{table} ORDER BY {order}")
