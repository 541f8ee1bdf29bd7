#!/usr/bin/env bash
# Installs into a temporary prefix, and uses the result as a user would.
set -euxo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix=$work/prefix
make=("${MAKE:-make}" "BUILD=${THALWEG_TEST_BUILD:-build}")
unset LD_LIBRARY_PATH
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig

"${make[@]}" install PREFIX="$prefix" DESTDIR=
[[ $("$prefix/bin/thalweg" --version) == "thalweg $(pkg-config --modversion thalweg)" ]]
expected="y[3] = 3825, 524288 above 2000"

read -ra flags < <(pkg-config --cflags --libs thalweg)
cc docs/examples/first.c "${flags[@]}" -o "$work/shared"
[[ $(readelf -d "$work/shared") == *NEEDED*'[libthalweg.so.0]'* ]]
[[ $("$work/shared") == "$expected" ]]

cat >"$work/user.cpp" <<'END'
#include <cstring>
#include <thalweg.h>
int main() { return std::strcmp(tw_version(), TW_VERSION) != 0 || tw_arg_i32(7).as.i != 7; }
END
c++ -std=c++11 -Wall -Wextra -pedantic -Werror "$work/user.cpp" "${flags[@]}" -o "$work/user"
"$work/user"

cat >"$work/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.16)
project(user C CXX)
find_package(thalweg 0.1 REQUIRED)
add_executable(first "$PWD/docs/examples/first.c")
add_executable(user user.cpp)
target_link_libraries(first thalweg::thalweg)
target_link_libraries(user thalweg::thalweg)
END
cmake -S "$work" -B "$work/cmake" "-DCMAKE_PREFIX_PATH=$prefix"
cmake --build "$work/cmake"
"$work/cmake/user"
[[ $("$work/cmake/first") == "$expected" ]]

# Both libraries offer exactly the functions of the header. The list of those may only grow.
sed -n 's/^TW_API .*[ *]\(tw_[a-z0-9_]*\)(.*/\1/p' include/thalweg.h | sort >"$work/declared"
sort tests/released/symbols.txt | diff - "$work/declared"
nm -D --defined-only "$prefix/lib/libthalweg.so" | awk 'NF == 3 { print $3 }' | sort | diff "$work/declared" -
nm -g --defined-only "$prefix/lib/libthalweg.a" | awk 'NF == 3 { print $3 }' | sort | diff "$work/declared" -

# The static library links beside the shared one, and beside a user's function named like an internal one.
echo 'int arena_allocate(void) { return 0; }' >"$work/clash.c"
read -ra flags <<<"$(pkg-config --cflags thalweg) $(pkg-config --variable=static_libs thalweg)"
cc docs/examples/first.c "$work/clash.c" "${flags[@]}" -o "$work/static"
[[ $(readelf -d "$work/static") != *libthalweg* && $("$work/static") == "$expected" ]]
[[ $(pkg-config --static --libs thalweg) == *-lhwloc*-lxxhash* ]]

# A staged installation names its final place, and one in /usr needs no run path.
"${make[@]}" install PREFIX=/usr DESTDIR="$work/staged here"
staged="$work/staged here/usr"
[[ -x $staged/bin/thalweg && -f $staged/include/thalweg.h && -f $staged/lib/libthalweg.so ]]
grep -qx prefix=/usr "$staged/lib/pkgconfig/thalweg.pc"
[[ $(<"$staged/lib/pkgconfig/thalweg.pc") != *rpath* ]]
