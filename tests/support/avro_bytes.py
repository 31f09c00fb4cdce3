"""Avro put together byte by byte, for what no ordinary writer produces."""

import bz2
import json
import lzma
import zlib
from datetime import UTC, datetime

import cramjam

SYNC = b"0123456789abcdef"
WRITTEN = datetime(2026, 1, 1, tzinfo=UTC)

COMPRESSORS = {
    "null": bytes,
    "deflate": lambda plain: zlib.compress(plain, wbits=-15),
    "snappy": lambda plain: (
        bytes(cramjam.snappy.compress_raw(plain)) + zlib.crc32(plain).to_bytes(4, "big")
    ),
    "zstandard": lambda plain: bytes(cramjam.zstd.compress(plain)),
    "bzip2": bz2.compress,
    "xz": lambda plain: lzma.compress(plain, preset=0),
}
CODECS = list(COMPRESSORS)


def long(number):
    bits = (number << 1) ^ (number >> 63)
    out = bytearray()
    while bits >= 0x80:
        out.append(bits & 0x7F | 0x80)
        bits >>= 7
    return bytes([*out, bits])


def sized(content):
    return long(len(content)) + content


def header(schema, codec="null"):
    """A schema given as bytes is written as it is."""
    text = schema if isinstance(schema, bytes) else json.dumps(schema).encode()
    entries = [b"avro.schema", text, b"avro.codec", codec.encode()]
    return b"Obj\x01" + long(2) + b"".join(map(sized, entries)) + long(0) + SYNC


def block(count, stored):
    return long(count) + sized(stored) + SYNC


def container(schema, *datums, codec="null"):
    return header(schema, codec) + block(len(datums), COMPRESSORS[codec](b"".join(datums)))


def record(name="R", /, **types):
    fields = [{"name": field, "type": kind} for field, kind in types.items()]
    return {"type": "record", "name": name, "fields": fields}


def array(items):
    return {"type": "array", "items": items}


def logical(base, name, /, **more):
    return {"type": base, "logicalType": name} | more


def sync_files(tap, folder, *contents, table=None, top=None, **options):
    """Syncs the given files, which are read in this order."""
    for number, content in enumerate(contents):
        folder.put(f"{number:04}.avro", content, time=WRITTEN)
    return tap.run(folder.config(top, **(table or {})), **options)


def payload_texts(run):
    return [row["payload"] for row in run.records]
