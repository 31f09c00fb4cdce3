"""The main job beside what bounds it: the hash, the transport, latency and the count of cores."""

import math
import sys
from collections import deque
from functools import partial
from pathlib import Path
from typing import IO

import orjson

from bench import events
from bench.bucket import PAGE_SIZE, Content, Server, copies, event_content, serve
from bench.cache import cached_folder
from bench.cases import EVENT_ROWS, ROWS_PER_FILE, Setup, event_folder, tap_command
from bench.goals import WALL_RATE, Outcome, Ratio
from bench.measure import Command, check_count, measure, take_turns, write_json

LARGE_FILE_ROWS = 1_000_000


def copied_folder(cache: Path, count: int, content: Content) -> Path:
    def fill(folder: Path) -> None:
        for number in range(count):
            with (folder / f"{number:08}{content.extension}").open("wb") as file:
                file.writelines(content.pieces(0, content.size))

    return cached_folder(cache, f"copies-{count}-{content.rows}", content.crc32c, fill)


def bucket_command(setup: Setup, server: Server, **settings: int) -> Command:
    config = {**server.settings, **settings, "tables": [events.TABLE]}
    return [setup.tap, "--config", write_json(setup.cache / "bucket.json", config)]


def last_line(command: Command, start: bytes = b"") -> bytes:
    last: deque[bytes] = deque(maxlen=1)
    measure(command, lambda output: last.extend(x for x in output if x.startswith(start)))
    return last[0]


def floor(setup: Setup) -> Outcome:
    rows = setup.rows or EVENT_ROWS
    folder = event_folder(setup.cache, "null", rows)
    tap = tap_command(setup, folder, events.TABLE)
    least = [setup.tap.parent / "scripts/bench/peers/floor", *sorted(folder.iterdir())]
    record = orjson.loads(last_line(tap, b'{"type":"RECORD"'))["record"]
    if last_line(least).decode().split() != [str(rows), record["_sdc_record_hash"]]:
        sys.exit("the floor did not hash what the tap hashed")
    ours, theirs = take_turns(setup.rounds, partial(measure, tap), partial(measure, least))
    ratio = ours.cpu_seconds / theirs.cpu_seconds
    beside = "reading, decoding and SHA-256 alone"
    return Outcome(
        [Ratio("Pub/Sub Avro, null codec", beside, "CPU time", ratio, 2.5, is_ceiling=True)],
        f"For {rows:,} rows the tap takes {ours.cpu_seconds:.2f} s of CPU, and the floor"
        f" {theirs.cpu_seconds:.2f} s.",
    )


def drain(output: IO[bytes]) -> None:
    while output.read(1 << 20):
        pass


def transport(setup: Setup) -> Outcome:
    content = event_content(ROWS_PER_FILE)
    count = math.ceil((setup.rows or EVENT_ROWS) / ROWS_PER_FILE)
    local = tap_command(setup, copied_folder(setup.cache, count, content), events.TABLE)
    with serve(copies(count, content)) as server:
        remote = bucket_command(setup, server)
        for command in local, remote:
            check_count(command, count * content.rows)
        far, near = take_turns(
            setup.rounds, partial(measure, remote, drain), partial(measure, local)
        )
    ratio = far.cpu_seconds / near.cpu_seconds
    work, beside = "The loopback bucket into a pipe", "a local folder into /dev/null"
    return Outcome(
        [Ratio(work, beside, "CPU time", ratio, 1.5, is_ceiling=True)],
        f"For {count * content.rows:,} rows the tap takes {far.cpu_seconds:.2f} s of CPU from the"
        f" bucket into a pipe, and {near.cpu_seconds:.2f} s from a folder into `/dev/null`.",
    )


def latency(setup: Setup) -> Outcome:
    files, downloads, delay, content = 2000, 64, 0.1, event_content(20)
    bound = delay * (math.ceil(files / PAGE_SIZE) + math.ceil(files / downloads))
    with serve(copies(files, content), delay) as server:
        command = bucket_command(setup, server, parallel_downloads=downloads)
        check_count(command, files * content.rows)
        connections = server.connections.value
        [usage] = take_turns(min(setup.rounds, 3), partial(measure, command))
    work, beside = "2,000 small files, 100 ms a request", "the bound that latency sets"
    return Outcome(
        [Ratio(work, beside, "wall time", usage.wall_seconds / bound, 1.3, is_ceiling=True)],
        f"The run takes {usage.wall_seconds:.2f} s on {connections} connections; the bound is"
        f" {bound:.2f} s.",
    )


def threads(setup: Setup) -> Outcome:
    content = event_content(LARGE_FILE_ROWS)
    folder = copied_folder(setup.cache, 1, content)
    commands = [tap_command(setup, folder, events.TABLE, decode_threads=n) for n in (1, 2)]
    check_count(commands[1], content.rows)
    one, two = take_turns(setup.rounds, *(partial(measure, command) for command in commands))
    ratio = one.wall_seconds / two.wall_seconds
    return Outcome(
        [Ratio("One large file, two threads", "one thread", WALL_RATE, ratio, 1.7)],
        f"A file of {content.size / 1e6:.0f} MB takes {one.wall_seconds:.2f} s with one thread"
        f" ({one.cpu_seconds:.2f} s of CPU), and {two.wall_seconds:.2f} s with two"
        f" ({two.cpu_seconds:.2f} s).",
    )
