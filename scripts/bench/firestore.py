"""An incremental read of a Firestore collection, beside a script on Google's library."""

import sys
from collections.abc import Iterable
from functools import partial
from importlib.metadata import version
from typing import Any

import orjson

from bench import documents
from bench.cases import Setup, peer_command
from bench.goals import CPU_RATE, Outcome, Ratio
from bench.measure import MEMORY_LIMIT_MIB, Command, check_count, measure, take_turns, write_json
from bench.page import table

TITLE, PEER = "Firestore", "google-cloud-firestore script"
DOCUMENTS = 1_000_000
MOST_ROUNDS = 2
PEER_SHARE = 200
CHECKED_DOCUMENTS = 2_500


def tap_command(setup: Setup, host: str) -> Command:
    settings = {
        "endpoint": f"http://{host}",
        "project_id": documents.PROJECT,
        "collections": ["orders"],
        "cursor_field": "updatedAt",
        "promoted_columns": {"status": "$.status", "customer_id": "$.customer.id"},
    }
    config = {"auth": "anonymous", "firestore": settings}
    return [setup.tap, "--config", write_json(setup.cache / "firestore.json", config)]


def script_command(host: str) -> Command:
    return peer_command("firestore_script", host, documents.ROOT)


def rows_of(command: Command) -> list[dict[str, Any]]:
    """With `data` parsed, since Google's library does not keep the order of fields."""
    rows = []

    def read(lines: Iterable[bytes]) -> None:
        for message in map(orjson.loads, lines):
            if record := message.get("record"):
                rows.append(record | {"data": orjson.loads(record["data"])})

    measure(command, read)
    return rows


def speed(setup: Setup) -> Outcome:
    count = setup.rows or DOCUMENTS
    peer_count = max(count // PEER_SHARE, CHECKED_DOCUMENTS)
    with documents.serve(CHECKED_DOCUMENTS) as host:
        rows = rows_of(tap_command(setup, host))
        if len(rows) != CHECKED_DOCUMENTS or rows != rows_of(script_command(host)):
            sys.exit(f"the rows of the {PEER} differ from the tap's")
    with documents.serve(count) as host, documents.serve(peer_count) as peer_host:
        check_count(tap_command(setup, host), count)
        with documents.serve(0) as empty_host:
            commands = tap_command(setup, host), *map(script_command, (peer_host, empty_host))
            trials = (partial(measure, command) for command in commands)
            tap, peer, start_up = take_turns(min(setup.rounds, MOST_ROUNDS), *trials)

    # The script reads far fewer documents, so its start-up is not counted against it.
    tap_rate = count / tap.cpu_seconds
    peer_rate = peer_count / (peer.cpu_seconds - start_up.cpu_seconds)
    size = len(documents.page(0, documents.DISTINCT)) / documents.DISTINCT
    details = (
        f"**{TITLE}**: an incremental read from a loopback server, {size / 1000:.1f} kB of reply a"
        f" document.\nThe script has google-cloud-firestore {version('google-cloud-firestore')},"
        " and its start-up is not counted.\n\n"
    ) + table(
        ["Program", "Documents", "Rows per CPU-second", "Peak memory"],
        (
            [name, f"{documents_read:,}", f"{round(rate, -2):,.0f}", f"{usage.peak_mib:.0f} MiB"]
            for name, documents_read, rate, usage in [
                ("tap-gcs-files", count, tap_rate, tap),
                (PEER, peer_count, peer_rate, peer),
            ]
        ),
    )
    memory = tap.peak_mib / MEMORY_LIMIT_MIB
    ratios = [
        Ratio(TITLE, PEER, CPU_RATE, tap_rate / peer_rate, 10),
        Ratio(TITLE, f"{MEMORY_LIMIT_MIB} MiB", "peak memory", memory, 1, is_ceiling=True),
    ]
    return Outcome(ratios, details)
