"""Writes Parquet files with pyarrow, and says what JSON the docs promise for a table's rows."""

import base64
import io
import struct
from datetime import date, timedelta
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq

from support.avro_random import double_text, float_text, quote

DIGITS = {"s": 0, "ms": 3, "us": 6, "ns": 9}
EPOCH = date(1970, 1, 1)
DAYS = range((date.min - EPOCH).days, (date.max - EPOCH).days + 1)


def parquet_file(table, **options):
    out = io.BytesIO()
    pq.write_table(table if isinstance(table, pa.Table) else pa.table(table), out, **options)
    return out.getvalue()


def sync(tap, folder, content, *, name="a.parquet", top=None, expect=0, **table):
    folder.put(name, content)
    table = {"file_format": "parquet", "schema_mode": "raw"} | table
    return tap.run(folder.config(top, **table), expect=expect)


def payloads(run):
    return [record["payload"] for record in run.records]


def clock(count, digits):
    seconds, fraction = divmod(count, 10**digits)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{fraction:0{digits}}"


def timestamp(count, digits, zone):
    day, rest = divmod(count, 86400 * 10**digits)
    return f'"{EPOCH + timedelta(day)}T{clock(rest, digits)}{zone}"' if day in DAYS else str(count)


def scalar_writer(kind):
    """The type to view the array as, and the JSON of one such value."""
    types = pa.types
    if types.is_timestamp(kind):
        return pa.int64(), lambda n: timestamp(n, DIGITS[kind.unit], "Z" if kind.tz else "")
    if types.is_time(kind):
        count = pa.int32() if types.is_time32(kind) else pa.int64()
        return count, lambda n: quote(clock(n, DIGITS[kind.unit]))
    if types.is_date32(kind):
        return pa.int32(), lambda n: f'"{EPOCH + timedelta(n)}"' if n in DAYS else str(n)
    if types.is_float16(kind):
        return pa.uint16(), lambda n: double_text(struct.unpack("e", struct.pack("H", n))[0])
    if types.is_floating(kind):
        return kind, float_text if types.is_float32(kind) else double_text
    if types.is_decimal(kind):
        return kind, lambda number: f"{number:f}"
    return kind, plain_json


def plain_json(value):
    if isinstance(value, bytes):
        value = base64.b64encode(value).decode()
    return quote(str(value) if isinstance(value, UUID) else value)


def objects(names, columns):
    labels = [quote(name) + ":" for name in names]
    return [
        "{" + ",".join(map(str.__add__, labels, row)) + "}" for row in zip(*columns, strict=True)
    ]


def collections(array, items, brackets):
    offsets = array.offsets.to_pylist()
    return [
        brackets[0] + ",".join(items[offsets[i] : offsets[i + 1]]) + brackets[1]
        for i in range(len(array))
    ]


def texts(array):
    kind = array.type
    if pa.types.is_dictionary(kind):
        return texts(array.dictionary_decode())
    if pa.types.is_struct(kind):
        columns = [texts(array.field(i)) for i in range(kind.num_fields)]
        result = objects([field.name for field in kind], columns)
    elif pa.types.is_map(kind):
        keys = [key if key[0] == '"' else quote(key) for key in texts(array.values.field(0))]
        pairs = zip(keys, texts(array.values.field(1)), strict=True)
        result = collections(array, [f"{key}:{value}" for key, value in pairs], "{}")
    elif pa.types.is_list(kind):
        result = collections(array, texts(array.values), "[]")
    else:
        viewed, write = scalar_writer(kind)
        values = (array if viewed == kind else array.view(viewed)).to_pylist()
        return ["null" if value is None else write(value) for value in values]
    is_valid = array.is_valid().to_pylist()
    return [text if valid else "null" for text, valid in zip(result, is_valid, strict=True)]


def payloads_of(table):
    columns = [
        [text for chunk in column.chunks for text in texts(chunk)] for column in table.columns
    ]
    return objects(table.column_names, columns)


def payloads_by_pyarrow(content):
    """It gives INT96 no zone, where the tap says UTC."""
    file = pq.ParquetFile(io.BytesIO(content))
    int96 = {column.path for column in file.schema if column.physical_type == "INT96"}
    utc = pa.timestamp("ns", "UTC")
    fields = [field.with_type(utc) if field.name in int96 else field for field in file.schema_arrow]
    table = file.read(use_threads=False)
    return payloads_of(table.cast(pa.schema(fields)) if int96 else table)
