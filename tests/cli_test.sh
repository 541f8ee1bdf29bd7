#!/usr/bin/env bash
# Uses the thalweg program as a person would, mistakes included.
set -euo pipefail

cli=$(realpath "${THALWEG_TEST_CLI:-build/thalweg}")
version=$(sed -n 's/.*define TW_VERSION "\(.*\)"/\1/p' include/thalweg.h)
released=$PWD/tests/released
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() {
  printf 'thalweg %s: %s\n' "$command" "$1"
  tail -n 40 out err
  exit 1
}

# Runs the program, and checks its exit status and that only the fitting stream was written to.
expect() {
  local wanted=$1 status=0
  shift
  command=$*
  "$cli" "$@" >out 2>err || status=$?
  ((status == wanted)) || fail "the status is $status, not $wanted"
  if ((wanted == 0)); then
    [[ -s out && ! -s err ]] || fail "a success should write to the standard output alone"
  else
    [[ -s err && ! -s out ]] || fail "a failure should write to the standard error alone"
  fi
}
says() { grep -qE -- "$1" out err || fail "nothing matches $1"; }
omits() { ! grep -qE -- "$1" out err || fail "something matches $1"; }
prints() { cmp -s out "$1" || fail "the output is not that of $1"; }

cat >pair.tw <<'END'
field x: f32[64]
field y: f32[64]
kernel first_kernel(a: f32[]) { parallel i in a { a[i] = f32(i) } }
kernel second_kernel(b: f32[], a: f32[]) { parallel i in b { b[i] = a[63 - i] } }
kernel other_kernel(a: f32[]) { parallel i in a { a[i] *= 2 } }
program main() { first_kernel(x); second_kernel(y, x) }
program other() { other_kernel(y) }
END

expect 0 --version; says "^thalweg $version\$"
expect 0 --help; says '^usage: thalweg explain'; cp out help
expect 0 explain --help; prints help
expect 0 info --help; prints help

expect 0 info; says '^usable cores: [1-9]'; says '^compiler: /'
THALWEG_CC=absent-compiler expect 0 info; says '^compiler: missing.*absent-compiler'
THALWEG_BACKEND=abacus expect 1 info; says abacus

expect 0 explain --text pair.tw; says first_kernel; says second_kernel; says RAW; omits other_kernel; omits digraph
cp out text
expect 0 explain pair.tw --dot; says second_kernel
[[ $(head -n 1 out) == digraph* && $(tail -n 1 out) == '}' ]] || fail "this is not DOT alone"
{ cat text; echo; cat out; } >both
expect 0 explain pair.tw; prints both
expect 0 explain --dot --text pair.tw; prints both
THALWEG_CC=absent-compiler expect 0 explain pair.tw; prints both
expect 0 explain --program other pair.tw; says other_kernel; omits first_kernel; cp out other
expect 0 explain pair.tw --program=other; prints other
expect 0 explain --json pair.tw; says '"from": 0, "to": 1, "kind": "RAW", "state": "x.value"'
[[ $(head -n 1 out) == '{' && $(tail -n 1 out) == '}' ]] || fail "this is not JSON alone"
expect 0 explain --svg pair.tw; says second_kernel
[[ $(head -n 1 out) == '<svg'* && $(tail -n 1 out) == '</svg>' ]] || fail "this is not SVG alone"
expect 0 explain - <pair.tw; says second_kernel
cp pair.tw ./--odd.tw
expect 0 explain -- --odd.tw; says second_kernel
grep ^kernel pair.tw >kernels.tw
expect 0 explain kernels.tw; says first_kernel; says other_kernel

expect 1 explain absent.tw; says '^thalweg: absent.tw: No such file'
mkdir folder.tw
expect 1 explain folder.tw; says '^thalweg: folder.tw: .*a folder'
iconv -t UTF-16 pair.tw >wide.tw
expect 1 explain wide.tw; says '^thalweg: wide.tw: .*NUL.*UTF-8'
{ cat pair.tw; printf '\0 not kernel text'; } >cut.tw
expect 1 explain cut.tw; says NUL
head -c $(((8 << 20) + 1)) /dev/zero | tr '\0' ' ' >large.tw
expect 1 explain large.tw; says '8 MiB'
printf 'kernel k(x: f32[]) {\n  parallel i in x { x[i] = unknown }\n}\n' >wrong.tw
expect 1 explain wrong.tw; says '^wrong.tw:2:28: .*unknown'
expect 1 explain --program absent_program pair.tw; says absent_program

cat >run.tw <<'END'
field x: i32
program main(n: i8, by: f32) -> f32x2 { x = i32(n); print("x is ", x); return [f32(x) * by, 0.5] }
program takes_field(y: f32[]) {}
program wrong() { x = 1 // x }
program endless() { print("begun"); while x == 0 {} }
END
expect 0 run run.tw -3 -.5; says '^x is -3$'; says '^1.5 0.5$'
command='run --profile'
"$cli" run --profile pair.tw >out 2>err; says ' 1 .*first_kernel'; says second_kernel; omits other_kernel
expect 2 run run.tw 1; says 'needs an argument for by: f32'
expect 2 run run.tw 128 1; says '128 is no i8'
expect 2 run run.tw 1 2 3; says 'no parameter for 3'
expect 1 run --program takes_field run.tw; says 'takes the field y'
expect 1 run --program wrong run.tw; says 'run.tw:4:.*division by zero'
expect 1 run --program absent run.tw; says 'it has main, takes_field'
command='run, with Ctrl-C'
"$cli" run --program endless run.tw >out 2>err &
until [[ -s out ]] || ! kill -0 $!; do sleep 0.05; done
kill -INT $!
wait $! && status=0 || status=$?
((status == 130)) || fail "the status is $status"
says cancelled

# What each version of the format saved still runs.
for file in "$released"/version*.tw; do expect 0 run "$file" 3; prints "${file%.tw}.txt"; done

# However a file was saved, and wherever it lies, it runs, is explained and is faulted at the same places.
cat >saved.tw <<'END'
# A comment
field x: i32[4]

program main(by: i32) -> i32 { # another
 parallel i in x {
  if i > 1 { x[i] = (i *
   12) // by }
  else { x[i] = 1 }
 }
 return x[3] + x[0]
} # the last
END
clean() { cat; }
crlf() { sed 's/$/\r/'; }
marked() { printf '\xef\xbb\xbf'; cat; }
tabs() { tr ' ' '\t'; }
foreign() { sed 's/# .*/# Größe – “温度” 🌡/'; }
unended() { head -c -1; }
all() { foreign | tabs | crlf | head -c -2 | marked; }
for form in clean crlf marked tabs foreign unended all; do
  folder="a folder, $form"
  [[ $form != clean ]] || folder=clean
  mkdir "$folder"
  $form <saved.tw >"$folder/saved.tw"
  sed 's/x\[3\]/y[3]/' saved.tw | $form >"$folder/wrong.tw"
  expect 0 run "$folder/saved.tw" 4; prints <(echo 10)
  expect 1 run "$folder/saved.tw" 0; says "$folder/saved.tw:7:8: .*division by zero"
  expect 1 explain "$folder/wrong.tw"; says "^$folder/wrong.tw:10:9: y is not declared\$"
  expect 0 explain "$folder/saved.tw"
  sed -i "s|$folder/||g" out
  [[ $form != clean ]] || cp out explained
  prints explained
done

expect 2; says 'explain, run or info'
expect 2 explian pair.tw; says 'no command explian'; says 'thalweg --help'
expect 2 --verbose; says 'no option --verbose'
expect 2 info more; says 'no arguments'
expect 2 explain; says 'needs a file'
expect 2 explain pair.tw kernels.tw; says 'one file'
expect 2 explain --json --dot pair.tw; says 'cannot be combined'
expect 2 explain --png pair.tw; says 'no option --png'
expect 2 explain pair.tw --program; says "program's name"

command='explain pair.tw >/dev/full'
! "$cli" explain pair.tw >/dev/full 2>err || fail "a full disk went unnoticed"
says 'could not write'
