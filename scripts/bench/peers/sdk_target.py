"""A Meltano Singer SDK target that writes JSON lines. Usage: sdk_target FOLDER [--tuned]

`--tuned` takes the SDK's two switches for speed: the msgspec reader, and no validation.
"""

import sys
from pathlib import Path
from typing import Any

import orjson
from singer_sdk import BatchSink, Target
from singer_sdk.contrib.msgspec import MsgSpecReader


class JsonLines(BatchSink):
    def process_batch(self, context: dict[str, Any]) -> None:
        option = orjson.OPT_APPEND_NEWLINE
        with Path(self.config["folder"], f"{self.stream_name}.jsonl").open("ab") as file:
            file.writelines(orjson.dumps(record, option=option) for record in context["records"])


class TargetJsonLines(Target):
    name = "target-json-lines"
    default_sink_class = JsonLines


if __name__ == "__main__":
    is_tuned = "--tuned" in sys.argv
    if is_tuned:
        TargetJsonLines.message_reader_class = MsgSpecReader
    target = TargetJsonLines(config={"folder": sys.argv[1], "validate_records": not is_tuned})
    target.listen()
