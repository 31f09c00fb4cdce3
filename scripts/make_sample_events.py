"""Writes sample-config/events, which `make demo` reads. Run it with the Python of .tools/test."""

import sys
from pathlib import Path

from bench.events import avro_file, message

# A file's name, as Pub/Sub makes it but without colons, which not every file system allows.
CHANGES: dict[str, list[tuple[str, str, str, object]]] = {
    "2026-01-02T03_00_00Z_uN1QuE.avro": [
        ("insert", "orders", "A-1001", {"city": "Zürich", "total": 59.9, "status": "placed"}),
        ("insert", "customers", "C-7", {"email": "customer7@example.com", "tags": ["new"]}),
        ("update", "orders", "A-1001", {"city": "Zürich", "total": 59.9, "status": "paid"}),
    ],
    "2026-01-02T03_05_00Z_k8ZtRw.avro": [
        ("insert", "orders", "A-1002", {"city": "São Paulo", "total": 120, "status": "placed"}),
        ("delete", "customers", "C-7", None),
    ],
}


def write(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    number = 0
    for name, changes in CHANGES.items():
        messages = []
        for operation, collection, key, document in changes:
            number += 1
            body = {
                "operationType": operation,
                "collection": collection,
                "documentKey": {"_id": key},
                "fullDocument": document,
            }
            messages.append(message(number, body))
        (folder / name).write_bytes(avro_file(messages))


if __name__ == "__main__":
    write(Path(sys.argv[1] if len(sys.argv) > 1 else "sample-config/events"))
