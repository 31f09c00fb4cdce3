"""Runs the target beside a Singer SDK target on the tap's messages, and fails unless both store
every record."""

import shutil
import sys
import tempfile
from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import Any

import orjson

from bench import events
from bench.cases import (
    EVENT_ROWS,
    ROWS_PER_FILE,
    SDK_ROUNDS,
    Case,
    Setup,
    event_folder,
    peer_command,
    tap_command,
)
from bench.compare import ratios, report
from bench.goals import Outcome
from bench.measure import Command, Usage, measure, progress, write_json

TITLE = "Change events stored as JSON lines"
SDK_TARGET = "Singer SDK target"
# Enough that the SDK's start-up is about a twentieth of its time.
FILES = 7
TIMES = "pubsub_publish_time", "_sdc_file_last_modified"


def row_hash(record: dict[str, Any]) -> int:
    """The SDK spells times anew."""
    times = {name: datetime.fromisoformat(record[name]) for name in TIMES}
    return hash(orjson.dumps(record | times, option=orjson.OPT_SORT_KEYS))


def write_messages(setup: Setup, path: Path) -> Counter[int]:
    folder = event_folder(setup.cache, "null", setup.rows or EVENT_ROWS)
    files = setup.rows // ROWS_PER_FILE + 1 if setup.rows else FILES
    with path.open("w+b") as file:
        command = tap_command(setup, folder, events.TABLE, max_files_per_run=files)
        measure(command, lambda output: shutil.copyfileobj(output, file))
        file.seek(0)
        return Counter(row_hash(m["record"]) for m in map(orjson.loads, file) if "record" in m)


def stored_rows(folder: Path) -> Counter[int]:
    paths = folder.rglob("*.jsonl")
    lines = (line for path in paths for line in path.read_bytes().splitlines())
    return Counter(row_hash(orjson.loads(line)) for line in lines)


def store(setup: Setup) -> Outcome:
    progress(TITLE)
    with tempfile.TemporaryDirectory(dir=setup.cache.parent) as name:
        work = Path(name)
        messages, out = work / "in" / "messages", work / "out"
        messages.parent.mkdir()
        expected = write_messages(setup, messages)
        config = write_json(work / "config.json", {"bucket": str(out), "guid_suffix": ".jsonl"})
        programs: dict[str, Command] = {
            "target-gcs-files": [setup.tap.with_name("target-gcs-files"), "--config", config],
            SDK_TARGET: peer_command("sdk_target", out),
        }
        if not setup.is_quick:
            programs[f"{SDK_TARGET}, tuned"] = peer_command("sdk_target", out, "--tuned")

        runs: dict[str, list[Usage]] = {program: [] for program in programs}
        for number in range(setup.rounds):
            for program in list(programs)[: None if number < SDK_ROUNDS else 1]:
                out.mkdir()
                with messages.open("rb") as source:
                    runs[program].append(measure(programs[program], source=source))
                if number == 0 and stored_rows(out) != expected:
                    sys.exit(f"what {program} stored differs from the tap's records")
                shutil.rmtree(out)
        case = Case(TITLE, messages.parent, expected.total(), programs, {SDK_TARGET: 20})
        return Outcome(list(ratios(case, runs)), report(case, runs))
