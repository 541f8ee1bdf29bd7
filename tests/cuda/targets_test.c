/* The real NVRTC compiles every kernel that the other tests have made, for sm_75 and for sm_90. It runs after them.
 * Unless the tests are long, the two targets share the kernels out. */
#include "backends/common/files.h"
#include "backends/cuda/nvrtc.h"
#include "tests/support/check.h"
#include "tests/support/seeds.h"

#include <cuda.h>
#include <elf.h>
#include <glob.h>
#include <pthread.h>

/* Starting a compile takes as long as a kernel does, so many share one, each in a namespace. */
enum { BATCH_BYTES = 200000 };

typedef struct target {
  int capability;
  const char *const *batches;
  int count, next;
  char message[MESSAGE_SIZE];
} target;

static void *compile_all(void *data) {
  target *self = data;
  nvrtc nvrtc;
  if (!nvrtc_open(&nvrtc, CUDA_VERSION / 1000, self->capability, self->message)) return NULL;
  for (char *image; self->next < self->count; self->next += tests_long() ? 1 : 2) {
    if (!(image = nvrtc_compile(&nvrtc, self->batches[self->next], &(size_t){0}, self->message))) break;
    bool is_cubin = strncmp(image, ELFMAG, SELFMAG) == 0;
    free(image);
    if (!is_cubin) break;
  }
  return NULL;
}

static void add_kernel(text *batch, const char *path, size_t number) {
  static const char linkage[] = "extern \"C\" ";
  char *source = file_read(path, 1 << 26, &(size_t){0});
  assert_non_null(source);
  for (char *at = source; (at = strstr(at, linkage));) memset(at, ' ', strlen(linkage));
  text_printf(batch, "namespace task%zu {\n#line 1 \"%s\"\n%s}\n", number, strrchr(path, '/') + 1, source);
  free(source);
}

ARENA_TEST(every_kernel_compiles_to_a_cubin) {
  char *folder = replace_variable("THALWEG_TEST_KERNELS", NULL);
  glob_t files;
  if (!folder || glob(arena_printf(arena, "%s/*", folder), 0, NULL, &files)) FAIL("no kernel has been recorded");
  free(folder);
  VECTOR(const char *) batches = {0};
  text batch = {.arena = arena};
  for (size_t k = 0; k < files.gl_pathc; k++) {
    add_kernel(&batch, files.gl_pathv[k], k);
    if (batch.length < BATCH_BYTES && k + 1 < files.gl_pathc) continue;
    PUSH(arena, batches, batch.data);
    batch = (text){.arena = arena};
  }
  print_message("%zu kernels\n", files.gl_pathc);
  globfree(&files);
  target targets[] = {{75, batches.items, batches.count}, {90, batches.items, batches.count, !tests_long()}};
  pthread_t other;
  assert_int_equal(pthread_create(&other, NULL, compile_all, &targets[1]), 0);
  compile_all(&targets[0]);
  pthread_join(other, NULL);
  for (int k = 0; k < COUNT_OF(targets); k++)
    if (targets[k].next < batches.count) FAIL("for sm_%d: %s", targets[k].capability, targets[k].message);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_kernel_compiles_to_a_cubin)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
