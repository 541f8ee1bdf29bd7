/* What generated code is compiled after. It includes no header, which would cost more time than a kernel does. */
typedef signed char i8;
typedef short i16;
typedef int i32, flag;
typedef long long i64;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;

typedef struct task_host {
  void (*report)(const struct task_host *host, int site, const u64 *values);
  flag is_alone;
} task_host;
typedef struct task_entry {
  void (*body)(const u64 *, const i64 *, u64 *, const task_host *);
  void (*range)(const u64 *, const i64 *, u64 *, const task_host *);
} task_entry;

/* ---- Scalars ---- */

#define LIKELY(c) __builtin_expect(c, 1)
#define REPORT(site, ...) host->report(host, site, (const u64[]){__VA_ARGS__})
#define PUN(From, To, x) ((union { From from; To to; }){x}.to)
#define TO_WORD_f32(x) ((u64)PUN(f32, u32, x))
#define TO_WORD_f64(x) PUN(f64, u64, x)
#define FROM_WORD_f32(x) PUN(u32, f32, (u32)(x))
#define FROM_WORD_f64(x) PUN(u64, f64, x)
#define MIN(a, b) (b < a ? b : a)
#define MAX(a, b) (b > a ? b : a)
#define MIN_NUMBER(a, b) (a != a ? b : MIN(a, b))
#define MAX_NUMBER(a, b) (a != a ? b : MAX(a, b))
#define POPCOUNT(x, width) __builtin_popcountll((u64)x << (64 - width))
#define CLZ(x, width) (x ? __builtin_clzll((u64)x << (64 - width)) : width)
#define POWER(base, exponent, is_signed) ({ \
    u64 x = base, n = exponent, power = !is_signed || (i64)n >= 0 || x == 1 || x == ~0ull; \
    for (; n; n >>= 1, x *= x) if (n & 1) power *= x; \
    power; })
#define CALL(routine, ...) ({ u64 output = 0; TW_PRIVATE(routine)(args, (const i64[]){__VA_ARGS__}, &output, host); output; })
#define PREFETCH __builtin_prefetch
#define RELAXED __ATOMIC_RELAXED
#define ORDERED __ATOMIC_SEQ_CST
#define LOAD_ORDERED(cell) __atomic_load_n(cell, ORDERED)
#define ATOMIC(op, cell, value, order) __atomic_fetch_##op(cell, value, order)
#define ATOMIC_IF_ZERO(cell, value) ({ i32 old = 0; __atomic_compare_exchange_n(cell, &old, value, 0, ORDERED, ORDERED); old; })
#define ATOMIC_LOOP(T, cell, updated, order) ({ \
    T *at = cell, old, new; \
    __atomic_load(at, &old, __ATOMIC_RELAXED); \
    do new = updated; while (!__atomic_compare_exchange(at, &old, &new, 1, order, RELAXED)); \
    old; })
/* One thread runs a whole block, so nothing contends for its scratch. */
#define SCRATCH(T, name, length) T name[length] __attribute__((aligned(64)))
#define UPDATE_SCRATCH(T, cell, updated) ({ T *at = cell, old = *at; *at = updated; old; })
/* Its value is never used. */
#define SCATTER(T, cell, value) (LIKELY(is_alone) ? *(cell) += value : add_##T(cell, value))
#define ADDER(T) __attribute__((noinline)) static T add_##T(T *cell, T value) { return ATOMIC_LOOP(T, cell, old + value, RELAXED); }
#define INTEGER_ADDER(T) static inline T add_##T(T *cell, T value) { return ATOMIC(add, cell, value, RELAXED); }
ADDER(f32) ADDER(f64)
INTEGER_ADDER(i8) INTEGER_ADDER(i16) INTEGER_ADDER(i32) INTEGER_ADDER(i64)
INTEGER_ADDER(u8) INTEGER_ADDER(u16) INTEGER_ADDER(u32) INTEGER_ADDER(u64)

#define abs_f32 __builtin_fabsf
#define abs_f64 __builtin_fabs
#define sqrt_f32 __builtin_sqrtf
#define sqrt_f64 __builtin_sqrt
#define floor_f32 __builtin_floorf
#define floor_f64 __builtin_floor
#define ceil_f32 __builtin_ceilf
#define ceil_f64 __builtin_ceil
#define round_f32 __builtin_roundf
#define round_f64 __builtin_round
#define fma_f32 __builtin_fmaf
#define fma_f64 __builtin_fma

#if defined(__AVX512F__) && defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
#define WITH_AVX512
#endif

/* ---- Library maths. Under other names, so that the compiler neither folds nor replaces a call ---- */

#define FIRST(a, b) a
#define BOTH(a, b) a, b
#define SCALAR_LIBRARY(name, take, letters) \
  f32 name##_f32(take(f32, f32)) __asm__(#name "f") __attribute__((const)); \
  f64 name##_f64(take(f64, f64)) __asm__(#name) __attribute__((const));

#if defined(WITH_LIBMVEC) && defined(__AVX2__) && defined(__FMA__)

/* Scalar code and narrow vectors call the widest function too, so a value does not depend on the code around it. */
#ifdef WITH_AVX512
#define WIDEST 64
#define VARIANT_f32 "_ZGVeN16"
#define VARIANT_f64 "_ZGVeN8"
#else
#define WIDEST 32
#define VARIANT_f32 "_ZGVdN8"
#define VARIANT_f64 "_ZGVdN4"
#endif
#define WIDEST_FUNCTION(T, name, symbol, take, letters) \
  typedef T T##w __attribute__((vector_size(WIDEST))); \
  T##w name##_##T##w(take(T##w, T##w)) __asm__(VARIANT_##T letters "_" symbol) __attribute__((const)); \
  static inline T name##_##T(take(T a, T b)) { return name##_##T##w(take(a - (T##w){0}, b - (T##w){0}))[0]; }
#define LIBRARY(name, take, letters) \
  WIDEST_FUNCTION(f32, name, #name "f", take, letters) WIDEST_FUNCTION(f64, name, #name, take, letters)
#define V_library(name, T, take, a, b) ({ \
    union { T##v own; T##w wide[(sizeof(T##v) + WIDEST - 1) / WIDEST]; } x, y; \
    x.wide[0] = y.wide[0] = (T)0.5 - (T##w){0}; \
    x.own = a; \
    y.own = b; \
    for (int k = 0; k < sizeof x / WIDEST; k++) x.wide[k] = name##_##T##w(take(x.wide[k], y.wide[k])); \
    x.own; })

#else

#define LIBRARY SCALAR_LIBRARY
#define V_library(name, T, take, a, b) ({ T##v x = a, y = b; EACH_LANE x[lane] = name##_##T(take(x[lane], y[lane])); x; })

#endif

LIBRARY(sin, FIRST, "v") LIBRARY(cos, FIRST, "v") LIBRARY(tan, FIRST, "v") LIBRARY(asin, FIRST, "v")
LIBRARY(acos, FIRST, "v") LIBRARY(atan, FIRST, "v") LIBRARY(tanh, FIRST, "v") LIBRARY(exp, FIRST, "v")
LIBRARY(log, FIRST, "v") LIBRARY(atan2, BOTH, "vv")
/* Programs count on powers such as 10 ** 2.0 being exact, which the vector function does not promise. */
SCALAR_LIBRARY(pow, BOTH, "")

/* ---- Vectors, for any processor ---- */

#define VECTOR_TYPE(T) typedef T T##v __attribute__((vector_size(LANES * sizeof(T))))
#define VECTOR_TYPES(lanes, ...) \
  enum { LANES = lanes }; \
  VECTOR_TYPE(i8); VECTOR_TYPE(i16); VECTOR_TYPE(i32); VECTOR_TYPE(i64); VECTOR_TYPE(f32); \
  VECTOR_TYPE(u8); VECTOR_TYPE(u16); VECTOR_TYPE(u32); VECTOR_TYPE(u64); VECTOR_TYPE(f64); \
  typedef f32 f32h __attribute__((vector_size(LANES * 2))); \
  typedef f64 f64h __attribute__((vector_size(LANES * 4))); \
  const i32v lane_numbers = {__VA_ARGS__}
#define EACH_LANE for (int lane = 0; lane < LANES; lane++)
#if defined(__AVX2__) && !defined(__AVX512F__) && !defined(__clang__)
/* GCC 12 may crash where it vectorises such a loop for AVX2. The empty assembly keeps it from trying. */
#define EACH_ACTIVE_LANE EACH_LANE if (({ __asm__ volatile("" :); mask[lane]; }))
#else
#define EACH_ACTIVE_LANE EACH_LANE if (mask[lane])
#endif
#define CONVERT(V, x) __builtin_convertvector(x, V)
/* Adding zero would lose the sign of -0.0. */
#define SPLAT(V, x) ((x) - (V){0})
#define STEPS(V, first, stride) (SPLAT(V, first) + CONVERT(V, lane_numbers) * SPLAT(V, stride))
#define SELECT(V, Bits, c, a, b) ((V)((CONVERT(Bits, c) & (Bits)(a)) | (~CONVERT(Bits, c) & (Bits)(b))))
#define ADD_HALVES(sum, x) ({ \
    const union { f32v all; f32h halves[2]; } terms = {x}; \
    sum += WIDEN(terms.halves[0]) + WIDEN(terms.halves[1]); })
/* With an index that is not constant, the sum would live in memory all through the loop before. */
#define SUM_HALVES(total, sum) _Pragma("GCC unroll 8") for (int lane = 0; lane < LANES / 2; lane++) total += sum[lane]
#ifdef __clang__
#define SHUFFLE(Bits, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(Bits, a, b, ...) __builtin_shuffle(a, b, (Bits){__VA_ARGS__})
#endif
#define WITH_MASK(m, action) ({ const i32v narrowed = m, mask = narrowed; action; })
#define LOAD_ALL(V, at) ({ V loaded; __builtin_memcpy(&loaded, at, sizeof loaded); loaded; })
#define STORE_ALL(V, at, x) ({ V stored = x; __builtin_memcpy(at, &stored, sizeof stored); })
#define LOAD_LANES(V, at) ({ V loaded = {0}; EACH_ACTIVE_LANE loaded[lane] = (at)[lane]; loaded; })
#define STORE_LANES(V, at, x) ({ V stored = x; EACH_ACTIVE_LANE (at)[lane] = stored[lane]; })
/* For lanes that lie in one of two runs. */
#define LOAD_EITHER(V, Bits, load, c, a, b) ({ \
    const i32v active = mask; \
    (V)((Bits)({ const i32v mask = active & (c); load(V, a); }) | (Bits)({ const i32v mask = active & ~(c); load(V, b); })); })
#define STORE_EITHER(V, store, c, a, b, x) ({ \
    const i32v active = mask; \
    { const i32v mask = active & (c); store(V, a, x); } \
    { const i32v mask = active & ~(c); store(V, b, x); } })
/* For lanes whose `keys` are probably all the first's or the last's. Idle lanes' keys may be anything. */
#define AT_ENDS(keys) \
  const i32 first_key = (keys)[0], last_key = (keys)[LANES - 1]; \
  const i32v is_first = (keys) == first_key; \
  const flag is_at_ends = !ANY_BUT(mask, is_first | ((keys) == last_key))
#define LOAD_LIKELY_PAIR(V, Bits, load, base, at, is_full) ({ \
    AT_ENDS(at); \
    V result = {0}; \
    if (LIKELY(is_at_ends)) { \
      const __typeof__(*base) early = is_full || ANY((mask & is_first)) ? load(base + first_key) : 0; \
      const __typeof__(*base) late = is_full || ANY_BUT(mask, is_first) ? load(base + last_key) : 0; \
      result = SELECT(V, Bits, is_first, SPLAT(V, early), SPLAT(V, late)); \
    } else \
      EACH_ACTIVE_LANE result[lane] = load(base + at[lane]); \
    result; })
#define LOAD_LIKELY_RUNS(V, width, base, at) ({ \
    const i32v offsets = at, starts = offsets - lane_numbers; \
    AT_ENDS(starts); \
    LIKELY(is_at_ends) ? LOAD_EITHER(V, i##width##v, LOAD_MASKED_##width, is_first, base + first_key, base + last_key) \
                       : GATHER(V, width, 32, base, offsets); })
#define STORE_LIKELY_RUNS(V, width, base, at, x) ({ \
    const i32v starts = at - lane_numbers; \
    const V values = x; \
    AT_ENDS(starts); \
    if (!ANY_BUT(SPLAT(i32v, -1), mask & is_first)) STORE_ALL(V, base + first_key, values); \
    else if (is_at_ends) STORE_EITHER(V, STORE_MASKED_##width, is_first, base + first_key, base + last_key, values); \
    else EACH_ACTIVE_LANE base[at[lane]] = values[lane]; })
#define BY_LANE(name, T, x) ({ T##v all = x; EACH_LANE all[lane] = name##_##T(all[lane]); all; })
#define BITS_f32 i32v
#define BITS_f64 i64v
#define SIGNS(T, x) ((BITS_##T)(x) & (BITS_##T)SPLAT(T##v, (T)-0.0))
#define V_abs(T, x) ((T##v)((BITS_##T)(x) ^ SIGNS(T, x)))
#define LOAD_MASKED_8 LOAD_LANES
#define LOAD_MASKED_16 LOAD_LANES
#define STORE_MASKED_8 STORE_LANES
#define STORE_MASKED_16 STORE_LANES

#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZED
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED
#endif
/* Sanitizers do not see into assembly, so they get the portable forms. */
#if !defined(__AVX2__) || !defined(__FMA__) || defined(SANITIZED)

#define ANY(m) ({ i32 any = 0; EACH_LANE any |= m[lane]; any != 0; })
#define ANY_BUT(m, x) ANY((m & ~(x)))
#define V_extreme(name, T, sign, a, b) ({ const T##v x = a, y = b; SELECT(T##v, i32v, y sign x, y, x); })
#define LOAD_MASKED_32 LOAD_LANES
#define LOAD_MASKED_64 LOAD_LANES
#define STORE_MASKED_32 STORE_LANES
#define STORE_MASKED_64 STORE_LANES
#define STORE_FIRST(width, V, at, x, count) STORE_LANES(V, at, x)
#define STORE_HEAD STORE_FIRST
#define WIDEN(x) CONVERT(f64h, x)
#define LOAD_AROUND_32 LOAD_LANES
#define LOAD_AROUND_64 LOAD_LANES
#define GATHER(V, width, index_width, base, offsets) ({ V loaded = {0}; EACH_ACTIVE_LANE loaded[lane] = base[offsets[lane]]; loaded; })
#define V_sqrt(T, x) BY_LANE(sqrt, T, x)
#define V_floor(T, x) BY_LANE(floor, T, x)
#define V_ceil(T, x) BY_LANE(ceil, T, x)
#define V_round(T, x) BY_LANE(round, T, x)
#define V_fma(T, a, b, c) ({ \
    T##v x = a, y = b, z = c; \
    EACH_LANE z[lane] = fma_##T(x[lane], y[lane], z[lane]); \
    z; })

#else

/* ---- Vectors on x86, in assembly: the compilers' builtins differ, and their vectorisers cannot be relied on ---- */

#define PACKED_f32 "ps"
#define PACKED_f64 "pd"
#define LETTER_32 "d"
#define LETTER_64 "q"
#define ALL_MEMORY(at) (*(const char (*)[1ll << 40])(at))
#define MEMORY(V, at) (*(char (*)[sizeof(V)])(at))
#define V_sqrt(T, x) ({ T##v root; __asm__("vsqrt" PACKED_##T " %1, %0" : "=v"(root) : "v"(x)); root; })
#define V_fma(T, a, b, c) ({ T##v sum = c; __asm__("vfmadd231" PACKED_##T " %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b)); sum; })
#define TO_WHOLE(T, mode, x) ({ T##v whole; __asm__(ROUNDING PACKED_##T " $" #mode ", %1, %0" : "=v"(whole) : "v"(x)); whole; })
#define SIGN_i32 "s"
#define SIGN_u32 "u"
#define V_extreme(name, T, sign, a, b) ({ T##v found; __asm__("vp" #name SIGN_##T "d %2, %1, %0" : "=v"(found) : "v"(a), "v"(b)); found; })
/* GCC 12 converts two lanes at a time. */
#define WIDEN(x) __builtin_choose_expr(LANES < 8, CONVERT(f64h, x), ({ f64h wide; __asm__("vcvtps2pd %1, %0" : "=v"(wide) : "v"(x)); wide; }))
#define V_floor(T, x) TO_WHOLE(T, 9, x)
#define V_ceil(T, x) TO_WHOLE(T, 10, x)
/* Adding the last number below a half, away from zero, and cutting off rounds every value rightly. */
#define UNDER_HALF_f32 0x1.fffffep-2f
#define UNDER_HALF_f64 0x1.fffffffffffffp-2
#define V_round(T, x) TO_WHOLE(T, 11, x + (T##v)(SIGNS(T, x) | (BITS_##T)SPLAT(T##v, UNDER_HALF_##T)))

#ifdef WITH_AVX512

#define ROUNDING "vrndscale"
#define MASK_REGISTER(m) ({ u16 bits; __asm__("vpmovd2m %1, %0" : "=k"(bits) : "v"(m)); bits; })
#define ANY(m) (MASK_REGISTER(m) != 0)
#define ANY_BUT(m, x) ANY(m & ~(x))
#define LOAD_MASKED(V, at, width) ({ \
    V loaded; \
    __asm__("vmovdqu" #width " %1, %0%{%2%}%{z%}" : "=v"(loaded) : "m"(MEMORY(V, at)), "Yk"(MASK_REGISTER(mask))); \
    loaded; })
#define STORE_MASKED(V, at, x, width) \
  __asm__("vmovdqu" #width " %1, %0%{%2%}" : "+m"(MEMORY(V, at)) : "v"(x), "Yk"(MASK_REGISTER(mask)))
#define STORE_FIRST(width, V, at, x, count) STORE_MASKED(V, at, x, width)
/* A masked store holds up a load of its idle lanes, so those lie before the row and not under its next vector. */
#define STORE_HEAD(width, V, at, x, count) ({ \
    const i32v mask = lane_numbers >= LANES - count; \
    V turned; \
    __asm__("valign" LETTER_##width " $" #count ", %1, %1, %0" : "=v"(turned) : "v"(x)); \
    STORE_MASKED(V, at + (count - LANES), turned, width); })
#define GATHER(V, width, index_width, base, offsets) ({ \
    V loaded = {0}; \
    u16 lanes = MASK_REGISTER(mask); \
    __asm__("vpgather" LETTER_##index_width LETTER_##width " (%2,%3,%c4), %0%{%1%}" : "+&v"(loaded), "+Yk"(lanes) \
            : "r"(base), "v"(offsets), "i"(width / 8), "m"(ALL_MEMORY(base))); \
    loaded; })

#else

#define ROUNDING "vround"
#define ANY(m) ({ i32 bits; __asm__("vmovmskps %1, %0" : "=r"(bits) : "x"(m)); bits != 0; })
#define ANY_BUT(m, x) ({ flag any; __asm__("vtestps %1, %2" : "=@ccnc"(any) : "x"(m), "x"(x)); any; })
#define MOVE_32 "vpmaskmovd"
#define MOVE_64 "vpmaskmovq"
#define LOAD_MASKED(V, at, width) ({ \
    V loaded; \
    __asm__(MOVE_##width " %1, %2, %0" : "=x"(loaded) : "m"(MEMORY(V, at)), "x"(CONVERT(i##width##v, mask))); \
    loaded; })
#define STORE_MASKED(V, at, x, width) \
  __asm__(MOVE_##width " %1, %2, %0" : "+m"(MEMORY(V, at)) : "x"(x), "x"(CONVERT(i##width##v, mask)))
/* For fewer lanes than all. A masked store takes some twenty cycles on Zen 3, and holds up a load that overlaps it. */
#define STORE_FIRST(width, V, at, x, count) ({ \
    typedef i64 pair __attribute__((vector_size(16))); \
    const union { V all; pair pairs[sizeof(V) / 16]; } stored = {OPAQUE(V, x)}; \
    const i32 bytes = (count) * (width / 8); \
    char *to = (char *)(at); \
    pair rest = stored.pairs[0]; \
    if (sizeof(V) > 16 && bytes & 16) { STORE_PIECE(to, rest); rest = stored.pairs[sizeof(V) / 16 - 1]; } \
    if (bytes & 8) { STORE_PIECE(to, rest[0]); rest = SHUFFLE(pair, rest, rest, 1, 1); } \
    if (bytes & 4) STORE_PIECE(to, (i32)rest[0]); })
#define STORE_HEAD STORE_FIRST
/* GCC 12 may move a part of a SPLAT that is read as another type to before its scalar is computed. */
#define OPAQUE(V, x) ({ V opaque = x; __asm__("" : "+x"(opaque)); opaque; })
#define STORE_PIECE(to, x) ({ const __auto_type piece = x; __builtin_memcpy(to, &piece, sizeof piece); to += sizeof piece; })
#define GATHER(V, width, index_width, base, offsets) ({ \
    V loaded = {0}; \
    i##width##v lanes = CONVERT(i##width##v, mask); \
    __asm__("vpgather" LETTER_##index_width LETTER_##width " %1, (%2,%3,%c4), %0" : "+&x"(loaded), "+&x"(lanes) \
            : "r"(base), "x"(offsets), "i"(width / 8), "m"(ALL_MEMORY(base))); \
    loaded; })

#endif

/* These read the elements between the lanes too, whose values do not matter. */
#define LOAD_AROUND_32 LOAD_ALL
#define LOAD_AROUND_64 LOAD_ALL
#define LOAD_MASKED_32(V, at) LOAD_MASKED(V, at, 32)
#define LOAD_MASKED_64(V, at) LOAD_MASKED(V, at, 64)
#define STORE_MASKED_32(V, at, x) STORE_MASKED(V, at, x, 32)
#define STORE_MASKED_64(V, at, x) STORE_MASKED(V, at, x, 64)

#endif
