/* The calling thread's last error, and work that may end in one. */
#include "runtime/errors.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local char last_error[MESSAGE_SIZE];

const char *tw_last_error(void) { return last_error; }

tw_status refuse(tw_status status, const char *format, ...) {
  va_list values;
  va_start(values, format);
  vsnprintf(last_error, sizeof last_error, format, values);
  va_end(values);
  return status;
}

typedef struct scratch_work {
  arena scratch;
  void (*work)(arena *scratch, void *data);
  void *data;
} scratch_work;

static void do_work(void *data) {
  scratch_work *self = data;
  self->work(&self->scratch, self->data);
}

tw_status with_scratch(void (*work)(arena *scratch, void *data), void *data) {
  failure failure;
  scratch_work self = {{&failure}, work, data};
  tw_status status = attempt(&failure, do_work, &self);
  arena_free(&self.scratch);
  return status == TW_OK ? TW_OK : refuse(status, "%s", failure.message);
}

typedef struct writing {
  void (*write)(text *out, void *data);
  void *data;
  char **given;
} writing;

static void write_text(arena *scratch, void *data) {
  const writing *self = data;
  text out = {.arena = scratch};
  self->write(&out, self->data);
  char *copy = strdup(text_string(&out));
  if (!copy) fail(scratch->failure, TW_ERROR_MEMORY, "out of memory");
  *self->given = copy;
}

tw_status give_text(void (*write)(text *out, void *data), void *data, char **given) {
  return with_scratch(write_text, &(writing){write, data, given});
}

void tw_text_free(char *text) { free(text); }
