"""Runs a program and measures it."""

import json
import os
import platform
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

Command = Sequence[str | Path]
Reader = Callable[[IO[bytes]], None]

MEMORY_LIMIT_MIB = 256

# Built from nothing, so that no proxy, credential or Python setting of the caller applies.
ENVIRONMENT = {
    "LANG": "C.UTF-8",
    "NO_GCE_CHECK": "true",
    "PYTHONPATH": str(Path(__file__).resolve().parents[1]),
}


@dataclass(frozen=True)
class Usage:
    cpu_seconds: float
    wall_seconds: float
    peak_mib: float


def measure(command: Command, read: Reader | None = None, source: IO[bytes] | None = None) -> Usage:
    """Gives the output to `read`, or else to /dev/null. Exits if the program fails."""
    with tempfile.TemporaryFile() as log, tempfile.NamedTemporaryFile("r") as peak:
        began = time.perf_counter()
        # A child's ru_maxrss starts at its parent's size, so the parent must be small: GNU time.
        with subprocess.Popen(
            ["/usr/bin/time", "--format=%M", f"--output={peak.name}", *command],
            stdin=source,
            stdout=subprocess.PIPE if read else subprocess.DEVNULL,
            stderr=log,
            env=ENVIRONMENT,
            bufsize=1 << 20,
        ) as process:
            if read and process.stdout:
                read(process.stdout)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        wall_seconds = time.perf_counter() - began
        if process.returncode != 0:
            log.seek(0)
            sys.stderr.buffer.writelines(log.readlines()[-20:])
            sys.exit(f"{' '.join(map(str, command))}: exit code {process.returncode}")
        return Usage(usage.ru_utime + usage.ru_stime, wall_seconds, int(peak.read()) / 1024)


def typical(runs: Sequence[Usage]) -> Usage:
    """The median times, and the highest peak."""
    return Usage(
        statistics.median(run.cpu_seconds for run in runs),
        statistics.median(run.wall_seconds for run in runs),
        max(run.peak_mib for run in runs),
    )


def take_turns(rounds: int, *trials: Callable[[], Usage]) -> list[Usage]:
    """What is typical of each. In turns, a change in the machine's pace falls on all alike."""
    runs = [[trial() for trial in trials] for _ in range(rounds)]
    return [typical(usages) for usages in zip(*runs)]


def check_count(command: Command, rows: int) -> None:
    """Also warms the page cache for the timed runs."""

    def read(output: IO[bytes]) -> None:
        if (found := sum(line.startswith(b'{"type":"RECORD"') for line in output)) != rows:
            sys.exit(f"the tap gave {found:,} rows of {rows:,}")

    measure(command, read)


def write_json(path: Path, document: object) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document))
    return path


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo").read_text()
    model = re.search(r"^model name\s*: (.*)", cpuinfo, re.MULTILINE)
    features = [name for name in ("avx2", "avx512f", "sha_ni", "sha2") if name in cpuinfo.split()]
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}"
        f" ({', '.join(features) or 'no vector or SHA extensions'}), {memory_gib:.0f} GiB,"
        f" {platform.freedesktop_os_release()['PRETTY_NAME']}"
    )
