"""A table in the loopback bucket that is synced again and again, with its state carried along."""

import base64
from datetime import UTC, datetime, timedelta

import pytest

from support.events import pubsub_file

NOW = datetime(2026, 1, 2, 12, tzinfo=UTC)
ROW = pubsub_file([{"n": 1}])
DAMAGED = ROW[:-20]
CURSORS = ["last_modified", "ledger", "file_name"]


def ago(**duration):
    return NOW - timedelta(**duration)


def merge(before, after):
    """As Meltano does: objects are merged, and all else is replaced."""
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return after
    return before | {key: merge(before.get(key), value) for key, value in after.items()}


class History:
    def __init__(self, tap, bucket):
        self.tap, self.bucket = tap, bucket
        bucket.clock, bucket.is_public = NOW, True
        self.top = {"credentials_json": None, "auth": "anonymous"}
        self.table = {}
        self.state = None
        self.last = None

    def put(self, *names, time=None, content=ROW, **resource):
        for name in names:
            self.bucket.put(name, content, time, **resource)

    def wait(self, **duration):
        self.bucket.clock += timedelta(**duration)

    def run(self, *arguments, **options):
        config = self.bucket.config(self.top, **self.table)
        self.last = self.tap.run(config, *arguments, state=self.state, **options)
        return self.last

    def sync(self, **options):
        """The name of each row's file; every file has one row."""
        run = self.run(**options)
        self.state = run.state
        return [record["_sdc_file_name"] for record in run.records]

    def reset(self, *flags):
        self.state = self.run("reset", *flags).json

    def refusal(self, code=2):
        run = self.run(expect=code)
        assert run.records == []
        return run.error

    def warned(self, text):
        return any(text in warning for warning in self.last.warnings)

    @property
    def bookmark(self):
        return self.state["bookmarks"]["events"]

    @property
    def position(self):
        (position,) = self.bookmark["positions"]
        return position

    def fingerprints(self, kind="read"):
        strings = [text for folder in self.position["folders"] for text in folder[kind]]
        packed = b"".join(map(base64.b64decode, strings))
        return [packed[at : at + 12] for at in range(0, len(packed), 12)]


@pytest.fixture
def history(tap, bucket):
    return History(tap, bucket)
