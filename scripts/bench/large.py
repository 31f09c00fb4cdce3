"""Runs the tap on large inputs from a loopback bucket. Fails on a wrong count of rows, or past the
memory limit."""

import argparse
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import orjson

from bench import events, large_files
from bench.bucket import Content, Objects, copies, event_content, serve
from bench.measure import MEMORY_LIMIT_MIB, Usage, hardware, measure, progress, typical, write_json
from bench.page import Section, rows_of, table

STALL_SECONDS = 10
MILLION = 1_000_000
HEADER = ["Input", "Rows", "CPU time", "Wall time", "Peak memory", "Case"]


@dataclass
class Target:
    """Counts the rows and keeps the last state."""

    stall_seconds: int
    rows: int = 0
    state: object = None

    def read(self, lines: Iterable[bytes]) -> None:
        time.sleep(self.stall_seconds)
        for line in lines:
            if line.startswith(b'{"type":"RECORD"'):
                self.rows += 1
            elif (message := orjson.loads(line))["type"] == "STATE":
                self.state = message["value"]


@dataclass(frozen=True)
class Sync:
    rows: int
    usage: Usage
    state: object


@dataclass(frozen=True)
class Tap:
    program: Path
    folder: Path

    def sync(
        self,
        objects: Objects,
        rows: int,
        *,
        state: object = None,
        stall_seconds: int = 0,
        cursor: str = "last_modified",
        reading: Mapping[str, object] = events.TABLE,
        **settings: int,
    ) -> Sync:
        target = Target(stall_seconds)
        with serve(objects) as server:
            tables = [{**reading, "folder": "cdc/", "cursor": cursor}]
            config = {**server.settings, **settings, "tables": tables}
            config_path = write_json(self.folder / "large.json", config)
            state_path = write_json(self.folder / "large-state.json", state or {})
            usage = measure(
                [self.program, "--config", config_path, "--state", state_path], target.read
            )
        if target.rows != rows:
            sys.exit(f"the tap gave {target.rows:,} rows of {rows:,}")
        return Sync(rows, usage, target.state)


Results = Iterator[tuple[str, Sync]]


def stalled_target(tap: Tap) -> Results:
    for codec in "null", "deflate":
        content = event_content(16_000, codec)
        objects, rows = copies(128, content), 128 * content.rows
        yield (
            f"Target stalled for {STALL_SECONDS} s, 64 downloads, {codec} codec",
            tap.sync(objects, rows, stall_seconds=STALL_SECONDS, parallel_downloads=64),
        )


def large_file(tap: Tap) -> Results:
    thousands = 10**10 // len(event_content(1000).blocks) + 1
    content = event_content(thousands * 1000)
    yield "One file of 10 GB", tap.sync(copies(1, content), content.rows)


def other_format(
    file_format: str, make: Callable[[Path], tuple[str, Content]], tap: Tap
) -> Results:
    title, content = make(tap.folder)
    reading = {"name": "orders", "file_format": file_format}
    yield title, tap.sync(copies(1, content), content.rows, reading=reading)


def long_listing(tap: Tap) -> Results:
    content, old = event_content(10), MILLION - 10
    # Having read the newest of the old files, the cursor stands where reading all would leave it.
    state = tap.sync(Objects(range(old - 1, old), lambda _: content), content.rows).state
    objects = copies(MILLION, content)
    yield "A million objects, ten new", tap.sync(objects, 10 * content.rows, state=state)
    yield "A million objects, all new, 10,000 read", tap.sync(objects, 10_000 * content.rows)

    # A ledger must meet every file, so the old ones are empty.
    empty = Content()
    first = tap.sync(copies(old, empty), 0, cursor="ledger", max_files_per_run=0)
    yield "A million empty objects, all read into a ledger", first
    objects = Objects(range(MILLION), lambda number: empty if number < old else content)
    yield (
        "A million objects in a ledger, ten new",
        tap.sync(objects, 10 * content.rows, state=first.state, cursor="ledger"),
    )


def growth(tap: Tap, title: str, shapes: list[tuple[int, int]]) -> Results:
    """`shapes` is (files, rows in each) at the usual size and at ten times that, run in turn."""
    runs: list[list[Usage]] = [[], []]
    for _ in range(3):
        for usages, (files, rows) in zip(runs, shapes, strict=True):
            objects = copies(files, event_content(rows))
            usages.append(tap.sync(objects, files * rows, max_files_per_run=0).usage)
    usual, tenfold = (
        Sync(files * rows, typical(usages), None)
        for usages, (files, rows) in zip(runs, shapes, strict=True)
    )
    cpu = tenfold.usage.cpu_seconds / usual.usage.cpu_seconds
    wall = tenfold.usage.wall_seconds / usual.usage.wall_seconds
    yield title, usual
    yield f"Ten times that: {cpu:.1f} times the CPU, {wall:.1f} times the wall time", tenfold


SCENARIOS: dict[str, Callable[[Tap], Results]] = {
    "stalled": stalled_target,
    "large-file": large_file,
    "long-listing": long_listing,
    "more-rows": lambda tap: growth(tap, "One file", [(1, 200_000), (1, 2_000_000)]),
    "more-files": lambda tap: growth(tap, "2,000 small files", [(2_000, 20), (20_000, 20)]),
    "csv-gz": partial(other_format, "csv", large_files.gzipped_csv),
    "json-array": partial(other_format, "json", large_files.json_array),
    "workbook": partial(other_format, "excel", large_files.workbook),
    "parquet-file": partial(other_format, "parquet", large_files.parquet_file),
    "parquet-group": partial(other_format, "parquet", large_files.parquet_row_group),
}


def table_row(case: str, title: str, sync: Sync) -> list[str]:
    return [
        title,
        f"{sync.rows:,}",
        f"{sync.usage.cpu_seconds:.2f} s",
        f"{sync.usage.wall_seconds:.1f} s",
        f"{sync.usage.peak_mib:.0f} MiB",
        case,
    ]


def write_rows(case: str, rows: list[list[str]]) -> None:
    """The page keeps its lines for other cases."""
    section, order = Section("large"), list(SCENARIOS)
    others = [row for row in rows_of(section.read()) if row[-1] != case]
    section.write(table(HEADER, sorted(others + rows, key=lambda row: order.index(row[-1]))))
    Section("large-machine").write(f"On {hardware()}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tap", type=Path, required=True, help="the built tap")
    parser.add_argument("--cache", type=Path, required=True, help="where inputs are kept")
    parser.add_argument(
        "--case", choices=SCENARIOS, action="append", help="repeatable; default: all"
    )
    parser.add_argument("--write", action="store_true", help="put the lines in docs/benchmark.md")
    options = parser.parse_args()
    tap = Tap(options.tap.resolve(), options.cache)

    printed, over = [], []
    for name in options.case or SCENARIOS:
        rows = []
        for title, sync in SCENARIOS[name](tap):
            progress(f"{title}: {sync.usage.peak_mib:.0f} MiB, {sync.usage.wall_seconds:.1f} s")
            rows.append(table_row(name, title, sync))
            if sync.usage.peak_mib >= MEMORY_LIMIT_MIB:
                over.append(title)
        printed += rows
        if options.write:
            write_rows(name, rows)

    print(f"\n{table(HEADER, printed)}\n\nOn {hardware()}.")
    if over:
        sys.exit(f"past the limit of {MEMORY_LIMIT_MIB} MiB: {'; '.join(over)}")


if __name__ == "__main__":
    main()
