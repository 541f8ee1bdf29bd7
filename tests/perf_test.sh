#!/usr/bin/env bash
# Runs every benchmark at a tiny size, for its check of the results alone, and then the harness's command line.
set -euxo pipefail

perf=${THALWEG_TEST_BUILD:-build}/perf/perf
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/temporary"
export TMPDIR=$work/temporary
unset OMP_PROC_BIND OMP_PLACES OMP_WAIT_POLICY OMP_THREAD_LIMIT OMP_DYNAMIC GOMP_CPU_AFFINITY GOMP_SPINCOUNT

"$perf" --small --json "$work/all.json"
cases=$("$perf" --help | grep -c '^  [a-z]')
[[ $(grep -c '"correct": true' "$work/all.json") == "$cases" ]]
[[ -z $(ls -A "$TMPDIR") ]]

# The environment sets every side's threads, but cannot put both of Thalweg's sides in one mode.
THALWEG_ASYNC=0 THALWEG_THREADS=3 "$perf" --small --rounds 1 --json "$work/one.json" increments
[[ $(grep -c '"name"' "$work/one.json") == 1 ]]
grep -q '"threads": 3,' "$work/one.json"
grep -q '"sync": {"tasks": 10,' "$work/one.json"
grep -q '"async": {"tasks": 1,' "$work/one.json"

refuses() {
  local message=$1 output
  shift
  if output=$("$perf" --small "$@" 2>&1); then return 1; fi
  [[ $output == *"$message"* ]]
}
refuses 'chian is not a case' chian
refuses 'is not an option' --fast
refuses 'number of rounds' --rounds 0
refuses 'needs a value' --json
refuses 'No such file' --json "$work/absent/perf.json"
OMP_PROC_BIND=true refuses 'unset OMP_PROC_BIND'
