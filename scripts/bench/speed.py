"""Runs the tap beside its peers on the same input, and fails unless their rows match."""

import argparse
import platform
import shlex
import sys
from collections.abc import Iterable
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import orjson

from bench.cases import CASES, Case, Setup
from bench.measure import Command, Usage, hardware, measure, progress, typical
from bench.page import Section, table


def row_hashes(command: Command) -> list[int]:
    """A hash of each RECORD's stream, columns and values, whatever their order and spacing."""
    hashes = []

    def read(lines: Iterable[bytes]) -> None:
        for message in map(orjson.loads, lines):
            if message["type"] == "RECORD":
                row = [message["stream"], message["record"]]
                hashes.append(hash(orjson.dumps(row, option=orjson.OPT_SORT_KEYS)))

    measure(command, read)
    return hashes


def check_rows(programs: dict[str, Command], count: int) -> None:
    """Also warms the page cache for the timed runs."""
    first: list[int] = []
    for name, command in programs.items():
        progress(f"  checking the rows of {name}: {shlex.join(map(str, command))}")
        hashes = row_hashes(command)
        if len(hashes) != count:
            sys.exit(f"{name} gave {len(hashes):,} rows of {count:,}")
        first = first or hashes
        for number, (expected, found) in enumerate(zip(first, hashes, strict=True), 1):
            if found != expected:
                sys.exit(f"row {number:,} of {name} differs from the tap's")


def time_in_turn(case: Case, rounds: int) -> dict[str, list[Usage]]:
    """The programs take turns, so a change in the machine's pace falls on all alike."""
    runs: dict[str, list[Usage]] = {name: [] for name in case.programs}
    for number in range(1, rounds + 1):
        progress(f"  round {number} of {rounds}")
        for name, command in case.programs.items():
            if number <= case.round_limits.get(name, rounds):
                runs[name].append(measure(command))
    return runs


def report(case: Case, runs: dict[str, list[Usage]]) -> str:
    usages = {name: typical(usages) for name, usages in runs.items()}
    tap = next(iter(usages.values()))
    size = sum(path.stat().st_size for path in case.folder.iterdir())
    return f"**{case.title}**: {case.rows:,} rows, {size / 1e6:.0f} MB\n\n" + table(
        [
            "Program",
            "Rows per CPU-second",
            "Wall time",
            "Peak memory",
            "CPU ratio",
            "Wall ratio",
            "Runs",
        ],
        (
            [
                name,
                f"{round(case.rows / usage.cpu_seconds, -2):,.0f}",
                f"{usage.wall_seconds:.2f} s",
                f"{usage.peak_mib:.0f} MiB",
                f"{usage.cpu_seconds / tap.cpu_seconds:.1f}",
                f"{usage.wall_seconds / tap.wall_seconds:.1f}",
                str(len(runs[name])),
            ]
            for name, usage in usages.items()
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tap", type=Path, required=True, help="the built tap")
    parser.add_argument("--cache", type=Path, required=True, help="where inputs are kept")
    parser.add_argument("--case", choices=CASES, action="append", help="repeatable; default: all")
    parser.add_argument("--quick", action="store_true", help="only the tap and its nearest peer")
    parser.add_argument("--rows", type=int, help="default: 100000 for Avro, else 1000000")
    parser.add_argument("--rounds", type=int, help="default: 5, or 3 with --quick")
    parser.add_argument("--write", action="store_true", help="put the tables in docs/benchmark.md")
    options = parser.parse_args()
    setup = Setup(options.tap.resolve(), options.cache.resolve(), options.rows)
    rounds = options.rounds or (3 if options.quick else 5)

    def publish(section: str, text: str) -> None:
        print(f"\n{text}\n", flush=True)
        if options.write:
            Section(section).write(text)

    libraries = ("duckdb", "fastavro", "orjson", "singer-sdk")
    peers = ", ".join(f"{name} {version(name)}" for name in libraries)
    publish("speed-machine", f"On {hardware()}.\nPython {platform.python_version()}, {peers}.")
    for name in options.case or CASES:
        case = CASES[name](setup)
        if options.quick:
            case = replace(case, programs=dict(list(case.programs.items())[:2]))
        progress(case.title)
        check_rows(case.programs, case.rows)
        publish(name, report(case, time_in_turn(case, rounds)))


if __name__ == "__main__":
    main()
