#!/usr/bin/env bash
# Usage: demo.sh TAP
# Syncs the sample events, then again from the saved state.
set -euo pipefail

tap=$1
config=sample-config/local-demo.json
state=$(dirname "$tap")/demo-state.json

count_records() {
    grep -c '^{"type": \?"RECORD"' <<<"$1" || true
}

printf '\nThe first run reads every file:\n$ %s\n' "$tap --config $config"
first=$("$tap" --config "$config")
echo "$first"

# In a pipeline it is the target that hands back the state, once it has stored the rows.
tail -n 1 <<<"$first" >"$state"

printf '\nThe second run starts from the last STATE:\n$ %s\n' "$tap --config $config --state $state"
second=$("$tap" --config "$config" --state "$state")
echo "$second"

at_first=$(count_records "$first")
at_second=$(count_records "$second")
printf '\nThe first run sent %s records, and the second %s.\n' "$at_first" "$at_second"
((at_first > 0 && at_second == 0))
