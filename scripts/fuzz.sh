#!/usr/bin/env bash
# Usage: [FUZZ_ARGS=...] fuzz.sh FUZZER...
# Runs each libFuzzer program from its seeds. New inputs, findings and the log stay beside it.
set -euo pipefail

read -ra arguments <<<"${FUZZ_ARGS:-}"
passed=0 failed=0
for fuzzer; do
    name=${fuzzer##*/fuzz_}
    # libFuzzer writes only to the first folder that it is given.
    folders=("$fuzzer.corpus")
    mkdir -p "$fuzzer.corpus"
    [[ ! -d tests/fuzz/seeds/$name ]] || folders+=("tests/fuzz/seeds/$name")
    if NO_GCE_CHECK=true "$fuzzer" -timeout=25 -artifact_prefix="$fuzzer." "${arguments[@]}" \
        "${folders[@]}" &>"$fuzzer.log"; then
        echo "$name: $(tail -n 1 "$fuzzer.log")"
        passed=$((passed + 1))
    else
        tail -n 60 "$fuzzer.log"
        echo "$name: FAILED; the whole log is $fuzzer.log"
        failed=$((failed + 1))
    fi
done
echo "fuzz: $passed passed, $failed failed"
((failed == 0))
