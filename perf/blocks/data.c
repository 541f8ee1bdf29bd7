/* A program's text, and its arrays on their way to a runner and back. */
#include "perf/blocks/programs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_SOURCE = 1 << 16 };

char *program_source(const program *program, const char *suffix, const char *ending) {
  char path[128], *text = allocate(LONGEST_SOURCE + (int64_t)strlen(ending) + 1, 1);
  snprintf(path, sizeof path, "perf/blocks/%s.%s", program->name, suffix);
  FILE *file = fopen(path, "re");
  if (!file) stop("%s cannot be read; run this from the repository's root", path);
  memcpy(text + fread(text, 1, LONGEST_SOURCE, file), ending, strlen(ending) + 1);
  fclose(file);
  return text;
}

void arrays_free(arrays *data) {
  for (int k = 0; k < data->count; k++) free(data->values[k]);
}

void arrays_write(runner *runner, const arrays *data) {
  for (int k = 0; k < data->count; k++) runner->write(runner, k, data->values[k], 4 * (size_t)data->lengths[k]);
  runner->wait(runner);
}

bool has_result(runner *runner, const program *program, const arrays *expected) {
  int64_t length = expected->lengths[0];
  void *found = allocate(length, 4);
  runner->read(runner, 0, found, 4 * (size_t)length);
  bool is_right = program->has_floats ? relative_error(found, expected->values[0], length) <= 1e-5
                                      : memcmp(found, expected->values[0], 4 * (size_t)length) == 0;
  free(found);
  return is_right;
}
