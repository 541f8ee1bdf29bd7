/* The kernels and fields that tests of the API start from. */
#ifndef TESTS_SUPPORT_SMALL_KERNELS_H
#define TESTS_SUPPORT_SMALL_KERNELS_H

#define SMALL_KERNELS                                                                                                  \
  "field x: i32[8]; field y: i32[8]; field z: i32[8]\n"                                                                \
  "kernel fill(x: i32[], value: i32) { parallel i in x { x[i] = value } }\n"                                           \
  "kernel head(x: i32[], n: i32, value: i32) { parallel i in 0..n { x[i] = value } }\n"                                \
  "kernel add(y: i32[], x: i32[], a: i32) { parallel i in y { y[i] = x[i] + a } }\n"                                   \
  "kernel total(x: i32[]) -> i32 { var t = 0; parallel i in x { t += x[i] }; return t }\n"

#endif
