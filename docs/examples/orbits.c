/* Runs the kernels that orbits.py saved, with no Python: `orbits orbits.tw`. */
#include <stdio.h>
#include <stdlib.h>
#include <thalweg.h>

enum { STEPS = 1000 };

static void check(tw_status status) {
  if (status != TW_OK) {
    fprintf(stderr, "%s\n", tw_last_error());
    exit(1);
  }
}

/* The caller frees the text. */
static char *read_file(const char *path) {
  char *text = NULL;
  size_t capacity = 0;
  FILE *file = fopen(path, "r");
  if (!file || getdelim(&text, &capacity, '\0', file) < 0) {
    fprintf(stderr, "%s cannot be read\n", path);
    exit(1);
  }
  fclose(file);
  return text;
}

int main(int count, char **words) {
  const char *path = count > 1 ? words[1] : "orbits.tw";
  char *source = read_file(path);
  tw_context *context;
  tw_module *module;
  tw_kernel *seed, *advance, *energy;
  tw_field *position;
  /* Python's default, which the file does not carry. */
  tw_options options = {.size = sizeof options, .fast_math = true};
  check(tw_context_create(&options, &context));
  check(tw_module_load(context, path, source, &module));
  free(source);
  check(tw_module_kernel(module, "seed", &seed));
  check(tw_module_kernel(module, "advance", &advance));
  check(tw_module_kernel(module, "energy", &energy));
  check(tw_module_field(module, "position", &position));

  check(tw_launch_async(seed, NULL, 0, NULL));
  for (int step = 0; step < STEPS; step++) check(tw_launch_async(advance, (tw_arg[]){tw_arg_f32(0.01f)}, 1, NULL));

  tw_future *future;
  float mean_energy, first[2];
  check(tw_launch_async(energy, NULL, 0, &future));
  check(tw_future_get(future, &mean_energy, sizeof mean_energy));
  check(tw_field_get(position, (int64_t[]){0}, first, sizeof first));
  check(tw_context_destroy(context));

  printf("energy %.9g\nfirst %.9g %.9g\n", mean_energy, first[0], first[1]);
  return 0;
}
