"""Random Avro schemas. Each comes with a maker of values for fastavro and of their JSON text."""

import base64
import json
import math
import struct
import uuid
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

from support.avro_bytes import array, logical, record

ALPHABET = 'abcXYZ019 "\\/\n\t\x00\x1f\x7fé€😀\u2028'


def quote(text):
    return json.dumps(text, ensure_ascii=False)


def as_float32(number):
    try:
        return struct.unpack("<f", struct.pack("<f", number))[0]
    except OverflowError:
        return math.inf


def double_text(number):
    return repr(number) if math.isfinite(number) else quote(json.dumps(number))


def float_text(number):
    """Not always the shortest at a power of two, whose neighbours are unevenly far."""
    shorter = (float(f"{number:.{digits}e}") for digits in range(9))
    return double_text(next((x for x in shorter if as_float32(x) == number), number))


def joined(opening, texts, closing):
    return opening + ",".join(texts) + closing


class Generator:
    def __init__(self, random):
        self.random = random
        self.name_count = 0
        self.named = []

    def name(self):
        self.name_count += 1
        return f"{self.random.choice(['a', 'a.b', 'c'])}.T{self.name_count}"

    def text(self):
        alphabet = self.random.choice([ALPHABET, ALPHABET[:10]])
        return "".join(self.random.choices(alphabet, k=self.random.choice([0, 1, 7, 8, 9, 64, 65])))

    def integer(self, bits):
        return self.random.randrange(-(2 ** (bits - 1)), 2 ** (bits - 1)) >> self.random.randrange(
            bits
        )

    def moment(self):
        span = (datetime.max - datetime.min) // timedelta(microseconds=1)
        return datetime.min + timedelta(microseconds=self.random.randrange(span))

    def real(self, code):
        number = struct.unpack(code, self.random.randbytes(struct.calcsize(code)))[0]
        everyday = round(self.random.uniform(-1, 1) * 10 ** self.random.randrange(-5, 18), 6)
        return self.random.choice([number, as_float32(everyday) if code == "<f" else everyday])

    def plain(self):
        def base64_text(content):
            return quote(base64.b64encode(content).decode())

        random = self.random
        size = random.randrange(5)
        return random.choice(
            [
                ("null", lambda: None, json.dumps),
                ("boolean", lambda: random.random() < 0.5, json.dumps),
                ("int", lambda: self.integer(32), str),
                ("long", lambda: self.integer(64), str),
                ("float", lambda: self.real("<f"), float_text),
                ("double", lambda: self.real("<d"), double_text),
                ("string", self.text, quote),
                ("bytes", lambda: random.randbytes(random.randrange(9)), base64_text),
                (
                    {"type": "fixed", "name": self.name(), "size": size},
                    lambda: random.randbytes(size),
                    base64_text,
                ),
                (
                    {"type": "enum", "name": self.name(), "symbols": list("ABC")},
                    lambda: random.choice("ABC"),
                    quote,
                ),
            ]
        )

    def logical(self):
        def decimal():
            return Decimal(f"{self.integer(120)}e-{scale}")

        def micros(value):
            return quote(value.isoformat(timespec="microseconds").replace("+00:00", "Z"))

        scale = self.random.randrange(39)
        digits = {"precision": 38, "scale": scale}
        fixed = {"name": self.name(), "size": 17}
        return self.random.choice(
            [
                (logical("bytes", "decimal", **digits), decimal, "{:f}".format),
                (logical("fixed", "decimal", **digits, **fixed), decimal, "{:f}".format),
                (
                    logical("string", "uuid"),
                    lambda: uuid.UUID(bytes=self.random.randbytes(16)),
                    '"{}"'.format,
                ),
                (
                    logical("int", "date"),
                    lambda: self.moment().date(),
                    lambda day: quote(date.isoformat(day)),
                ),
                (
                    logical("long", "time-micros"),
                    lambda: time(*self.moment().timetuple()[3:6], 7),
                    micros,
                ),
                (
                    logical("long", "timestamp-micros"),
                    lambda: self.moment().replace(tzinfo=UTC),
                    micros,
                ),
            ]
        )

    def scalar(self):
        schema, make_value, write = self.random.choice([self.plain, self.plain, self.logical])()

        def make():
            value = make_value()
            return value, write(value)

        return schema, make

    def record(self, depth):
        types = {f"f{i}": self.type(depth) for i in range(self.random.randrange(6))}

        def make():
            made = {name: make_field() for name, (_, make_field) in types.items()}
            texts = (f'"{name}":{text}' for name, (_, text) in made.items())
            return {name: value for name, (value, _) in made.items()}, joined("{", texts, "}")

        return record(self.name(), **{name: schema for name, (schema, _) in types.items()}), make

    def array(self, depth):
        items, make_item = self.type(depth)

        def make():
            made = [make_item() for _ in range(self.random.randrange(4))]
            return [value for value, _ in made], joined("[", (text for _, text in made), "]")

        return array(items), make

    def map(self, depth):
        values, make_value = self.type(depth)

        def make():
            made = {self.text(): make_value() for _ in range(self.random.randrange(4))}
            texts = (f"{quote(key)}:{text}" for key, (_, text) in made.items())
            return {key: value for key, (value, _) in made.items()}, joined("{", texts, "}")

        return {"type": "map", "values": values}, make

    def union(self, depth):
        branches = {}
        for _ in range(self.random.randint(1, 4)):
            known = len(self.named)
            schema, make_branch = self.type(depth, may_be_union=False)
            name = schema if isinstance(schema, str) else schema.get("name", schema["type"])
            if name in branches:
                del self.named[known:]
            else:
                branches[name] = schema, make_branch

        def make():
            name = self.random.choice(list(branches))
            value, text = branches[name][1]()
            return (name, value), text

        return [schema for schema, _ in branches.values()], make

    def type(self, depth, may_be_union=True):
        if self.named and self.random.random() < 0.1:
            return self.random.choice(self.named)
        containers = [self.record, self.array, self.map] + [self.union] * may_be_union
        is_scalar = depth == 0 or self.random.random() < 0.4
        schema, make = self.scalar() if is_scalar else self.random.choice(containers)(depth - 1)
        if isinstance(schema, dict) and "name" in schema:
            self.named.append((schema["name"], make))
        return schema, make
