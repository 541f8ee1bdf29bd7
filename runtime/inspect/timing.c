/* Handing times to the timeline and the profile, and the names that they go by. */
#include "runtime/context.h"

#include <string.h>

static void time_step(listener *listener, const step *step, stint when) {
  timing *self = &((tw_context *)(void *)((char *)listener - offsetof(tw_context, reports.listener)))->timing;
  if (self->timeline && when.extent != STINT_OF_ALL_THREADS)
    timeline_add(self->timeline, (slice){step->task || step->chain ? "task" : "copy", step->name,
                                         *step->place ? step->place : NULL, when});
  if (self->profiles && when.extent != STINT_OF_ONE_THREAD) profile_add(&self->profile, step, when.end - when.begin);
}

tw_status timing_open(tw_context *context, const tw_options *options, const char *backend) {
  timing *self = &context->timing;
  self->profile.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  self->profiles = options->profile;
  tw_status status = options->trace ? timeline_open(options->trace, backend, &self->timeline) : TW_OK;
  if (self->timeline || self->profiles) context->reports.listener.time_step = time_step;
  return status;
}

void timing_write(tw_context *context) {
  int error = context->timing.timeline ? timeline_write(context->timing.timeline) : 0;
  if (error) report_failure(&context->reports, TW_ERROR_BACKEND, "the trace ends early: %s", strerror(error));
}

void timing_close(tw_context *context) {
  timing_write(context);
  timeline_close(context->timing.timeline);
  profile_clear(&context->timing.profile);
}

void trace_end(const timing *self, int64_t begin, const char *kind, const char *format, ...) {
  stint when = {begin, clock_nanoseconds(), THIS_THREAD};
  char name[MESSAGE_SIZE];
  va_list values;
  va_start(values, format);
  vsnprintf(name, sizeof name, format, values);
  va_end(values);
  timeline_add(self->timeline, (slice){kind, name, NULL, when});
}

/* ---- Names ---- */

typedef VECTOR(struct source {
  const char *name;
  int count;
}) sources;

static void add_source(arena *scratch, sources *known, const char *name) {
  EACH (each, *known) {
    if (strcmp(each->name, name) != 0) continue;
    each->count++;
    return;
  }
  PUSH(scratch, *known, (struct source){name, 1});
}

/* As in "fill + axpy x10". */
void name_step(arena *arena, struct arena *scratch, const listing *listing, const task *tasks, int count,
               const char *suffix, step *step) {
  sources known = {0};
  for (const task *own = tasks; own < tasks + count; own++) {
    if (!own->members.count) add_source(scratch, &known, own->function->name);
    EACH (member, own->members) add_source(scratch, &known, listing->origins[*member].task->offloaded.function->name);
  }
  text name = {.arena = scratch};
  EACH (each, known) {
    text_printf(&name, "%s%s", name.length ? " + " : "", each->name);
    if (each->count > 1) text_printf(&name, " x%d", each->count);
  }
  const ir_position *at = tasks->function->position;
  step->name = arena_printf(arena, "%s%s%s", name.data, is_list_task(tasks->function) ? " (list)" : "", suffix);
  step->place = at->line && strcmp(at->file, OWN_FILE) != 0 ? arena_printf(arena, "%s:%d", at->file, at->line) : "";
}

/* ---- The public calls ---- */

typedef struct request {
  profile *profile;
  tw_format format;
} request;

static void print_profile(text *out, void *data) {
  const request *self = data;
  profile_print(self->profile, out, self->format);
}

#define REFUSE_UNPROFILED(context)                                                                                     \
  if (!(context)->timing.profiles)                                                                                     \
  return refuse(TW_ERROR_ARGUMENT, "there is no profile, as the context was created without options.profile")

tw_status tw_profile(tw_context *context, tw_format format, char **text) {
  REFUSE_NULL(context);
  REFUSE_NULL(text);
  REFUSE_CALLER(context);
  REFUSE_UNPROFILED(context);
  if (format != TW_FORMAT_TEXT && format != TW_FORMAT_JSON)
    return refuse(TW_ERROR_ARGUMENT, "a profile's format must be TW_FORMAT_TEXT or TW_FORMAT_JSON");
  return give_text(print_profile, &(request){&context->timing.profile, format}, text);
}

tw_status tw_profile_clear(tw_context *context) {
  REFUSE_NULL(context);
  REFUSE_CALLER(context);
  REFUSE_UNPROFILED(context);
  profile_clear(&context->timing.profile);
  return TW_OK;
}
