/* Runs the simulation of smoke.tw in sync and in async mode, compares the two, and writes the picture. */
#include <errno.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <thalweg.h>
#include <time.h>

/* The first steps compile the kernels, so they are timed apart. */
enum { FIRST_STEPS = 8, STEPS = 330, SMALL_STEPS = 4 };

typedef struct snapshot {
  void *data;
  size_t bytes;
  int64_t height, width;
} snapshot;

typedef struct outcome {
  snapshot dye, picture;
  double seconds;
} outcome;

_Noreturn static void stop(const char *subject, const char *message) {
  fprintf(stderr, "%s: %s\n", subject, message);
  exit(1);
}

static void check(tw_status status) {
  if (status != TW_OK) stop("smoke", tw_last_error());
}

static char *read_text(const char *path) {
  FILE *file = fopen(path, "r");
  if (!file) stop(path, strerror(errno));
  char *text = NULL;
  size_t capacity = 0;
  if (getdelim(&text, &capacity, '\0', file) < 0) stop(path, ferror(file) ? strerror(errno) : "the file is empty");
  fclose(file);
  return text;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Launches a kernel or a program some times, waits once, and returns the seconds that took. */
static double run(tw_context *context, tw_module *module, const char *name, int times) {
  tw_kernel *kernel;
  check(tw_module_kernel(module, name, &kernel));
  double start = now();
  for (int launch = 0; launch < times; launch++) check(tw_launch_async(kernel, NULL, 0, NULL));
  check(tw_sync(context));
  return now() - start;
}

static snapshot read_field(tw_module *module, const char *name, size_t cell_bytes) {
  tw_field *field;
  tw_field_info info = {.size = sizeof info};
  check(tw_module_field(module, name, &field));
  check(tw_field_describe(field, &info));
  size_t bytes = (size_t)(info.shape[0] * info.shape[1]) * cell_bytes;
  void *data = malloc(bytes);
  if (!data) stop(name, strerror(ENOMEM));
  check(tw_field_read(field, data, bytes));
  return (snapshot){data, bytes, info.shape[0], info.shape[1]};
}

static outcome simulate(const char *path, const char *source, bool sync, int steps) {
  tw_context *context;
  tw_module *module;
  tw_options options = {.size = sizeof options, .sync = sync};
  check(tw_context_create(&options, &context));
  check(tw_module_load(context, path, source, &module));

  tw_stats before = {.size = sizeof before}, after = before;
  double start_up = run(context, module, "stir", 1);
  start_up += run(context, module, "main", FIRST_STEPS);
  check(tw_context_stats(context, &before));
  double seconds = run(context, module, "main", steps);
  check(tw_context_stats(context, &after));
  printf("%-5s  %8.2f s  %8.2f s  %8.2f ms  %12.1f\n", sync ? "sync" : "async", start_up, seconds,
         1e3 * seconds / steps, (double)(after.tasks_run - before.tasks_run) / steps);
  fflush(stdout);

  run(context, module, "paint", 1);
  outcome result = {read_field(module, "dye", 3 * sizeof(float)), read_field(module, "picture", 3), seconds};
  check(tw_context_destroy(context));
  return result;
}

static bool same(snapshot a, snapshot b) { return memcmp(a.data, b.data, a.bytes) == 0; }

static void write_png(const char *path, snapshot picture) {
  png_image image = {.version = PNG_IMAGE_VERSION,
                     .width = (png_uint_32)picture.width,
                     .height = (png_uint_32)picture.height,
                     .format = PNG_FORMAT_RGB};
  if (!png_image_write_to_file(&image, path, 0, picture.data, 0, NULL)) stop(path, image.message);
}

static void release(outcome outcome) {
  free(outcome.dye.data);
  free(outcome.picture.data);
}

int main(int count, char **words) {
  bool small = count == 4 && strcmp(words[3], "--small") == 0;
  if (count != 3 && !small) {
    fputs("usage: smoke SOURCE.tw PICTURE.png [--small]\n", stderr);
    return 2;
  }
  int steps = small ? SMALL_STEPS : STEPS;
  char *source = read_text(words[1]);
  unsetenv("THALWEG_ASYNC"); /* it would put both runs in one mode */

  printf("Simulating %d steps of smoke, twice.\n\n", steps);
  printf("%-5s  %10s  %10s  %11s  %12s\n", "mode", "start-up", "all steps", "one step", "tasks a step");
  outcome sync = simulate(words[1], source, true, steps), async = simulate(words[1], source, false, steps);
  bool agree = same(sync.dye, async.dye) && same(sync.picture, async.picture);
  printf("\nAsync ran at %.2f times the speed of sync, and the results %s.\n", sync.seconds / async.seconds,
         agree ? "agree bit for bit" : "DIFFER");
  write_png(words[2], async.picture);
  printf("The picture is %s. To see what was fused: thalweg explain --text %s\n", words[2], words[1]);

  release(sync);
  release(async);
  free(source);
  return agree ? 0 : 1;
}
