/* Prints the machine's limits on OpenMP's threads: bytes a second through memory, and f32 operations a second. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CELLS = 1 << 27, HUGE_PAGE = 2 << 20, CHAINS = 12, TURNS = 1 << 22, ROUNDS = 7 };

#if defined(__AVX512F__)
enum { VECTOR_BYTES = 64 };
#elif defined(__AVX__)
enum { VECTOR_BYTES = 32 };
#else
enum { VECTOR_BYTES = 16 };
#endif
typedef float vector __attribute__((vector_size(VECTOR_BYTES)));

/* Two reads and a write, in place, so that no line is fetched only to be overwritten. */
static double stream(float *y, const float *x) {
  double began = omp_get_wtime();
#pragma omp parallel for simd
  for (int i = 0; i < CELLS; i++) y[i] += x[i];
  return 3.0 * CELLS * sizeof *x / (omp_get_wtime() - began);
}

static double multiply_and_add(float *kept) {
  double began = omp_get_wtime();
#pragma omp parallel
  {
    float *own = kept + (size_t)CHAINS * omp_get_thread_num();
    vector chains[CHAINS];
    for (int k = 0; k < CHAINS; k++) chains[k] = own[k] - (vector){0};
    for (int turn = 0; turn < TURNS; turn++)
#pragma GCC unroll 12
      for (int k = 0; k < CHAINS; k++) chains[k] = chains[k] * 0.5F + 1;
    for (int k = 0; k < CHAINS; k++)
      memcpy(&kept[CELLS / 2 + (own - kept + k) * VECTOR_BYTES], &chains[k], VECTOR_BYTES);
  }
  return 2.0 * CHAINS * TURNS * VECTOR_BYTES / sizeof(float) * omp_get_max_threads() / (omp_get_wtime() - began);
}

int main(void) {
  size_t size = 2 * sizeof(float) * CELLS;
  float *cells = aligned_alloc(HUGE_PAGE, size);
  if (!cells) {
    perror("limits");
    return 1;
  }
  madvise(cells, size, MADV_HUGEPAGE);
#pragma omp parallel for
  for (int i = 0; i < CELLS; i++) cells[i] = cells[CELLS + i] = 1;
  double bytes = 0, operations = 0;
  for (int round = 0; round < ROUNDS; round++) {
    double streamed = stream(cells, cells + CELLS), computed = multiply_and_add(cells);
    bytes = streamed > bytes ? streamed : bytes;
    operations = computed > operations ? computed : operations;
  }
  printf("%g %g\n", bytes, operations);
  free(cells);
  return 0;
}
