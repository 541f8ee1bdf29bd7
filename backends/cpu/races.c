/* Two accesses to a cell race if they are of different iterations, with no barrier between, unless both read, both are
 * atomic, or both store the same value. The iterations come in order, and a block's phases too, so one mark for each
 * kind of access stands for all the earlier ones. */
#include "backends/cpu/races.h"

#include "sfg/base/hash.h"
#include "sfg/offload/probes.h"

#include <stdio.h>
#include <stdlib.h>

/* A table that can grow no more starts again, which may hide a race but invents none. Cells of a RUN stay together. */
enum { FIRST_CAPACITY = 256, LAST_CAPACITY = 1 << 21, RUN = 8 };

typedef struct mark {
  const site *site; /* NULL for none */
  ir_word group, thread;
  uint32_t phase;
  bool has_other_groups, has_other_threads;
} mark;

typedef struct history {
  ir_word place, cell, value; /* no place is 0 */
  mark marks[PROBE_KINDS];
} history;

/* ---- The table ---- */

static history *slot_for(const race_finder *self, ir_word place, ir_word cell) {
  size_t at = hash_step(hash_step(place, 0), cell / RUN) * RUN + cell % RUN;
  for (;; at += RUN + 1) {
    history *slot = &self->cells[at & (self->capacity - 1)];
    if (!slot->place || (slot->place == place && slot->cell == cell)) return slot;
  }
}

static bool make_room(race_finder *self) {
  if (self->count < self->capacity / 4 * 3) return true;
  race_finder old = *self;
  bool forgets = old.capacity == LAST_CAPACITY;
  size_t capacity = forgets ? old.capacity : old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
  history *cells = calloc(capacity, sizeof *cells);
  if (!cells) return false;
  *self = (race_finder){old.listener, cells, forgets ? 0 : old.count, capacity};
  for (size_t k = 0; k < old.capacity && !forgets; k++)
    if (old.cells[k].place) *slot_for(self, old.cells[k].place, old.cells[k].cell) = old.cells[k];
  free(old.cells);
  return true;
}

void race_finder_free(race_finder *self) { free(self->cells); }

/* ---- Marks ---- */

static bool is_unordered(const mark *earlier, const mark *own) {
  return earlier->site &&
         (earlier->has_other_groups || earlier->group != own->group ||
          (earlier->phase == own->phase && (earlier->has_other_threads || earlier->thread != own->thread)));
}

/* A mark that stands for others keeps the site of the first, since the latest iteration may be the one that asks. */
static void merge(mark *earlier, const mark *own) {
  if (!is_unordered(earlier, own))
    *earlier = *own;
  else if (earlier->group != own->group)
    earlier->has_other_groups = true;
  else
    earlier->has_other_threads = true;
}

static void report_race(race_finder *self, const site *probe, const ir_word *values, const site *other,
                        probe_kind others_kind) {
  char format[MESSAGE_SIZE];
  snprintf(format, sizeof format, "%s, and another %s it", probe->format + PROBE_WORDS, probe_verb(others_kind));
  site race = {TW_ERROR_RACE,
               probe->position,
               format,
               .param = -1,
               .types = probe->types + PROBE_WORDS,
               .other = &other->position};
  self->listener->report(self->listener, &race, values + PROBE_WORDS, NULL);
  self->is_done = true;
}

void race_finder_note(race_finder *self, const site *probe, const ir_word *values) {
  probe_kind kind = (probe_kind)values[PROBE_KIND];
  if (self->is_done || kind == PROBE_MISS) return;
  if (!make_room(self)) {
    self->is_done = true;
    site failure = {TW_ERROR_MEMORY, probe->position, "out of memory for finding races", .param = -1};
    self->listener->report(self->listener, &failure, NULL, NULL);
    return;
  }
  history *cell = slot_for(self, values[PROBE_PLACE], values[PROBE_CELL]);
  self->count += !cell->place;
  cell->place = values[PROBE_PLACE];
  cell->cell = values[PROBE_CELL];
  mark own = {probe, values[PROBE_GROUP], values[PROBE_THREAD], (uint32_t)values[PROBE_PHASE]};
  for (probe_kind other = 0; other < PROBE_KINDS && !self->is_done; other++) {
    mark *earlier = &cell->marks[other];
    /* Each block has its own shared arrays. */
    if ((int32_t)cell->place < 0 && earlier->group != own.group) earlier->site = NULL;
    bool commutes = other == kind && (kind != PROBE_WRITE || cell->value == values[PROBE_VALUE]);
    if (!commutes && is_unordered(earlier, &own)) report_race(self, probe, values, earlier->site, other);
  }
  merge(&cell->marks[kind], &own);
  if (kind == PROBE_WRITE) cell->value = values[PROBE_VALUE];
}
