"""A plain script on fastavro and orjson. Usage: avro_script FOLDER"""

import sys
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from pathlib import Path
from typing import Any

import fastavro
import orjson

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
TEXT = {"type": ["string", "null"]}
TIME = TEXT | {"format": "date-time"}
KEYS = ["_sdc_file_path", "_sdc_file_row"]
SCHEMA = {
    "type": "object",
    "properties": {
        "_sdc_file_path": TEXT,
        "_sdc_file_name": TEXT,
        "_sdc_file_generation": TEXT,
        "_sdc_file_last_modified": TIME,
        "_sdc_file_row": {"type": "integer"},
        "_sdc_record_hash": TEXT,
        "_sdc_record_error": TEXT,
        "payload": TEXT,
        "pubsub_message_id": TEXT,
        "pubsub_publish_time": TIME,
        "pubsub_attributes": TEXT,
        "collection": TEXT,
        "document_id": TEXT,
        "operation": TEXT,
    },
}


def rows(path: Path) -> Iterator[dict[str, Any]]:
    nanoseconds = path.stat().st_mtime_ns
    uri, name, generation = f"file://{path}", path.name, str(nanoseconds)
    modified = f"{EPOCH + timedelta(microseconds=nanoseconds // 1000):%Y-%m-%dT%H:%M:%S.%fZ}"
    with path.open("rb") as file:
        messages: Iterator[Any] = fastavro.reader(file)
        for number, message in enumerate(messages, 1):
            data = message["data"]
            try:
                body, error = orjson.loads(data), None
            except orjson.JSONDecodeError as cause:
                body, error = {}, str(cause)
            yield {
                "_sdc_file_path": uri,
                "_sdc_file_name": name,
                "_sdc_file_generation": generation,
                "_sdc_file_last_modified": modified,
                "_sdc_file_row": number,
                "_sdc_record_hash": sha256(data).hexdigest(),
                "_sdc_record_error": error,
                "payload": data.decode(),
                "pubsub_message_id": message["message_id"],
                "pubsub_publish_time": message["publish_time"],
                "pubsub_attributes": orjson.dumps(message["attributes"]).decode(),
                "collection": body.get("collection"),
                "document_id": body.get("documentKey", {}).get("_id"),
                "operation": body.get("operationType"),
            }


def main() -> None:
    dumps, option = orjson.dumps, orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z
    schema = {"type": "SCHEMA", "stream": "events", "schema": SCHEMA, "key_properties": KEYS}
    with open(sys.stdout.fileno(), "wb", buffering=1 << 20, closefd=False) as out:
        write = out.write
        write(dumps(schema, option=option))
        for path in sorted(Path(sys.argv[1]).iterdir()):
            for row in rows(path):
                write(dumps({"type": "RECORD", "stream": "events", "record": row}, option=option))
            write(dumps({"type": "STATE", "value": {"file": path.name}}, option=option))


if __name__ == "__main__":
    main()
