"""Parquet files put together by hand, for layouts and damage that no current writer gives."""

import struct
from dataclasses import dataclass, field

BOOLEAN, INT32, INT64, INT96, FLOAT, DOUBLE, BYTES, FIXED = range(8)
REQUIRED, OPTIONAL, REPEATED = range(3)
UTF8, MAP, MAP_KEY_VALUE, LIST, ENUM, DECIMAL = range(6)


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def thrift(value):
    """Its type and bytes in the compact protocol. A dict is a struct, by field id."""
    if isinstance(value, bool):
        return 2 - value, b""
    if isinstance(value, int):
        return 5 if abs(value) < 2**31 else 6, varint(value << 1 ^ value >> 63)
    if isinstance(value, bytes):
        return 8, varint(len(value)) + value
    if isinstance(value, list):
        return 9, b"\xfc" + varint(len(value)) + b"".join(thrift(item)[1] for item in value)
    fields = [(key, *thrift(item)) for key, item in sorted(value.items()) if item is not None]
    return 12, b"".join(
        bytes([kind]) + varint(2 * key) + data for key, kind, data in fields
    ) + b"\0"


def leaf(name, repetition=REQUIRED, kind=INT32, converted=None, **more):
    details = {2: more.get("size"), 7: more.get("scale"), 10: more.get("logical")}
    return [{1: kind, 3: repetition, 4: name.encode(), 6: converted} | details]


def group(name, repetition, *children, converted=None):
    element = {3: repetition, 4: name.encode(), 5: len(children), 6: converted}
    return [element, *(item for child in children for item in child)]


def int32s(*numbers):
    return struct.pack(f"<{len(numbers)}i", *numbers)


def counted(*values):
    return b"".join(int32s(len(value)) + value for value in values)


def levels(*numbers):
    """A run for each."""
    return counted(b"".join(bytes([2, number]) for number in numbers))


def page(entries, body, *, encoding=0, level_encoding=3, header=None):
    details = {1: entries, 2: encoding, 3: level_encoding, 4: level_encoding}
    return thrift({1: 0, 2: len(body), 3: len(body), 5: details} | (header or {}))[1] + body


def dictionary_page(entries, body):
    return page(0, body, header={1: 2, 5: None, 7: {1: entries, 2: 0}})


@dataclass
class Column:
    entries: int
    pages: bytes
    codec: int = 0
    chunk: dict = field(default_factory=dict)


def column(repetitions, definitions, values):
    """In one page. Levels that the column does not have are empty."""
    body = b"".join(levels(*each) for each in (repetitions, definitions) if each) + values
    return Column(len(definitions), page(len(definitions), body))


def single(value):
    """A required column of one row."""
    return Column(1, page(1, value))


def handmade(fields, rows, columns, footer=None):
    schema = group("root", None, *fields)
    kinds = [element[1] for element in schema if 1 in element]
    content, chunks = b"PAR1", []
    for kind, each in zip(kinds, columns, strict=False):
        chunks.append({3: {1: kind, 4: each.codec, 5: each.entries, 9: len(content)}} | each.chunk)
        content += each.pages
    metadata = thrift({1: 1, 2: schema, 3: rows, 4: [{1: chunks, 3: rows}]} | (footer or {}))[1]
    return content + metadata + int32s(len(metadata)) + b"PAR1"
