"""Seeded change events, in Avro files as a Pub/Sub Cloud Storage subscription writes them."""

import io
import random
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

import fastavro
import orjson

Message = dict[str, Any]

SCHEMA = {
    "type": "record",
    "name": "com.google.pubsub.PubsubMessageWithMetadata",
    "fields": [
        {"name": "subscription_name", "type": "string"},
        {"name": "message_id", "type": "string"},
        {"name": "publish_time", "type": {"type": "long", "logicalType": "timestamp-micros"}},
        {"name": "attributes", "type": {"type": "map", "values": "string"}},
        {"name": "data", "type": "bytes"},
    ],
}
SYNC_MARKER = b"tap-gcs-files-01"
START = datetime(2026, 1, 2, 3, 4, 5, 678901, tzinfo=UTC)

# The last of these is the last member of every body, so no reader can stop early.
TABLE = {
    "name": "events",
    "envelope": "pubsub",
    "promoted_columns": {
        "collection": "$.collection",
        "document_id": "$.documentKey._id",
        "operation": "$.operationType",
    },
}

CITIES = ["São Paulo", "Zürich", "Kraków", "東京", "Montréal", "İzmir", "Αθήνα", "Malmö"]
WORDS = [
    *("please", "leave", "parcel", "at", "the", "front", "desk", "before", "noon", "fragile"),
    *("call", "on", "arrival", "gate", "code", "second", "floor", "gift", "wrap", "café"),
]


def change_event(rng: random.Random, time: datetime) -> dict[str, Any]:
    """About 800 bytes of JSON with about 90 quote marks, shaped like a change stream's event."""
    document_id = rng.randbytes(12).hex()
    return {
        "_id": {"_data": rng.randbytes(48).hex().upper()},
        "wallTime": time,
        "collection": rng.choice(["orders", "invoices", "shipments", "returns"]),
        "documentKey": {"_id": document_id},
        "fullDocument": {
            "_id": document_id,
            "customer": {
                "email": f"customer{rng.randrange(10**6)}@example.com",
                "address": {"city": rng.choice(CITIES), "postcode": f"{rng.randrange(10**5):05}"},
            },
            "items": [
                {
                    "sku": f"SKU-{rng.randrange(10**8):08}",
                    "quantity": rng.randrange(1, 20),
                    "price": rng.randrange(100, 50_000) / 100,
                }
                for _ in range(rng.randrange(2, 6))
            ],
            "currency": rng.choice(["EUR", "USD", "BRL"]),
            "revision": rng.randrange(1, 9),
            "paid": rng.random() < 0.8,
            "coupon": None,
            "note": " ".join(rng.choices(WORDS, k=rng.randrange(10, 40))),
        },
        "operationType": rng.choice(["insert", "update", "replace"]),
    }


def message(number: int, body: dict[str, Any]) -> Message:
    return {
        "subscription_name": "projects/acme/subscriptions/cdc-to-bucket",
        "message_id": str(17_000_000_000_000_000 + number),
        "publish_time": time_of(number),
        "attributes": {"source": "shop", "schema_version": "3"},
        "data": orjson.dumps(body, option=orjson.OPT_UTC_Z),
    }


def time_of(number: int) -> datetime:
    """Never a whole second, for which Python's quickest ways to print a time drop the fraction."""
    return START + timedelta(milliseconds=7 * number)


def messages(first: int, count: int) -> Iterator[Message]:
    rng = random.Random(first)
    for number in range(first, first + count):
        yield message(number, change_event(rng, time_of(number)))


def avro_file(records: Iterable[Message], codec: str = "null") -> bytes:
    out = io.BytesIO()
    fastavro.writer(out, SCHEMA, records, codec, sync_interval=64_000, sync_marker=SYNC_MARKER)
    return out.getvalue()
