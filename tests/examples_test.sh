#!/usr/bin/env bash
# Runs the examples of the documentation, which check their own results, at small sizes.
set -euxo pipefail

build=${THALWEG_TEST_BUILD:-build}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$build/examples/first"

"$build/examples/smoke" docs/examples/smoke.tw "$work/smoke.png" --small
[[ $(head -c 4 "$work/smoke.png" | tail -c 3) == PNG ]]

for module in docs/examples/*.tw; do
  [[ $("$build/thalweg" explain "$module") == *digraph* ]]
done
