#!/usr/bin/env bash
# Usage: [JOBS=N] [FUZZ_ARGS=...] fuzz.sh FUZZER...
# Runs each libFuzzer program from its seeds. New inputs, findings and the log stay beside it.
set -euo pipefail

fuzz() {
    local fuzzer=$1 arguments
    read -ra arguments <<<"${FUZZ_ARGS:-}"
    # libFuzzer writes only to the first folder that it is given.
    local folders=("$fuzzer.corpus") seeds=tests/fuzz/seeds/${fuzzer##*/fuzz_}
    mkdir -p "$fuzzer.corpus"
    [[ ! -d $seeds ]] || folders+=("$seeds")
    if NO_GCE_CHECK=true "$fuzzer" -timeout=25 -artifact_prefix="$fuzzer." "${arguments[@]}" \
        "${folders[@]}" &>"$fuzzer.log"; then
        touch "$fuzzer.passed"
    fi
}
export -f fuzz

rm -f "${@/%/.passed}"
printf '%s\0' "$@" | xargs -0 -n 1 -P "${JOBS:-1}" bash -c 'fuzz "$@"' fuzz

passed=0 failed=0
for fuzzer; do
    name=${fuzzer##*/fuzz_}
    if [[ -e $fuzzer.passed ]]; then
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
