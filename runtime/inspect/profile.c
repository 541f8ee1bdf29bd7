/* A row for each name and place of a step. */
#include "runtime/inspect/profile.h"

#include "sfg/base/hash.h"
#include "sfg/ir/escape.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct profile_row {
  struct profile_row *next;
  int64_t count, total, least, most;
  const char *name, *place; /* which follow the row */
} row;

static row *row_for(profile *self, const step *step) {
  size_t name_size = strlen(step->name) + 1, place_size = strlen(step->place) + 1;
  row **link = &self->buckets[digest_of(step->name, name_size).low % PROFILE_BUCKETS];
  for (; *link; link = &(*link)->next)
    if (strcmp((*link)->name, step->name) == 0 && strcmp((*link)->place, step->place) == 0) return *link;
  row *added = malloc(sizeof *added + name_size + place_size);
  if (!added) return NULL;
  char *room = (char *)(added + 1);
  *added = (row){.least = INT64_MAX,
                 .name = memcpy(room, step->name, name_size),
                 .place = memcpy(room + name_size, step->place, place_size)};
  return *link = added;
}

void profile_add(profile *self, const step *step, int64_t nanoseconds) {
  pthread_mutex_lock(&self->lock);
  row *own = row_for(self, step);
  self->is_short |= !own;
  if (own) {
    own->count++;
    own->total += nanoseconds;
    own->least = min64(own->least, nanoseconds);
    own->most = max64(own->most, nanoseconds);
  }
  pthread_mutex_unlock(&self->lock);
}

void profile_clear(profile *self) {
  pthread_mutex_lock(&self->lock);
  for (row **bucket = self->buckets; bucket < self->buckets + PROFILE_BUCKETS; bucket++) {
    for (row *next; *bucket; *bucket = next) {
      next = (*bucket)->next;
      free(*bucket);
    }
  }
  self->is_short = false;
  pthread_mutex_unlock(&self->lock);
}

/* ---- Printing ---- */

typedef struct printing {
  const profile *profile;
  text *out;
  tw_format format;
  VECTOR(row) rows;
} printing;

static int slowest_first(const void *left, const void *right) {
  const row *a = left, *b = right;
  return (a->total < b->total) - (a->total > b->total);
}

static void print_table(const printing *self) {
  static const double MILLISECOND = 1e6;
  double total = 0;
  EACH (own, self->rows) total += (double)own->total;
  text_printf(self->out, "%6s %12s %9s %10s %10s %10s  %s\n", "share", "total ms", "runs", "min ms", "mean ms",
              "max ms", "task");
  EACH (own, self->rows)
    text_printf(self->out, "%5.1f%% %12.3f %9" PRId64 " %10.4f %10.4f %10.4f  %s%s%s\n",
                total ? 100 * (double)own->total / total : 0, (double)own->total / MILLISECOND, own->count,
                (double)own->least / MILLISECOND, (double)own->total / (double)own->count / MILLISECOND,
                (double)own->most / MILLISECOND, own->name, *own->place ? ", at " : "", own->place);
  text_printf(self->out, "%6s %12.3f\n", "all", total / MILLISECOND);
}

static void print_json(const printing *self) {
  text_add(self->out, "[");
  EACH (own, self->rows) {
    text_add(self->out, own == self->rows.items ? "\n  {\"task\": " : ",\n  {\"task\": ");
    text_add_json(self->out, own->name);
    text_add(self->out, ", \"at\": ");
    text_add_json(self->out, own->place);
    text_printf(self->out,
                ", \"runs\": %" PRId64 ", \"total_ns\": %" PRId64 ", \"min_ns\": %" PRId64 ", \"max_ns\": %" PRId64 "}",
                own->count, own->total, own->least, own->most);
  }
  text_add(self->out, "\n]\n");
}

static void print(void *data) {
  printing *self = data;
  arena *arena = self->out->arena;
  if (self->profile->is_short) fail(arena->failure, TW_ERROR_MEMORY, "out of memory, so the profile lacks some tasks");
  for (int k = 0; k < PROFILE_BUCKETS; k++)
    for (const row *own = self->profile->buckets[k]; own; own = own->next) PUSH(arena, self->rows, *own);
  if (self->rows.count) qsort(self->rows.items, (size_t)self->rows.count, sizeof(row), slowest_first);
  (self->format == TW_FORMAT_JSON ? print_json : print_table)(self);
}

/* A failure must not unwind past the lock. */
void profile_print(profile *self, text *out, tw_format format) {
  failure own, *callers = out->arena->failure;
  out->arena->failure = &own;
  pthread_mutex_lock(&self->lock);
  tw_status status = attempt(&own, print, &(printing){self, out, format});
  pthread_mutex_unlock(&self->lock);
  out->arena->failure = callers;
  if (status != TW_OK) fail(callers, status, "%s", own.message);
}
