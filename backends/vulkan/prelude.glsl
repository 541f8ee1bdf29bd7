// What every shader starts with, after the definitions that shader.c makes. shader.h and common/log.h have the layouts.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_null_initializer : require
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#ifdef WITH_SUBGROUPS
#extension GL_KHR_shader_subgroup_arithmetic : require
#endif

// ---- Types ----

#define i8 int8_t
#define i16 int16_t
#define i32 int
#define i64 int64_t
#define u8 uint8_t
#define u16 uint16_t
#define u32 uint
#define u64 uint64_t
#define f32 float
#define f64 double
#define flag bool

#define CELLS(plain, for_threads, T, size) \
  layout(buffer_reference, buffer_reference_align = size) buffer plain { T value; }; \
  layout(buffer_reference, buffer_reference_align = size) coherent volatile buffer for_threads { T value; };
#define AT(base, offset, size) (base + u64(offset) * size)
CELLS(i32_cell, i32_shared, i32, 4) CELLS(u32_cell, u32_shared, u32, 4) CELLS(f32_cell, f32_shared, f32, 4)
CELLS(i64_cell, i64_shared, i64, 8) CELLS(u64_cell, u64_shared, u64, 8)
#ifdef WITH_ACCESS8
CELLS(i8_cell, i8_shared, i8, 1) CELLS(u8_cell, u8_shared, u8, 1)
#endif
#ifdef WITH_ACCESS16
CELLS(i16_cell, i16_shared, i16, 2) CELLS(u16_cell, u16_shared, u16, 2)
#endif
#ifdef WITH_FLOAT64
CELLS(f64_cell, f64_shared, f64, 8)
#endif
layout(buffer_reference, buffer_reference_align = 8) buffer words { u64 at[]; };

// ---- Scalars ----

#define LIKELY(c) c
#define INFINITY uintBitsToFloat(0x7f800000u)
#define TO_WORD_f32(x) u64(floatBitsToUint(x))
#define TO_WORD_f64(x) doubleBitsToUint64(x)
#define FROM_WORD_f32(x) uintBitsToFloat(u32(x))
#define FROM_WORD_f64(x) uint64BitsToDouble(x)
#define MIN(a, b) (b < a ? b : a)
#define MAX(a, b) (b > a ? b : a)
#define MIN_NUMBER(a, b) (isnan(a) ? b : MIN(a, b))
#define MAX_NUMBER(a, b) (isnan(a) ? b : MAX(a, b))
#define POPCOUNT(x, width) count_ones(u64(x) << (64 - width))
#define CLZ(x, width) min(count_zeros(u64(x) << (64 - width)), width)
#define POWER(base, exponent, is_signed) whole_power(u64(base), u64(exponent), is_signed != 0)
// Mesa 22 gets the comparison of a plainly widened i32 with a constant wrong.
i64 widened(i32 x) { return pack64(ivec2(x, x >> 31)); }
i32 count_ones(u64 x) { return bitCount(u32(x)) + bitCount(u32(x >> 32)); }
i32 count_zeros(u64 x) { return x >> 32 != 0 ? 31 - findMSB(u32(x >> 32)) : 63 - findMSB(u32(x)); }
u64 whole_power(u64 x, u64 n, bool is_signed) {
  u64 power = u64(!is_signed || i64(n) >= 0 || x == 1 || x == ~0ul);
  for (; n != 0; n >>= 1, x *= x)
    if ((n & 1) != 0) power *= x;
  return power;
}

#define abs_f32 abs
#define abs_f64 abs
#define sqrt_f32 sqrt
#define sqrt_f64 sqrt
#define floor_f32 floor
#define floor_f64 floor
#define ceil_f32 ceil
#define ceil_f64 ceil
#define fma_f32 fma
#define fma_f64 fma
// Adding the last number below a half, away from zero, and cutting off rounds every value rightly.
f32 with_sign(f32 x, f32 of) { return uintBitsToFloat(floatBitsToUint(abs(x)) | floatBitsToUint(of) & 1u << 31); }
#define round_f32(x) with_sign(floor(abs(x) + FROM_WORD_f32(0x3effffff)), x)
// A GPU may make 41 / 41 just less than 1, which `//` and `%` would round down. Products below `limit` are exact.
#define EXACT_IF_WHOLE(T, limit) \
  T exact_if_whole(T quotient, T a, T b) { \
    precise T whole = roundEven(quotient), product = whole * b; \
    return b == floor(b) && abs(a) < limit && product == a && a != 0 ? whole : quotient; \
  }
EXACT_IF_WHOLE(f32, 16777216.0)
#ifdef WITH_FLOAT64
f64 with_sign(f64 x, f64 of) { return FROM_WORD_f64(TO_WORD_f64(abs(x)) | TO_WORD_f64(of) & 1ul << 63); }
#define round_f64(x) with_sign(floor(abs(x) + FROM_WORD_f64(0x3fdffffffffffffful)), x)
EXACT_IF_WHOLE(f64, 9007199254740992.0lf)
#endif

// ---- The step ----

layout(local_size_x = GROUP_SIZE) in;
layout(push_constant) uniform constants {
  u64 block;
  u32 frame_word, step_number, is_prologue, zero;
};
u64 frame, iteration = 0, record;
#define args words(frame).at
#define THREAD gl_LocalInvocationID.x
// Mesa folds sums and products with a constant zero, even precise ones, and loses NaNs and the sign of zero.
#define HIDDEN(T, x) FROM_WORD_##T(TO_WORD_##T(x) | zero)

// Mesa 22's lavapipe has two faults. A thread that has left a loop loses what it last loaded there while its neighbours go
// on, unless the loop seems to have a way out at its top. And it takes a memory barrier for a barrier of the whole group,
// so in code that not all threads run, some never finish. Its atomics are fences, though.
#ifdef WITH_ENDLESS_LOOPS
#define ALWAYS(loop) true
#define FENCE() memoryBarrierBuffer()
#else
#define ALWAYS(loop) (zero != 1 + loop)
#define FENCE() atomicOr(u32_shared(block).value, 0u)
#endif

#define BARRIER() groupMemoryBarrier(); barrier()

// A group takes one stretch of the iterations, and its threads take turns in that.
#define EACH_OWN(T, count) \
  T share = ((T(count) - 1) / (gl_NumWorkGroups.x * GROUP_SIZE) + 1) * GROUP_SIZE; \
  T stop = min((gl_WorkGroupID.x + 1) * share, T(count)); \
  for (T number = gl_WorkGroupID.x * share + THREAD; number < stop; number += GROUP_SIZE)

void set_groups() {
  i64 count = i64(args[BOX]);
  args[GROUPS] = u64(count <= 0 ? 0 : min((count - 1) / GROUP_SIZE + 1, MOST_GROUPS)) | 1ul << 32;
  args[GROUPS + 1] = 1;
}

#define PARTIAL(reduction, group) u64_shared(AT(args[PARTIALS], (reduction * MOST_GROUPS + group), 8)).value
bool finishes_last() {
  FENCE();
  return atomicAdd(u32_shared(frame + 8 * FINISHED).value, 1u) == gl_NumWorkGroups.x - 1;
}

// ---- The log ----

#define LOG_HEADER(word) u32_shared(words(block).at[0] + 4 * word).value

bool is_news(u32 site) {
  u32_shared heard = u32_shared(frame + 8 * HEARD + 4 * (site / 32));
  u32 own = 1u << site % 32;
  return (heard.value & own) == 0 && (atomicOr(heard.value, own) & own) == 0;
}

// Leaves the address of its values in `record`. The first that does not fit still says how long it is.
bool start_record(u32 site, u32 values) {
  u32 room = LOG_HEADER(3);
  if (LOG_HEADER(0) > room) return false;
  u32 start = atomicAdd(LOG_HEADER(0), 2 + values);
  if (start + 2 > room) return false;
  record = AT(words(block).at[0], (2 + start), 8);
  words(record).at[0] = u64(step_number) << 32 | site;
  words(record).at[1] = iteration;
  record += 16;
  return start + 2 + values <= room;
}

void count_list() { atomicAdd(LOG_HEADER(1), 1u); }

// Once an invocation has looped 65,535 times in all, some versions of lavapipe end every loop after its first turn.
void check_loops() {
  u32 turns = 0;
  while (++turns < 8 + zero) {}
  if (turns < 8) LOG_HEADER(2) = 1 + step_number;
}
