"""A Singer target that stores rows in sink.jsonl, in its working folder, at each STATE.

`sink(**options)` is its command. Each start is noted in starts.jsonl. Options:

    exit_after=N    exit with code 3 once N states are emitted
    fail_on=NAME    exit with code 3 at a record of that file
    is_mute=True    emit no state
    is_lazy=True    emit no state before the first record
    hold_after=N    once N states are emitted, say "holding" and wait for a signal. Then it emits
                    `parting`, if given, and exits with 0, as the Singer SDK's targets do
"""

import json
import os
import signal
import sys

# A target that starts at once, where hundreds are needed. It appends RECORD lines to records.jsonl.
QUICK_SINK = [
    "sh",
    "-c",
    r"""exec sed -n -u 's/^{"type":"STATE","value":\(.*\)}$/\1/p
        /^{"type":"RECORD"/w /dev/stderr' 2>> records.jsonl""",
]


def sink(**options):
    return [sys.executable, "-I", "-S", __file__, json.dumps(options)]


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def append(path, documents):
    """In one write, so that a kill leaves whole lines."""
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)
    os.write(descriptor, "".join(json.dumps(document) + "\n" for document in documents).encode())
    os.close(descriptor)


def hold(parting):
    signals = {signal.SIGTERM, signal.SIGINT}
    signal.pthread_sigmask(signal.SIG_BLOCK, signals)
    print("holding", os.getpid(), file=sys.stderr, flush=True)
    print("got", signal.Signals(signal.sigwait(signals)).name, file=sys.stderr)
    if parting:
        print(json.dumps(parting))
    sys.exit(0)


def main(
    *, exit_after=None, fail_on=None, is_mute=False, is_lazy=False, hold_after=None, parting=None
):
    run_name = os.environ.get("TAP_GCS_FILES_RUN_NAME")
    append("starts.jsonl", [run_name])
    streams, rows, states = set(), [], 0
    for message in map(json.loads, sys.stdin.buffer):
        if message["type"] == "SCHEMA":
            streams.add(message["stream"])
        if message["type"] == "RECORD":
            assert message["stream"] in streams
            is_lazy = False
            if fail_on and message["record"].get("_sdc_file_name") == fail_on:
                sys.exit(3)
            rows.append(message["record"] | {"stream": message["stream"], "run_name": run_name})
        if message["type"] == "STATE":
            append("sink.jsonl", rows)
            rows, states = [], states + 1
            if not (is_mute or is_lazy):
                print(json.dumps(message["value"]), flush=True)
            if states == exit_after:
                sys.exit(3)
            if states == hold_after:
                hold(parting)


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
