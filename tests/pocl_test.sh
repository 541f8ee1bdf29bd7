#!/usr/bin/env bash
# The benchmark of block kernels checks its results, OpenCL's too. Without PoCL it is a skip.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
POCL_CACHE_DIR=$work "${THALWEG_TEST_BUILD:-build}/perf/blocks" --small scan >"$work/table"
grep '^scan ' "$work/table"
