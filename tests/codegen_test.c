/* Generated code gives the interpreter's bits, at each vector width and with each compiler. */
#include "backends/cpu/toolchain.h"
#include "tests/support/twin.h"

static const target *chosen;

static void arithmetic_body(arena *arena) { run_twins(arena, chosen, awkward_arithmetic(arena), fill_edges); }
static void loops_body(arena *arena) { run_twins(arena, chosen, awkward_loops(arena), fill_small); }

/* GCC 12's own vectoriser crashes at these, unless it is kept from the loops over active lanes. */
static void halves_body(arena *arena) {
  run_twins(arena, &(target){chosen->compiler, chosen->flags, chosen->vector_bytes},
            "layout { pointer(i: 2, j: 3) { dense(i: 4, j: 23) { place a: f32 } } }\n"
            "layout { pointer(i: 2, j: 3) { dense(i: 4, j: 10) { place b: f32 } } }\n"
            "field u: f32[8, 69]\n"
            "kernel odd() { parallel i, j in a { if a[i, j] > 0 { a[i, j] = u[i, j // 2] } } }\n"
            "kernel even() { parallel i, j in b { if b[i, j] > 0 { b[i, j] = u[i, j // 2] } } }\n",
            NULL);
}

#ifdef __x86_64__
#define HAS(feature) __builtin_cpu_supports(feature)
#else
#define HAS(feature) false
#endif

/* Code that the host cannot run is still compiled, and then the test is a skip. */
static void check(const target *target, void (*body)(arena *)) {
  toolchain found;
  if (!toolchain_find(&found, target->compiler) || (*target->flags && !HAS("sse2"))) skip();
  chosen = target;
  with_arena(body);
  if (!target->runs) skip();
}

static void arithmetic(void **state) { check(*state, arithmetic_body); }
static void loops(void **state) { check(*state, loops_body); }
static void halves_compile(void **state) { check(*state, halves_body); }

#define ON(target)                                                                                                     \
  {"arithmetic, " #target, arithmetic, NULL, NULL, &target}, { "loops, " #target, loops, NULL, NULL, &target }

int main(void) {
  bool has_avx2 = HAS("avx2") && HAS("fma"), has_avx512 = HAS("avx512vl") && HAS("avx512bw") && HAS("avx512dq");
  target portable_256 = {"cc", "", 32, true}, sse2 = {"cc", "-march=x86-64", 16, true};
  target portable_512 = {"cc", "-march=x86-64", 64, true};
  target avx2 = {"cc", "-march=haswell", 32, has_avx2}, avx512 = {"cc", "-march=skylake-avx512", 64, has_avx512};
  target clang_avx2 = {"clang", avx2.flags, 32, has_avx2}, clang_avx512 = {"clang", avx512.flags, 64, has_avx512};
  /* Under a sanitizer all targets get the portable forms, so one is enough. */
  const struct CMUnitTest sanitized[] = {{"loops", loops, NULL, NULL, &portable_256}};
  const struct CMUnitTest plain[] = {ON(sse2),
                                     ON(avx2),
                                     ON(avx512),
                                     ON(clang_avx2),
                                     ON(clang_avx512),
                                     {"loops, portable_512", loops, NULL, NULL, &portable_512},
                                     {"halves compile, avx2", halves_compile, NULL, NULL, &avx2}};
  bool is_sanitized = SANITIZED;
  return _cmocka_run_group_tests("codegen", is_sanitized ? sanitized : plain,
                                 is_sanitized ? COUNT_OF(sanitized) : COUNT_OF(plain), NULL, NULL);
}
