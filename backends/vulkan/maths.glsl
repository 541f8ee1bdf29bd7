// Library maths, which is compiled once for each float type T, whose functions are N(name). GLSL has none for f64, and
// its own for f32 may be far off. Each reduces its argument, and sums a Taylor series.

#define NOT_A_NUMBER T(uintBitsToFloat(0x7fc00000u))
#if WIDE
#define MORE(terms) (terms)
#define FRACTION_BITS 52
#define BIAS 1023
#else
#define MORE(terms) T(0)
#define FRACTION_BITS 23
#define BIAS 127
#endif

const T N(half_pi) = T(1.5707963267948966lf);

T N(two_to)(i32 n) { return N(FROM_WORD)(u64(n + BIAS) << FRACTION_BITS); }
bool N(is_negative)(T x) { return with_sign(T(1), x) < 0; }

// ---- exp and log ----

// Of |r| up to half of ln 2, less 1.
T N(exp_series)(T r) {
  precise T tail = MORE(r / 8 * (1 + r / 9 * (1 + r / 10 * (1 + r / 11 * (1 + r / 12 * (1 + r / 13))))));
  precise T sum = r + r * r * (T(0.5lf) + r * (T(1.0lf / 6) + r * (T(1.0lf / 24) + r * (T(1.0lf / 120) +
                  r * (T(1.0lf / 720) + r * T(1.0lf / 5040) * (1 + tail))))));
  return sum;
}

// The first part of ln 2 is short, so that its multiples are exact.
#define LN2_HIGH T(0.693145751953125lf)
#define LN2_LOW T(1.4286068203094172e-6lf)

// Of x + low, where the second is small.
T N(exp_of_sum)(T x, T low) {
  T limited = clamp(x, T(-1.1 * BIAS), T(1.1 * BIAS));
  precise T n = floor(limited * T(1.4426950408889634lf) + T(0.5lf));
  precise T r = limited - n * LN2_HIGH - n * LN2_LOW + (limited == x ? low : T(0));
  precise T result = (1 + N(exp_series)(r)) * N(two_to)(i32(n) >> 1) * N(two_to)(i32(n) - (i32(n) >> 1));
  return isnan(x) ? x : result;
}
T N(exp)(T x) { return N(exp_of_sum)(x, T(0)); }

// Of a positive, finite x, as a sum whose first part is exact.
T N(log_as_sum)(T x, out T low) {
  bool is_tiny = x < N(two_to)(1 - BIAS);
  u64 bits = N(TO_WORD)(is_tiny ? x * N(two_to)(60) : x);
  i32 n = i32((bits + N(TO_WORD)(T(1)) - N(TO_WORD)(T(0.7071067811865476lf))) >> FRACTION_BITS) - BIAS;
  precise T f = N(FROM_WORD)(bits - (u64(n) << FRACTION_BITS)) - 1, s = f / (2 + f), z = s * s;
  precise T tail = MORE(z * (T(2.0lf / 11) + z * (T(2.0lf / 13) + z * (T(2.0lf / 15) + z * (T(2.0lf / 17) +
                        z * (T(2.0lf / 19) + z * T(2.0lf / 21)))))));
  precise T series = z * (T(2.0lf / 3) + z * (T(0.4lf) + z * (T(2.0lf / 7) + z * (T(2.0lf / 9) + tail))));
  T twos = T(n - (is_tiny ? 60 : 0));
  precise T rest = f - (s * (f - series) - twos * LN2_LOW);
  low = rest;
  return twos * LN2_HIGH;
}
T N(log)(T x) {
  T low;
  precise T high = N(log_as_sum)(x, low), sum = high + low;
  return x == 0 ? -T(INFINITY) : x < 0 ? NOT_A_NUMBER : isnan(x) || isinf(x) ? x : sum;
}

// Small whole powers are products, so that those which can be are exact.
T N(pow)(T x, T y) {
  T size = abs(x), low;
  bool is_whole = floor(y) == y, is_odd = is_whole && floor(y * T(0.5lf)) * 2 != y;
  precise T high = N(log_as_sum)(size, low), y_high = N(FROM_WORD)(N(TO_WORD)(y) & ~0ul << FRACTION_BITS * 2 / 3);
  precise T first = y_high * high, second = (y - y_high) * high + y * low, both = first + second;
  precise T result = N(exp_of_sum)(both, abs(first) > abs(second) ? first - both + second : second - both + first);
  if (is_whole && abs(y) < 16) {
    i32 n = i32(abs(y));
    precise T square = size * size, fourth = square * square;
    precise T product = ((n & 1) != 0 ? size : T(1)) * ((n & 2) != 0 ? square : T(1)) * ((n & 4) != 0 ? fourth : T(1)) *
                        ((n & 8) != 0 ? fourth * fourth : T(1));
    if (y > 0 || (product > N(two_to)(1 - BIAS) && !isinf(product))) result = y > 0 ? product : 1 / product;
  }
  if (size == 0 || isinf(size) || abs(y) > N(two_to)(BIAS - 16))
    result = size == 1 ? T(1) : size > 1 == y > 0 ? T(INFINITY) : T(0);
  if (isnan(x) || isnan(y) || (x < 0 && !is_whole && !isinf(x))) result = NOT_A_NUMBER;
  return y == 0 || x == 1 ? T(1) : is_odd ? with_sign(result, x) : result;
}

T N(tanh)(T x) {
  T twice = min(2 * abs(x), T(80));
  precise T grown = twice < T(0.34lf) ? N(exp_series)(twice) : N(exp)(twice) - 1, ratio = grown / (grown + 2);
  return isnan(x) ? x : with_sign(ratio, x);
}

// ---- sin, cos and tan ----

// 2 / pi in fixed point, for taking whole turns off any f32 exactly, and off an f64 below 2^64.
#if !WIDE || !defined(WITH_QUARTER_TURNS)
#define WITH_QUARTER_TURNS
u64 two_over_pi(i32 first_bit) {
  const u64 parts[4] = {0ul, 0xa2f9836e4e441529ul, 0xfc2757d1f534ddc0ul, 0xdb6295993c439041ul};
  i32 part = first_bit + 64 >> 6, shift = first_bit & 63;
  return parts[part] << shift | (shift == 0 ? 0ul : parts[min(part + 1, 3)] >> 64 - shift);
}
u64 high_product(u64 a, u64 b) {
  u64 a1 = a >> 32, a0 = a & 0xfffffffful, b1 = b >> 32, b0 = b & 0xfffffffful, middle = a1 * b0 + (a0 * b0 >> 32);
  return a1 * b1 + (middle >> 32) + (a0 * b1 + (middle & 0xfffffffful) >> 32);
}
#endif

// Gives x less a number of quarter turns, between -pi / 4 and pi / 4.
T N(reduce)(T x, out i32 quarters) {
  quarters = 0;
  T size = abs(x);
  if (!(size > T(0.785398lf))) return x;
  if (size > (WIDE != 0 ? T(1e30lf) : T(3.5e38lf)) || isinf(size)) return NOT_A_NUMBER;
  u64 bits = N(TO_WORD)(size), digits = bits & (1ul << FRACTION_BITS) - 1 | 1ul << FRACTION_BITS;
  i32 first = i32(bits >> FRACTION_BITS) - BIAS - FRACTION_BITS - 2;
  u64 low = two_over_pi(first + 64), turns = digits * two_over_pi(first) + high_product(digits, low);
  quarters = i32(turns + (1ul << 61) >> 62);
  precise T rest = (T(i64(turns << 2)) + T(digits * low >> 12) * N(two_to)(-50)) * N(two_to)(-64) * N(half_pi);
  if (x < 0) quarters = -quarters;
  return x < 0 ? -rest : rest;
}

T N(turned_sine)(T r, i32 quarters) {
  precise T z = r * r;
  precise T odd_tail = MORE(z / 110 * (1 - z / 156 * (1 - z / 210 * (1 - z / 272))));
  precise T even_tail = MORE(z / 132 * (1 - z / 182 * (1 - z / 240)));
  precise T sine = r - r * z * (T(1.0lf / 6) - z * (T(1.0lf / 120) - z * (T(1.0lf / 5040) -
                   z * T(1.0lf / 362880) * (1 - odd_tail))));
  precise T cosine = 1 - z * (T(0.5lf) - z * (T(1.0lf / 24) - z * (T(1.0lf / 720) - z * (T(1.0lf / 40320) -
                     z * T(1.0lf / 3628800) * (1 - even_tail)))));
  T value = (quarters & 1) != 0 ? cosine : z == 0 ? r : sine;
  return (quarters & 2) != 0 ? -value : value;
}

T N(sin)(T x) { i32 quarters; T r = N(reduce)(x, quarters); return N(turned_sine)(r, quarters); }
T N(cos)(T x) { i32 quarters; T r = N(reduce)(x, quarters); return N(turned_sine)(r, quarters + 1); }
T N(tan)(T x) {
  i32 quarters;
  T r = N(reduce)(x, quarters);
  return N(turned_sine)(r, quarters) / N(turned_sine)(r, quarters + 1);
}

// ---- Their inverses ----

// Of t from 0 to 1, as the angle of the nearest quarter and what is left.
T N(atan_of_ratio)(T t) {
  T near = floor(4 * t + T(0.5lf)) / 4;
  T known = near < T(0.2lf) ? T(0) : near < T(0.4lf) ? T(0.24497866312686414lf) : near < T(0.6lf) ? T(0.4636476090008061lf)
            : near < T(0.8lf) ? T(0.6435011087932844lf) : T(0.7853981633974483lf);
  precise T r = (t - near) / (1 + t * near), z = r * r;
  precise T tail = MORE(z * (T(1.0lf / 9) - z * (T(1.0lf / 11) - z * (T(1.0lf / 13) - z * (T(1.0lf / 15) -
                        z * T(1.0lf / 17))))));
  precise T angle = known + (r - r * z * (T(1.0lf / 3) - z * (T(0.2lf) - z * (T(1.0lf / 7) - tail))));
  return angle;
}

T N(atan2)(T y, T x) {
  T rise = abs(y), run = abs(x);
  precise T angle = N(atan_of_ratio)(rise == run ? T(rise != 0) : min(rise, run) / max(rise, run));
  if (rise > run) angle = N(half_pi) - angle;
  if (N(is_negative)(x)) angle = 2 * N(half_pi) - angle;
  return isnan(x) || isnan(y) ? NOT_A_NUMBER : with_sign(angle, y);
}

T N(other_side)(T x) {
  precise T square = (1 - x) * (1 + x);
  return square < 0 ? NOT_A_NUMBER : sqrt(square);
}
T N(atan)(T x) { return N(atan2)(x, T(1)); }
T N(asin)(T x) { return N(atan2)(x, N(other_side)(x)); }
T N(acos)(T x) { return N(atan2)(N(other_side)(x), x); }

#undef T
#undef N
#undef WIDE
#undef MORE
#undef FRACTION_BITS
#undef BIAS
