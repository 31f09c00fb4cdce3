"""A Meltano Singer SDK tap around the script's reader. Usage: avro_sdk_tap FOLDER [--tuned]

`--tuned` takes the SDK's two switches for speed: the msgspec writer, and no type conformance.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from singer_sdk import Stream, Tap
from singer_sdk.contrib.msgspec import MsgSpecWriter
from singer_sdk.helpers.conform import TypeConformanceLevel

from bench.peers.avro_script import KEYS, SCHEMA, rows


class Events(Stream):
    name = "events"
    primary_keys = KEYS
    replication_key = "_sdc_file_last_modified"
    is_sorted = True

    def get_records(self, context: object) -> Iterator[dict[str, Any]]:
        for path in sorted(Path(self.config["folder"]).iterdir()):
            for row in rows(path):
                time = row["pubsub_publish_time"].isoformat()
                row["pubsub_publish_time"] = time.replace("+00:00", "Z")
                yield row


class TapEvents(Tap):
    name = "tap-events"

    def discover_streams(self) -> list[Stream]:
        return [Events(self, schema=SCHEMA)]


if __name__ == "__main__":
    if "--tuned" in sys.argv:
        TapEvents.message_writer_class = MsgSpecWriter
        Events.TYPE_CONFORMANCE_LEVEL = TypeConformanceLevel.NONE
    TapEvents(config={"folder": sys.argv[1]}).sync_all()
