"""Runs the tap beside its peers on the same input, and fails unless their rows match."""

import argparse
import platform
import shlex
import sys
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

import orjson

from bench.cases import CASES, Case, Setup
from bench.measure import Command, Usage, hardware, measure, print_table, progress, typical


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


def time_in_turn(programs: dict[str, Command], rounds: int) -> dict[str, Usage]:
    """Each round runs every program, so a change in the machine's pace falls on all alike."""
    runs: dict[str, list[Usage]] = {name: [] for name in programs}
    for number in range(1, rounds + 1):
        progress(f"  round {number} of {rounds}")
        for name, command in programs.items():
            runs[name].append(measure(command))
    return {name: typical(usages) for name, usages in runs.items()}


def report(case: Case, rows: int, usages: dict[str, Usage]) -> None:
    tap = next(iter(usages.values()))
    size = sum(path.stat().st_size for path in case.folder.iterdir())
    print(f"**{case.title}**: {rows:,} rows, {size / 1e6:.0f} MB\n")
    print_table(
        ["Program", "Rows per CPU-second", "Wall time", "Peak memory", "CPU ratio", "Wall ratio"],
        (
            [
                name,
                f"{round(rows / usage.cpu_seconds, -2):,.0f}",
                f"{usage.wall_seconds:.2f} s",
                f"{usage.peak_mib:.0f} MiB",
                f"{usage.cpu_seconds / tap.cpu_seconds:.1f}",
                f"{usage.wall_seconds / tap.wall_seconds:.1f}",
            ]
            for name, usage in usages.items()
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tap", type=Path, required=True, help="the built tap")
    parser.add_argument("--cache", type=Path, required=True, help="where inputs are kept")
    parser.add_argument("--case", choices=CASES, action="append", help="default: all")
    parser.add_argument("--quick", action="store_true", help="only the tap and its nearest peer")
    parser.add_argument("--rows", type=int, default=200_000, help="default: 200000")
    parser.add_argument("--rounds", type=int, help="default: 5, or 3 with --quick")
    options = parser.parse_args()
    setup = Setup(options.tap.resolve(), options.cache.resolve(), options.rows)
    rounds = options.rounds or (3 if options.quick else 5)

    results = []
    for name in options.case or CASES:
        case = CASES[name](setup)
        programs = dict(list(case.programs.items())[: 2 if options.quick else None])
        progress(case.title)
        check_rows(programs, setup.rows)
        results.append((case, time_in_turn(programs, rounds)))

    print()
    for case, usages in results:
        report(case, setup.rows, usages)
    peers = ", ".join(f"{name} {version(name)}" for name in ("fastavro", "orjson", "singer-sdk"))
    print(f"Medians of {rounds} runs on {hardware()}.")
    print(f"Python {platform.python_version()}, {peers}.")


if __name__ == "__main__":
    main()
