/* The graph of holds. */
#include "runtime/context.h"
#include "runtime/programs/performance.h"

#include <stdlib.h>
#include <string.h>

/* Past one of these the host waits until half of the holds are done, or one more. */
enum { MOST_HOLDS = 512, MOST_STAGED_BYTES = 256 << 20 };
enum { UNREAPED = 64 };

typedef struct hold_edge {
  hold *to;
  struct hold_edge *next;
} hold_edge;

static bool is_done(const hold *each) { return atomic_load_explicit(&each->is_done, memory_order_acquire); }

/* ---- Gathering ---- */

static bool add_blocker(holds *self, hold *blocker, uint64_t stamp) {
  if (blocker->stamp == stamp || is_done(blocker)) return true;
  if (!RESERVE(self->blockers, 1)) return false;
  blocker->stamp = stamp;
  self->blockers.items[self->blockers.count++] = blocker;
  return true;
}

/* For the claims from `first` on. A writer that covers one has waited for all that is older. */
static tw_status gather(tw_context *context, int first) {
  holds *self = &context->holds;
  uint64_t stamp = ++context->stamp;
  for (const claim *own = self->claims.items + first; own < self->claims.items + self->claims.count; own++) {
    for (const claim *other = own->owner->claims; other; other = other->older) {
      if (!claims_conflict(own, other)) continue;
      if (!add_blocker(self, other->hold, stamp)) return out_of_memory();
      if (other->writes && claim_covers(other, own)) break;
    }
  }
  return TW_OK;
}

tw_status holds_gather_blockers(tw_context *context, bool follows_all) {
  holds *self = &context->holds;
  self->blockers.count = 0;
  if (!follows_all) return gather(context, 0);
  uint64_t stamp = ++context->stamp;
  for (hold *each = self->newest; each; each = each->older) {
    if (!add_blocker(self, each, stamp)) return out_of_memory();
    if (each->follows_all) break;
  }
  return TW_OK;
}

static bool is_claimed(span span) {
  const launch_form *form = span.launches->form;
  bool found = span.launches->future && span.launches->future->claims;
  for (int k = 0; k < form->field_count; k++)
    found |= field_in(span.words[form->field_words[k]])->whole->claims != NULL;
  return found;
}

/* A launch joins a group unless one of the two would wait longer for it. Its claims and blockers follow the group's. */
static bool may_join(const holds *self, int claims, int blockers) {
  for (int own = blockers; own < self->blockers.count; own++) {
    int k = 0;
    while (k < blockers && self->blockers.items[k] != self->blockers.items[own]) k++;
    if (k == blockers) return false;
  }
  bool waits_as_long = self->blockers.count == 2 * blockers;
  for (int own = claims; own < self->claims.count; own++)
    for (int k = 0; k < claims && !waits_as_long; k++)
      waits_as_long = claims_conflict(&self->claims.items[own], &self->claims.items[k]);
  return waits_as_long;
}

static void drop_covered(claim_list *claims, int first) {
  int kept = first;
  for (int own = first; own < claims->count; own++) {
    int k = 0;
    while (k < kept && !claim_covers(&claims->items[k], &claims->items[own])) k++;
    if (k == kept) claims->items[kept++] = claims->items[own];
  }
  claims->count = kept;
}

tw_status holds_gather_launches(tw_context *context, span span, int *count) {
  holds *self = &context->holds;
  self->claims.count = self->blockers.count = 0;
  for (*count = 0; span.count; span = span_after(span, 1), ++*count) {
    int claims = self->claims.count, blockers = self->blockers.count;
    if (!blockers && !is_claimed(span)) continue;
    tw_status status = add_launch_claims(context, span, &self->claims);
    if (status == TW_OK) status = gather(context, claims);
    if (status != TW_OK) return status;
    bool joins = !*count || may_join(self, claims, blockers);
    if (*count) self->blockers.count = blockers;
    if (joins && self->blockers.count)
      drop_covered(&self->claims, claims);
    else
      self->claims.count = claims;
    if (!joins) break;
  }
  return TW_OK;
}

/* ---- Starting and ending ---- */

/* A hold, its claims, its edges and the extra bytes are one allocation. */
hold *hold_allocate(const holds *self, size_t extra) {
  size_t claim_bytes = (size_t)self->claims.count * sizeof(claim);
  size_t size = sizeof(hold) + claim_bytes + (size_t)self->blockers.count * sizeof(hold_edge);
  hold *made = malloc(size + extra);
  if (!made) return NULL;
  *made = (hold){.follows = self->copying_for,
                 .errand = extra ? (struct errand *)((char *)made + size) : NULL,
                 .claims = (claim *)(made + 1),
                 .claim_count = self->claims.count};
  if (claim_bytes) memcpy(made->claims, self->claims.items, claim_bytes);
  return made;
}

void hold_take_ticket(tw_context *context, hold *task, bool follows_all) {
  task->follows_all = follows_all;
  task->ticket = ++context->window.flushed_ticket;
  for (int k = 0; k < task->claim_count; k++) note_use(task->claims[k].owner, task->ticket, task->claims[k].writes);
}

/* Ends `first` and those after it, and then the batches that this frees. */
static void end(tw_context *context, hold *first) {
  holds *self = &context->holds;
  while (first) {
    hold *ended = first;
    first = ended->next;
    if (!ended->errand && !ended->is_void) {
      queue_admit(context, ended->batches, false);
      ended->batches = (batch_list){0};
      pthread_cond_broadcast(&context->queue.changed);
    }
    for (const hold_edge *edge = ended->successors; edge; edge = edge->next) {
      hold *later = edge->to;
      later->is_void |= ended->is_void && later->follows == ended;
      if (--later->blockers) continue;
      if (later->errand) {
        crew_offer(context, later);
      } else {
        later->next = first;
        first = later;
      }
    }
    ended->next = self->done;
    self->done = ended;
    atomic_store_explicit(&ended->is_done, true, memory_order_release);
    if (--self->live < self->wake_below) pthread_cond_broadcast(&context->queue.changed);
  }
}

void hold_finish(tw_context *context, hold *ended, bool has_failed) {
  ended->is_void |= has_failed;
  ended->next = NULL;
  end(context, ended);
}

static void start_if_free(tw_context *context, hold *own) {
  if (!own->blockers) (own->errand ? crew_offer : end)(context, own);
}

void hold_add(tw_context *context, hold *added, bool is_gated) {
  holds *self = &context->holds;
  for (claim *own = added->claims; own < added->claims + added->claim_count; own++) {
    own->hold = added;
    own->newer = NULL;
    own->older = own->owner->claims;
    if (own->older) own->older->newer = own;
    own->owner->claims = own;
    if (added->errand) own->field->holders++;
  }
  added->older = self->newest;
  if (added->older) added->older->newer = added;
  self->newest = added;
  self->count++;
  self->staged_bytes += added->staged_bytes;
  added->blockers = is_gated;
  hold_edge *edge = (hold_edge *)(added->claims + added->claim_count);
  queue_lock(&context->queue);
  EACH (blocker, self->blockers) {
    if (is_done(*blocker)) continue;
    *edge = (hold_edge){added, (*blocker)->successors};
    (*blocker)->successors = edge++;
    added->blockers++;
  }
  self->live++;
  start_if_free(context, added);
  queue_unlock(&context->queue);
}

void hold_open(tw_context *context, hold *gated, bool is_void) {
  queue_lock(&context->queue);
  gated->is_void = is_void;
  gated->blockers--;
  start_if_free(context, gated);
  queue_unlock(&context->queue);
}

static void discard(tw_context *context, hold *own) {
  holds *self = &context->holds;
  for (claim *each = own->claims; each < own->claims + own->claim_count; each++) {
    *(each->newer ? &each->newer->older : &each->owner->claims) = each->older;
    if (each->older) each->older->newer = each->newer;
    if (own->errand) field_release(each->field);
  }
  if (own->errand && own->errand->program) performance_free(own->errand->program);
  while (own->batches.first) {
    batch_uncount(context, own->batches.first);
    batch_discard(context, batches_pop(&own->batches).first);
  }
  *(own->newer ? &own->newer->older : &self->newest) = own->older;
  if (own->older) own->older->newer = own->newer;
  self->count--;
  self->staged_bytes -= own->staged_bytes;
  free(own);
}

static hold *take_done(holds *self) {
  hold *first = self->done;
  self->done = NULL;
  return first;
}

static void discard_all(tw_context *context, hold *first) {
  for (hold *next; first; first = next) {
    next = first->next;
    discard(context, first);
  }
}

void holds_reap(tw_context *context, bool all) {
  holds *self = &context->holds;
  discard_all(context, take_done(self));
  while (all && self->newest) discard(context, self->newest);
}

/* ---- Waiting ---- */

bool holds_conflict(const claim *asked) {
  for (const claim *other = asked->owner->claims; other; other = other->older)
    if (claims_conflict(asked, other) && !is_done(other->hold)) return true;
  return false;
}

static bool is_unclaimed(tw_context *context, const void *asked) {
  return asked ? !holds_conflict(asked) : !context->holds.live;
}

tw_status holds_await(tw_context *context, const claim *asked) {
  if (asked ? !asked->owner->claims : !context->holds.count) return TW_OK;
  return queue_wait_until(context, is_unclaimed, asked, asked ? INT32_MAX : 1, false);
}

static bool has_room(tw_context *context, const void *unused) {
  (void)unused;
  return context->holds.live <= MOST_HOLDS / 2 && context->holds.staged_bytes <= MOST_STAGED_BYTES;
}

bool holds_are_crowded(const holds *self) {
  return self->count >= MOST_HOLDS || self->staged_bytes > MOST_STAGED_BYTES;
}

tw_status holds_make_room(tw_context *context) {
  holds *self = &context->holds;
  if (self->count && self->count % UNREAPED == 0) {
    queue_lock(&context->queue);
    hold *done = take_done(self);
    queue_unlock(&context->queue);
    discard_all(context, done);
  }
  if (!holds_are_crowded(self)) return TW_OK;
  return queue_wait_until(context, has_room, NULL, self->count < MOST_HOLDS ? INT32_MAX : MOST_HOLDS / 2 + 1, true);
}

tw_status make_way_for_task(tw_context *context) {
  tw_status status = crew_start(context);
  if (status == TW_OK && context->window.count) status = window_flush(context, false);
  if (status == TW_OK) status = holds_make_room(context);
  if (status == TW_OK) drop_deadline(context);
  return status;
}
