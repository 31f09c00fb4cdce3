"""A Meltano Singer SDK tap that sends four orders."""

from datetime import UTC, datetime
from decimal import Decimal

from singer_sdk import Stream, Tap

SCHEMA = {
    "properties": {
        "id": {"type": "integer"},
        "country": {"type": ["string", "null"]},
        "total": {"type": "number"},
        "placed": {"type": "string", "format": "date-time"},
    }
}


class Orders(Stream):
    name = "orders"
    replication_key = "id"
    is_sorted = True

    def get_records(self, context):
        for id in range(1, 5):
            yield {
                "id": id,
                "country": [None, "Côte d'Ivoire"][id % 2],
                "total": Decimal("12345678901234567890.10"),
                "placed": datetime(2026, 1, id, tzinfo=UTC),
            }


class TapOrders(Tap):
    name = "tap-orders"

    def discover_streams(self):
        return [Orders(self, schema=SCHEMA)]


TapOrders.cli()
