"""Syncs whose every RECORD is held against its SCHEMA, and edits of a catalog."""

import json
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

from jsonschema import Draft7Validator, FormatChecker

from support.events import avro_file, record_schema

FORMATS = FormatChecker(formats=())


@FORMATS.checks("date-time", raises=ValueError)
def is_in_utc(value):
    return not isinstance(value, str) or (value.endswith("Z") and datetime.fromisoformat(value))


@FORMATS.checks("date", raises=ValueError)
def is_date(value):
    return not isinstance(value, str) or date.fromisoformat(value).isoformat() == value


@FORMATS.checks("x-singer.decimal", raises=ArithmeticError)
def is_decimal(value):
    return not isinstance(value, str) or format(Decimal(value), "f") == value


def checked(run):
    validators = {}
    for message in run.messages:
        if message["type"] == "SCHEMA":
            schema = message["schema"]
            strict = schema | {"additionalProperties": False, "required": [*schema["properties"]]}
            validators[message["stream"]] = Draft7Validator(strict, format_checker=FORMATS)
        elif message["type"] == "RECORD":
            validators[message["stream"]].validate(message["record"])
            assert not any("\0" in v for v in message["record"].values() if isinstance(v, str))
    return run


def sync(tap, config, **options):
    return checked(tap.run(config, **options))


def data(values):
    return {name: value for name, value in values.items() if not name.startswith("_sdc_")}


def rows(run):
    return [data(record) for record in run.records]


def types(run):
    """Each data column's format, or else its JSON type."""
    properties = data(run.of_type("SCHEMA")[0]["schema"]["properties"])
    return {name: schema.get("format", schema["type"][0]) for name, schema in properties.items()}


def extras(run):
    return [record["_sdc_extra"] and json.loads(record["_sdc_extra"]) for record in run.records]


def errors(run):
    return [record["_sdc_record_error"] for record in run.records]


def day(number):
    return datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=number)


def json_lines(*records):
    return b"".join(json.dumps(record).encode() + b"\n" for record in records)


def avro_of(fields, *records):
    """`fields` gives each name its Avro type."""
    schema = record_schema([{"name": name, "type": kind} for name, kind in fields.items()])
    return avro_file(schema, records)


def deselect(catalog, column):
    for item in catalog["streams"][0]["metadata"]:
        if item["breadcrumb"] == ["properties", column]:
            item["metadata"]["selected"] = False
            return catalog
    raise KeyError(column)


def retype(catalog, column, kind, **more):
    catalog["streams"][0]["schema"]["properties"][column] = {"type": [kind, "null"]} | more
    return catalog
