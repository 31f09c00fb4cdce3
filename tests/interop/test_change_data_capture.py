"""The worked example of docs/change-data-capture.md, with its Meltano project and its SQL."""

import json
import random
import re
import textwrap

import pytest
import yaml

from support.events import pubsub_file
from support.tap import ROOT

SAMPLE = (ROOT / "sample-config" / "meltano.yml").read_text()
SQL = (ROOT / "sample-config" / "current-orders.sql").read_text()
PAGE = (ROOT / "docs" / "change-data-capture.md").read_text()


def examples(language):
    return re.findall(f"^```{language}\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)


def history(rng):
    """The events of two collections that share ids, and the orders that they leave."""
    documents = {"orders": {}, "customers": {}}
    events, second, step = [], 999_999_990, 1
    for number in range(1500):
        # Most events share a transaction's time. Both counters gain digits, which text misorders.
        if rng.random() < 0.01:
            second, step = second + 1, 1
        elif rng.random() < 0.3:
            step += 1
        name = rng.choice(["orders", "orders", "customers"])
        collection, key = documents[name], f"K-{number // 10 + rng.randrange(3)}"
        operation = rng.choice(["update", "replace", "delete"]) if key in collection else "insert"
        event = {
            "_id": {"_data": f"82{number:08X}"},
            "operationType": operation,
            "clusterTime": {"$timestamp": {"t": second, "i": step}},
            "ns": {"db": "shop", "coll": name},
            "documentKey": {"_id": key},
        }
        if operation == "delete":
            del collection[key]
        else:
            collection[key] = event["fullDocument"] = {"_id": key, "total": number, "note": "é\0"}
        events.append(event)
    return events, documents["orders"]


@pytest.fixture(scope="module")
def project(new_project, database):
    project = new_project(database)
    [extractor] = yaml.safe_load(SAMPLE)["plugins"]["extractors"]
    assert set(extractor["capabilities"]) <= set(project.extractor["capabilities"])
    project.extractor, project.config = extractor, extractor["config"]
    return project


def test_the_view_holds_the_current_documents(project):
    rng = random.Random(7)
    events, orders = history(rng)
    shown = json.loads(examples("json")[0])
    orders[shown["documentKey"]["_id"]] = shown["fullDocument"]
    no_document = {key: events[-1][key] for key in ("_id", "clusterTime")}
    no_document |= {"operationType": "createIndexes", "ns": {"coll": "orders"}}
    unique = [*events, shown, no_document, b'{"cut": "sho']

    deliveries = unique + rng.choices(unique, k=400)
    rng.shuffle(deliveries)
    for run in deliveries[::2], deliveries[1::2]:
        for start in range(0, len(run), 200):
            project.put(f"cdc/{rng.randbytes(6).hex()}", pubsub_file(run[start : start + 200]))
        project.run()

    view, unusable = examples("sql")
    project.warehouse.execute(view)
    rows = project.warehouse.query("SELECT * FROM current_orders")
    assert {row["document_id"]: json.loads(row["document"]) for row in rows} == orders
    assert len(rows) == len(orders) < len({event["documentKey"]["_id"] for event in events})
    assert len(project.rows("cdc_events")) == len(unique)
    assert [row["payload"] for row in project.warehouse.query(unusable)] == ['{"cut": "sho']


def test_the_page_shows_the_shipped_files():
    assert examples("sql")[0] == SQL
    assert textwrap.indent(examples("yaml")[0], "      ") in SAMPLE
