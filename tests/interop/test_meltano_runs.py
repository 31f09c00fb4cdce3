"""One pipeline's life under Meltano, into each database. The runs are slow, so tests share them."""

import json
from dataclasses import dataclass

import pytest

from interop.project import Call
from support.events import avro_file, pubsub_file, record_schema

TABLES = [
    {
        "name": "events",
        "folder": "cdc/",
        "envelope": "pubsub",
        "promoted_columns": {"id": "$.id"},
        "primary_keys": ["_sdc_record_hash"],
    },
    {"name": "orders", "folder": "orders/", "file_format": "csv", "cursor": "ledger"},
    {"name": "people", "folder": "people/", "file_format": "csv"},
    {"name": "readings", "folder": "readings/", "schema_mode": "columns"},
]
UNWANTED = {"name": "unwanted", "folder": "orders/", "file_format": "csv"}
SELECT = ["events.*", "orders.*", "people.*", "!people.email", "readings.*"]


def events(*ids):
    return pubsub_file([{"id": id} for id in ids])


def reading(id, **fields):
    """Each field is its Avro type and its value."""
    fields["id"] = "string", id
    schema = record_schema([{"name": name, "type": kind} for name, (kind, _) in fields.items()])
    return avro_file(schema, [{name: value for name, (_, value) in fields.items()}])


@dataclass
class Step:
    call: Call
    catalog: str
    tables: dict
    # The ids of the rows that the target wrote in this run, known by their new load time.
    written: set

    def column(self, table, name):
        return {row["id"]: row[name] for row in self.tables[table]}


class Story(dict):
    def __init__(self, project):
        self.project = project
        self.stamps = set()

    def record(self, name, call):
        tables = {table["name"]: self.project.rows(table["name"]) for table in TABLES}
        stamps = {(row["id"], row["_sdc_batched_at"]) for rows in tables.values() for row in rows}
        catalog = self.project.folder / ".meltano/run/tap-gcs-files/tap.properties.json"
        self[name] = Step(call, catalog.read_text(), tables, {id for id, _ in stamps - self.stamps})
        self.stamps = stamps

    def run(self, name, *flags, expect=0):
        self.record(name, self.project.run(*flags, expect=expect))


@pytest.fixture(scope="module")
def story(new_project, database):
    project = new_project(database)
    project.cache_catalog()
    project.config = {"tables": [*TABLES, UNWANTED]}
    project.extractor["select"] = SELECT
    project.loader["config"] |= project.warehouse.stamping
    story, put = Story(project), project.put

    put("cdc/1", events("e1", "e2", "e1"))
    put("cdc/2", events("e2", "e3"))
    first_orders = put("orders/1.csv", "ID,Total\no1,0042\no2,9.50\n")
    put("people/1.csv", "id,name,email\np1,Zoë,p1@example.com\n")
    put("readings/1", reading("r1", level=("long", 1), count=("long", 1), code=("string", "a")))
    story.run("first")
    story.run("idle")

    put("cdc/0", events("e3", "e4"))
    put("orders/2.csv", "ID,Coupon,Total\no3,WINTER,1\n")
    put("people/2.csv", "id,name,email,city\np2,Noé,p2@example.com,Lyon\n")
    changed = {"level": ("double", 1.5), "count": ("string", "many"), "code": ("long", 7)}
    put("readings/2", reading("r2", **changed))
    story.run("new files")

    put("cdc/3", events("e5"))
    put("cdc/4", events("e6")[:-20])
    put("cdc/5", events("e7"))
    put("orders/3.csv", "ID,Total\no4,2\n")
    story.run("tap fails", expect=1)

    put("cdc/4", events("e6"))
    with project.warehouse.refusing("landing.events"):
        call = project.run(expect=1)
    story.record("target fails", call)
    story.run("retry")

    # The saved state now knows a file that the full refresh will not see.
    first_orders.delete()
    story.run("full refresh", "--full-refresh")
    put("cdc/6", events("e8"))
    put("orders/1.csv", "ID,Total\no1,43\no2,9.50\n")
    story.run("after the full refresh")
    return story


def test_a_first_load(story):
    first = story["first"]
    assert first.written == {"e1", "e2", "e3", "o1", "o2", "p1", "r1"}
    assert first.column("events", "payload")["e1"] == '{"id": "e1"}'
    assert first.column("orders", "total") == {"o1": "0042", "o2": "9.50"}
    assert first.column("people", "name") == {"p1": "Zoë"}
    assert first.column("readings", "level") == {"r1": 1}


def test_an_idle_run_writes_nothing(story):
    assert story["idle"].tables == story["first"].tables


def test_only_new_files_are_loaded(story):
    assert story["new files"].written == {"e3", "e4", "o3", "p2", "r2"}


def test_duplicates_collapse_within_a_file_between_files_and_between_runs(story):
    ids = [row["id"] for row in story["new files"].tables["events"]]
    assert sorted(ids) == ["e1", "e2", "e3", "e4"]


def test_a_new_column_is_added_though_the_cached_catalog_lacks_it(story):
    assert "total" in story["new files"].catalog and "coupon" not in story["new files"].catalog
    assert "coupon" not in story["first"].tables["orders"][0]
    assert story["new files"].column("orders", "coupon") == {"o1": None, "o2": None, "o3": "WINTER"}


def test_columns_keep_their_types_when_the_files_change_theirs(story):
    for step in "new files", "full refresh":
        old, new = story[step].tables["readings"]
        assert old.keys() == story["first"].tables["readings"][0].keys()
        assert (old["level"], old["count"], old["code"]) == (1, 1, "a")
        assert (new["level"], new["count"], new["code"]) == (None, None, "7")
        assert json.loads(new["_sdc_extra"]) == {"level": 1.5, "count": "many"}


def test_what_is_deselected_never_arrives(story):
    for step in story.values():
        assert "example.com" not in str(step.tables["people"])
        assert "email" not in step.tables["people"][0]
    assert json.loads(story["new files"].column("people", "_sdc_extra")["p2"]) == {"city": "Lyon"}
    sql = "SELECT table_name FROM information_schema.tables WHERE table_schema = 'landing'"
    tables = {row["table_name"] for row in story.project.warehouse.query(sql)}
    assert tables == {table["name"] for table in TABLES}


def test_a_damaged_file_stops_its_own_table_there(story):
    assert story["tap fails"].written == {"e5", "o4"}


def test_a_retry_loads_what_failed_runs_left_and_nothing_twice(story):
    assert story["target fails"].written == set()
    assert story["retry"].written == {"e6", "e7"}


def test_a_full_refresh_sends_every_file_again_under_the_same_keys(story):
    refresh = story["full refresh"]
    others = {"o3", "o4", "p1", "p2", "r1", "r2"}
    assert refresh.written == {f"e{number}" for number in range(1, 8)} | others
    for name, rows in refresh.tables.items():
        assert len(rows) == len(story["retry"].tables[name])


def test_the_merged_state_of_a_full_refresh_is_resumed_from(story):
    after = story["after the full refresh"]
    assert after.written == {"e8", "o1", "o2"}
    assert after.column("orders", "total") == {"o1": "43", "o2": "9.50", "o3": "1", "o4": "2"}


def test_log_lines_keep_their_level(story):
    assert any("cdc/4" in event for event in story["tap fails"].call.events("error"))
    assert any("people/2.csv" in event for event in story["new files"].call.events("warning"))
    assert story["idle"].call.events("error") == []
