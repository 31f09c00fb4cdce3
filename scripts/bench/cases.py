"""What `make bench` compares. A new case is a function that makes its input and names the
programs that read it, and a line in CASES."""

import hashlib
import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench import events
from bench.measure import Command, progress, write_json

ROWS_PER_FILE = 10_000


@dataclass(frozen=True)
class Setup:
    tap: Path
    cache: Path
    rows: int


@dataclass(frozen=True)
class Case:
    title: str
    folder: Path
    # The tap comes first and its nearest peer second; a quick run takes only those two.
    programs: dict[str, Command]


def input_folder(setup: Setup, name: str, make_file: Callable[[int, int], bytes]) -> Path:
    """Files of `make_file(first_row, row_count)`, kept until the events' generator changes."""
    version = hashlib.sha256(Path(events.__file__).read_bytes()).hexdigest()[:8]
    folder = setup.cache / f"{name}-{setup.rows}-{version}"
    if not folder.exists():
        progress(f"Generating {folder}")
        draft = setup.cache / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        for first in range(0, setup.rows, ROWS_PER_FILE):
            path = draft / f"events-{first:09}"
            path.write_bytes(make_file(first, min(ROWS_PER_FILE, setup.rows - first)))
            # Times rise with names, so the tap's order (by time) is the peers' (by name).
            os.utime(path, (events.time_of(first).timestamp(),) * 2)
        draft.rename(folder)
    return folder


def tap_command(setup: Setup, folder: Path, table: object, **settings: int) -> Command:
    name = "-".join([folder.name, *(f"{key}-{value}" for key, value in settings.items())])
    config = {"bucket": str(folder), "tables": [table], **settings}
    return [setup.tap, "--config", write_json(setup.cache / f"{name}.json", config)]


def peer_command(module: str, *arguments: str | Path) -> Command:
    return [sys.executable, "-m", f"bench.peers.{module}", *arguments]


def pubsub_avro(codec: str, setup: Setup) -> Case:
    def make_file(first: int, count: int) -> bytes:
        return events.avro_file(events.messages(first, count), codec)

    folder = input_folder(setup, f"avro-{codec}", make_file)
    programs = {
        "tap-gcs-files": tap_command(setup, folder, events.TABLE),
        "fastavro and orjson script": peer_command("avro_script", folder),
        "Singer SDK tap": peer_command("avro_sdk_tap", folder),
        "Singer SDK tap, tuned": peer_command("avro_sdk_tap", folder, "--tuned"),
        "tap-gcs-files, one thread": tap_command(setup, folder, events.TABLE, decode_threads=1),
    }
    return Case(f"Pub/Sub Avro, {codec} codec", folder, programs)


CASES: dict[str, Callable[[Setup], Case]] = {
    "avro-null": partial(pubsub_avro, "null"),
    "avro-deflate": partial(pubsub_avro, "deflate"),
}
