// What every kernel is compiled after. kernel.h and common/log.h have the layouts that it uses.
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

// Each kernel declares its own BLOCK_SIZE.
enum { WARP_SIZE = 32, QUAD = 4, STEP_BITS = 24 };

// ---- Scalars ----

#define LIKELY(c) __builtin_expect(c, 1)
#define GLOBAL(address) __cvta_global_to_generic(address)
#define TO_WORD_f32(x) ((u64)__float_as_uint(x))
#define TO_WORD_f64(x) ((u64)__double_as_longlong(x))
#define FROM_WORD_f32(x) __uint_as_float((u32)(x))
#define FROM_WORD_f64(x) __longlong_as_double((i64)(x))
#define MIN(a, b) (b < a ? b : a)
#define MAX(a, b) (b > a ? b : a)
#define MIN_NUMBER(a, b) (a != a ? b : MIN(a, b))
#define MAX_NUMBER(a, b) (a != a ? b : MAX(a, b))
#define POPCOUNT(x, width) __popcll((u64)x << (64 - width))
#define CLZ(x, width) (x ? __clzll((u64)x << (64 - width)) : width)
#define POWER whole_power
inline u64 whole_power(u64 x, u64 n, bool is_signed) {
  u64 power = !is_signed || (i64)n >= 0 || x == 1 || x == ~0ull;
  for (; n; n >>= 1, x *= x)
    if (n & 1) power *= x;
  return power;
}

#define abs_f32 fabsf
#define abs_f64 fabs
#define BY_NAME(name) \
  template <class... A> inline f32 name##_f32(A... a) { return name##f(a...); } \
  template <class... A> inline f64 name##_f64(A... a) { return name(a...); }
BY_NAME(sqrt) BY_NAME(floor) BY_NAME(ceil) BY_NAME(round) BY_NAME(fma) BY_NAME(sin) BY_NAME(cos) BY_NAME(tan)
BY_NAME(asin) BY_NAME(acos) BY_NAME(atan) BY_NAME(tanh) BY_NAME(exp) BY_NAME(log) BY_NAME(atan2) BY_NAME(pow)

// A value's bits, with zeros above them.
template <class T> inline u64 bits_of(T value) { return (u64)value & ~0ull >> (64 - 8 * sizeof(T)); }
inline u64 bits_of(f32 value) { return TO_WORD_f32(value); }
inline u64 bits_of(f64 value) { return TO_WORD_f64(value); }
template <class T> inline T with_bits(u64 bits) { return (T)bits; }
template <> inline f32 with_bits(u64 bits) { return FROM_WORD_f32(bits); }
template <> inline f64 with_bits(u64 bits) { return FROM_WORD_f64(bits); }

// ---- Frames ----

template <int count> struct frame {
  u64 word[count];
  __forceinline__ u64 operator[](int k) const { return word[k]; }
  // A replayed graph's parameters are those of its first run, so it reads its frames from memory.
  __forceinline__ void refresh(const u64 *uploaded) {
    if (!uploaded) return;
#pragma unroll
    for (int k = 0; k < count; k++) word[k] = uploaded[k];
  }
};

// All that a routine reads of the frame is its tree's base.
struct tree_frame {
  u64 base;
  __forceinline__ u64 operator[](int) const { return base; }
};

#define EACH_OWN(T, count) \
  for (T number = (T)blockIdx.x * BLOCK_SIZE + threadIdx.x; number < (T)count; number += (T)gridDim.x * BLOCK_SIZE)

// ---- Blocks ----

#define BARRIER __syncthreads
// A narrow atomic takes the whole word that holds its cell.
#define SCRATCH(T, name, length) __shared__ __align__(8) T name[(length * sizeof(T) + 7) / 8 * 8 / sizeof(T)]

// ---- Quads ----

#define EACH_LANE _Pragma("unroll") for (int lane = 0; lane < QUAD; lane++)
template <class T> struct alignas(QUAD * sizeof(T) < 16 ? QUAD * sizeof(T) : 16) quad { T at[QUAD]; };
template <class T> inline bool is_aligned(const T *base) { return (u64)base % sizeof(T[QUAD]) == 0; }

template <int bytes> struct chunk { typedef uint4 type; };
template <> struct chunk<8> { typedef uint2 type; };
template <> struct chunk<4> { typedef u32 type; };

template <bool is_constant, class T> __forceinline__ quad<T> load_aligned(const T *first) {
  if (!is_constant) return *(const quad<T> *)first;
  typedef typename chunk<sizeof(quad<T>)>::type part;
  part parts[sizeof(quad<T>) / sizeof(part)];
  for (int k = 0; k < sizeof parts / sizeof(part); k++) parts[k] = __ldg((const part *)first + k);
  quad<T> whole;
  memcpy(&whole, parts, sizeof whole);
  return whole;
}

// Each aligned quad that it reads holds an element that is wanted, so it lies within the field's allocation.
template <int phase, bool is_constant, class T> __forceinline__ quad<T> load_quad(const T *first) {
  quad<T> low = load_aligned<is_constant>(first - phase), result;
  if (!phase) return low;
  quad<T> high = load_aligned<is_constant>(first - phase + QUAD);
  EACH_LANE result.at[lane] = (lane + phase < QUAD ? low : high).at[(lane + phase) % QUAD];
  return result;
}

template <class T> __forceinline__ void store_quad(T *first, const quad<T> &values) { *(quad<T> *)first = values; }

// ---- Atomics ----

#define LOAD_ORDERED load_fresh
template <class T> inline T load_fresh(const T *cell) { return *(const volatile T *)cell; }

// For what the device has no instruction for. A narrow value is swapped with the whole word that holds it.
template <class Word, class T, class F> inline T swap_in(T *cell, T value, F combine) {
  const u32 place = (u64)cell % sizeof(Word), shift = 8 * place;
  Word *word = (Word *)((char *)cell - place);
  const Word mask = (Word)~0ull >> 8 * (sizeof(Word) - sizeof(T)) << shift;
  for (Word seen = load_fresh(word), tried;;) {
    const T old = with_bits<T>(seen >> shift);
    const Word wanted = seen & ~mask | (Word)bits_of(combine(old, value)) << shift;
    tried = seen;
    if (wanted == tried || (seen = atomicCAS(word, tried, wanted)) == tried) return old;
  }
}

// ---- Reductions. Each block leaves its part in memory, and the last to do so combines them all, in order ----

// The result is right in a block's first thread.
template <int BLOCK_SIZE, class T, class F> inline T across_block(T value, F combine) {
  __shared__ u64 gathered[BLOCK_SIZE / WARP_SIZE];
  for (int distance = WARP_SIZE / 2; distance; distance /= 2) {
    const u64 bits = bits_of(value);
    value = combine(value, with_bits<T>(sizeof(T) == 8 ? __shfl_down_sync(~0u, bits, distance)
                                                       : __shfl_down_sync(~0u, (u32)bits, distance)));
  }
  if (threadIdx.x % WARP_SIZE == 0) gathered[threadIdx.x / WARP_SIZE] = bits_of(value);
  __syncthreads();
  for (int warp = 1; warp < BLOCK_SIZE / WARP_SIZE; warp++) value = combine(value, with_bits<T>(gathered[warp]));
  __syncthreads();
  return value;
}

template <int BLOCK_SIZE, class T, class F> inline void leave_part(u64 *parts, int reduction, T value, F combine) {
  value = across_block<BLOCK_SIZE>(value, combine);
  if (threadIdx.x == 0) parts[reduction * gridDim.x + blockIdx.x] = bits_of(value);
}

// The count wraps to zero, ready for the next run.
inline bool finishes_last(u64 *finished) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    __threadfence();
    is_last = atomicInc((u32 *)finished, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  return is_last;
}

template <int BLOCK_SIZE, class T, class F> inline T gather_parts(const u64 *parts, int reduction, T total, F combine) {
#pragma unroll 1
  for (u32 block = threadIdx.x; block < gridDim.x; block += BLOCK_SIZE)
    total = combine(total, with_bits<T>(load_fresh(&parts[reduction * gridDim.x + block])));
  return across_block<BLOCK_SIZE>(total, combine);
}

// ---- The log ----

struct log_header {
  u32 words, lists_rebuilt, cut_short, room;
};

// The first record that does not fit still says how long it is.
template <class... Words> __noinline__ void report(log_header *log, u64 stamp, u32 site, u64 iteration, Words... values) {
  const u32 length = 2 + sizeof...(values), room = log->room;
  if (load_fresh(&log->words) > room) return;
  const u32 start = atomicAdd(&log->words, length);
  if (start + 2 > room) return;
  u64 *record = (u64 *)(log + 1) + start;
  *record++ = stamp % (1 << STEP_BITS) << 32 | site;
  *record++ = iteration;
  if (start + length <= room) ((*record++ = values), ...);
}

// `heard` keeps the stamp of the last run that had this fault, so nothing has to clear it.
template <class... Words>
__noinline__ void report_once(u64 *heard, log_header *log, u64 stamp, u32 site, u64 iteration, Words... values) {
  if (load_fresh(heard) != stamp && atomicExch(heard, stamp) != stamp) report(log, stamp, site, iteration, values...);
}
