"""A plain script that decodes Firestore's replies with google-cloud-firestore, and writes rows with
orjson. Usage: firestore_script HOST:PORT ROOT"""

import sys
from collections.abc import Iterator
from datetime import datetime
from http.client import HTTPConnection
from typing import Any

import orjson
from google.cloud.firestore_v1._helpers import decode_dict
from google.cloud.firestore_v1.types import RunQueryResponse
from google.protobuf.json_format import ParseDict  # type: ignore[import-untyped]

PAGE_SIZE = 1000
ORDER = ["updatedAt", "__name__"]


def time_text(time: datetime) -> str:
    return time.isoformat(timespec="microseconds")[:-6] + "Z"


def documents(host: str, root: str) -> Iterator[Any]:
    connection = HTTPConnection(host)
    message_type = RunQueryResponse.pb()
    query: dict[str, Any] = {
        "from": [{"collectionId": "orders"}],
        "orderBy": [{"field": {"fieldPath": field}} for field in ORDER],
        "limit": PAGE_SIZE,
    }
    while True:
        connection.request("POST", f"/v1/{root}:runQuery", orjson.dumps({"structuredQuery": query}))
        page = [
            item for item in orjson.loads(connection.getresponse().read()) if "document" in item
        ]
        yield from (ParseDict(item, message_type()).document for item in page)
        if len(page) < PAGE_SIZE:
            return
        last = page[-1]["document"]
        query["startAt"] = {"values": [last["fields"][ORDER[0]], {"referenceValue": last["name"]}]}


def main() -> None:
    host, root = sys.argv[1:]
    no_client: Any = None  # only references need one
    with open(sys.stdout.fileno(), "wb", buffering=1 << 20, closefd=False) as out:
        for document in documents(host, root):
            data: Any = decode_dict(document.fields, no_client)
            path = document.name.removeprefix(root + "/")
            row = {
                "id": path.rpartition("/")[2],
                "path": path,
                "data": orjson.dumps(data, time_text, orjson.OPT_PASSTHROUGH_DATETIME).decode(),
                "created_time": f"{document.create_time.ToDatetime():%Y-%m-%dT%H:%M:%S.%fZ}",
                "updated_time": f"{document.update_time.ToDatetime():%Y-%m-%dT%H:%M:%S.%fZ}",
                "status": data["status"],
                "customer_id": data["customer"]["id"],
            }
            message = {"type": "RECORD", "stream": "orders", "record": row}
            out.write(orjson.dumps(message, option=orjson.OPT_APPEND_NEWLINE))


if __name__ == "__main__":
    main()
