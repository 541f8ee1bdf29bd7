/* Lags from footprints, and the sizes of tiles from the caches'. */
#include "sfg/plan/skew.h"
#include <stdlib.h>

/* An offset or a lag that stands for no bound. Indices stay far enough below it that sums of them do not overflow. */
static const int64_t UNBOUNDED = INT64_C(1) << 50, FARTHEST_INDEX = INT64_C(1) << 40;
enum {
  MOST_MEMBERS = 256,
  SLAB_CELLS = 4096,      /* for which a call is worth its overhead */
  NARROWEST_STRIP = 2048, /* in cells; the processor fetches ahead only along long runs */
  AMPLE_REUSE = 12,       /* of each byte; beyond that, main memory is not the limit */
  BANDS_A_THREAD = 4,     /* so that there is something to steal */
  GRAIN = 16,             /* of lags along a row, so that vectors stay aligned */
  SMALL_SHARE = 32        /* a task that is not cut has at most this part of the cells */
};

/* A footprint of a member, by offsets from where the member is. */
typedef struct contact {
  const footprint *access;
  int member;
  interval offset[TILED_AXES];
} contact;

/* What a chain does with one state. */
typedef struct traffic {
  int state;
  VECTOR(contact) contacts;
  double bytes, row_bytes;
  interval rows; /* that are in use, counted back from the front; empty where the accesses follow no row */
} traffic;

static bool may_be_tiled(const task *task) {
  const task_meta *meta = task->meta;
  if (!meta->size || meta->prints || meta->is_uneven || (meta->loop && !meta->has_range) || ir_is_in_blocks(meta->loop))
    return false;
  for (int axis = 0; axis < meta->range.axes; axis++)
    if (meta->range.axis[axis].begin < -FARTHEST_INDEX || meta->range.axis[axis].end > FARTHEST_INDEX) return false;
  EACH (use, meta->uses) {
    if (use->kind != STATE_VALUE) return false;
    EACH (access, use->footprints)
      if (access->is_scatter) return false;
  }
  return true;
}

/* Whether an access follows the loop on an axis. Those that write count first. */
static bool follows(const task_meta *meta, int axis) {
  bool reads_follow = false, writes_cells = false;
  EACH (use, meta->uses) {
    EACH (access, use->footprints) {
      bool has_offset = access->offset_axes >> axis & 1, writes = access->kind != ACCESS_READ;
      if (has_offset && writes) return true;
      reads_follow |= has_offset;
      writes_cells |= writes && access->kind != ACCESS_REDUCE && access->box.axes;
    }
  }
  return reads_follow && !writes_cells;
}

bool may_start_chain(const task *task) { return may_be_tiled(task) && follows(task->meta, 0); }

/* ---- Lags ---- */

/* A task that is not cut lies where it first writes, or else where it first reads. */
static struct tile_axis place_on(const task_meta *meta, int axis) {
  if (follows(meta, axis)) return (struct tile_axis){true, meta->range.axis[axis].begin, meta->range.axis[axis].end};
  const footprint *first = NULL;
  EACH (use, meta->uses)
    EACH (access, use->footprints)
      if (access->box.axes > axis && (!first || (first->kind == ACCESS_READ && access->kind != ACCESS_READ)))
        first = access;
  int64_t at = first ? min64(first->box.axis[axis].begin, FARTHEST_INDEX) : 0;
  return (struct tile_axis){false, at, at + 1};
}

/* Only rows may wrap round. */
static interval offset_on(const footprint *access, const struct tile_axis *place, int axis) {
  interval found = {-UNBOUNDED, UNBOUNDED};
  if (!place->is_cut && access->box.axes > axis)
    found = (interval){access->box.axis[axis].begin - place->begin, access->box.axis[axis].end - 1 - place->begin};
  if (place->is_cut && access->offset_axes >> axis & 1 && (axis == 0 || !access->period[axis]))
    found = access->offset[axis];
  return (interval){max64(min64(found.low, UNBOUNDED), -UNBOUNDED), max64(min64(found.high, UNBOUNDED), -UNBOUNDED)};
}

static contact contact_of(const skewer *self, const tile_member *member, const footprint *access) {
  return (contact){access,
                   self->chain.members.count,
                   {offset_on(access, &member->axis[0], 0), offset_on(access, &member->axis[1], 1)}};
}

static traffic *traffic_of(const skewer *self, int state) {
  EACH (known, self->states)
    if (known->state == state) return known;
  return NULL;
}

static int64_t rounded(const skewer *self, int64_t lag, int axis) {
  if (axis < self->axes - 1 || self->limits.is_forced) return min64(lag, UNBOUNDED);
  return min64((lag + GRAIN - 1) / GRAIN * GRAIN, UNBOUNDED);
}

/* A lag in whole rows keeps them aligned as it is. Slabs are still rounded, since lanes may lie across the rows. */
static int64_t rounded_lag(const skewer *self, int64_t lag, int axis) {
  return self->has_inner_rows ? min64(lag, UNBOUNDED) : rounded(self, lag, axis);
}

/* Iterations i of an earlier member and j of this one meet where i - j is between low(j) - high(i) and high(j) -
 * low(i). Returns whether their periods agree. */
static bool follow_behind(const skewer *self, tile_member *member, const contact *own, const contact *earlier,
                          int64_t *period) {
  if (!footprints_conflict(own->access, earlier->access)) return true;
  const tile_member *before = &self->chain.members.items[earlier->member];
  for (int axis = 0; axis < TILED_AXES; axis++) {
    int64_t lag = before->axis[axis].lag + own->offset[axis].high - earlier->offset[axis].low;
    member->axis[axis].lag = max64(member->axis[axis].lag, rounded_lag(self, lag, axis));
  }
  member->lead = max64(member->lead, rounded_lag(self, before->lead + earlier->offset[0].high - own->offset[0].low, 0));
  for (int k = 0; k < 2; k++) {
    const footprint *access = (k ? own : earlier)->access;
    if (!access->period[0] || !(k ? member : before)->axis[0].is_cut) continue;
    if (*period && *period != access->period[0]) return false;
    *period = access->period[0];
  }
  return true;
}

static tile_member hull_of(const skewer *self, const tile_member *member) {
  if (!self->chain.members.count) return *member;
  tile_member all = self->chain.all;
  for (int axis = 0; axis < TILED_AXES; axis++) {
    const struct tile_axis *old = &all.axis[axis], *own = &member->axis[axis];
    all.axis[axis] = (struct tile_axis){old->is_cut, min64(old->begin, own->begin), max64(old->end, own->end),
                                        max64(old->lag, own->lag)};
  }
  all.lead = max64(all.lead, member->lead);
  return all;
}

/* ---- The cache ---- */

static double row_cells(const skewer *self) {
  return self->cells / (double)(self->chain.members.items[0].axis[0].end - self->chain.members.items[0].axis[0].begin);
}

static int64_t columns_of(const skewer *self) {
  return self->chain.members.items[0].axis[1].end - self->chain.members.items[0].axis[1].begin;
}

static int64_t slab_rows(const skewer *self, double share) {
  int64_t cells = min64(SLAB_CELLS, self->limits.near_bytes / 64);
  return rounded(self, max64((int64_t)((double)cells / (row_cells(self) * share)), 1), 0);
}

/* The bytes in use at once, in a strip with this share of the columns. */
static double working_set(const skewer *self, double share) {
  double bytes = 0, slab = (double)slab_rows(self, share);
  EACH (state, self->states)
    if (state->rows.low <= state->rows.high)
      bytes += state->row_bytes * ((double)(state->rows.high - state->rows.low) + slab);
  return bytes * share;
}

static int most_strips(const skewer *self) {
  if (!self->has_strips) return 1;
  int64_t by_width = self->limits.is_forced ? columns_of(self) : (int64_t)(row_cells(self) / NARROWEST_STRIP);
  int64_t by_skew = columns_of(self) / max64(self->chain.all.axis[1].lag * (self->limits.is_forced ? 0 : 2), 1);
  return (int)max64(min64(min64(by_width, by_skew), 1024), 1);
}

static double distinct_bytes(const skewer *self) {
  double bytes = 0;
  EACH (state, self->states) bytes += state->bytes;
  return bytes;
}

static bool is_deep_enough(const skewer *self) {
  double bytes = working_set(self, 1.0 / most_strips(self));
  bool has_reuse = self->bytes >= AMPLE_REUSE * distinct_bytes(self);
  return !self->limits.is_forced && bytes > (double)(has_reuse ? self->limits.near_bytes : self->limits.far_bytes);
}

static void record(skewer *self, const task *task, const tile_member *member, const state_use *use) {
  int state = state_of(self->list, task, use);
  if (!traffic_of(self, state)) PUSH(self->arena, self->states, (traffic){state, .rows = {UNBOUNDED, -UNBOUNDED}});
  traffic *own = traffic_of(self, state);
  double size = ir_type_size(self->list->operands.items[task->operands[use->param]].known.layout->type), most = 0;
  EACH (access, use->footprints) {
    contact added = contact_of(self, member, access);
    PUSH(self->arena, own->contacts, added);
    if (size * box_cells(&access->box, 0) > most) most = size * box_cells(&access->box, 0);
    if (added.offset[0].high - added.offset[0].low > FARTHEST_INDEX || !member->axis[0].is_cut) continue;
    if (size * box_cells(&access->box, 1) > own->row_bytes) own->row_bytes = size * box_cells(&access->box, 1);
    own->rows = (interval){min64(own->rows.low, member->axis[0].lag - added.offset[0].high),
                           max64(own->rows.high, member->axis[0].lag - added.offset[0].low)};
  }
  if (most > own->bytes) own->bytes = most;
  self->bytes += most;
}

/* ---- Growing ---- */

static const char *find_lags(const skewer *self, const task *task, tile_member *member, int64_t *period) {
  bool shares = !self->chain.members.count;
  EACH (use, task->meta->uses) {
    const traffic *past = traffic_of(self, state_of(self->list, task, use));
    if (!past) continue;
    EACH (access, use->footprints) {
      contact own = contact_of(self, member, access);
      shares |= access->box.axes > 0;
      EACH (earlier, past->contacts)
        if (!follow_behind(self, member, &own, earlier, period)) return "its rows wrap with another period";
    }
  }
  return shares ? NULL : "it shares no field with them";
}

const char *skewer_add(skewer *self, const task *task) {
  const task_meta *meta = task->meta;
  chain *chain = &self->chain;
  if (!may_be_tiled(task))
    return "it prints, scatters, is sparse or in blocks, or has a range or a loop of unknown length";
  if (!chain->members.count) {
    self->axes = meta->range.axes;
    self->cells = meta->cells;
    self->has_inner_rows = meta->cells >= GRAIN * cells_in_range(meta);
    self->has_strips = follows(meta, 1);
  }
  tile_member member = {{place_on(meta, 0), place_on(meta, 1)}};
  if (!member.axis[0].is_cut && meta->loop && box_cells(&meta->range, 0) * SMALL_SHARE > self->cells)
    return "its writes do not follow its first index";
  int64_t period = chain->period;
  const char *problem = find_lags(self, task, &member, &period);
  if (problem) return problem;
  tile_member all = hull_of(self, &member);
  int64_t rows = all.axis[0].end - all.axis[0].begin;
  if (period && rows > period) return "its rows go past the period with which they wrap";
  if (all.axis[0].lag + all.lead > rows / (self->limits.is_forced ? 1 : 2 * self->limits.threads))
    return "it depends on rows too far from its own";
  if (chain->members.count == MOST_MEMBERS || (chain->members.count && member.axis[0].is_cut && is_deep_enough(self)))
    return "the cache holds no more";
  EACH (use, meta->uses) record(self, task, &member, use);
  PUSH(self->arena, chain->members, member);
  chain->all = all;
  chain->period = period;
  self->has_strips &= all.axis[1].lag <= columns_of(self);
  return NULL;
}

const char *skewer_finish(skewer *self) {
  chain *chain = &self->chain;
  const tile_limits *limits = &self->limits;
  if (chain->members.count < 2) return "no neighbour can join it";
  if (!limits->is_forced && distinct_bytes(self) <= (double)limits->near_bytes * limits->threads)
    return "their data fits the cache already";
  if (!limits->is_forced && self->bytes < 1.1 * distinct_bytes(self)) return "they share too little";
  int strips = 1;
  while (strips < most_strips(self) && working_set(self, 1.0 / strips) > (double)limits->near_bytes) strips++;
  if (!limits->is_forced && working_set(self, 1.0 / strips) > 2 * (double)limits->far_bytes)
    return "not even a few of their rows fit the cache";
  const struct tile_axis *rows = &chain->all.axis[0], *columns = &chain->all.axis[1];
  chain->step[0] = slab_rows(self, 1.0 / strips);
  if (strips > 1) chain->step[1] = rounded(self, (columns->end - columns->begin + columns->lag - 1) / strips + 1, 1);
  int64_t room = (rows->end - rows->begin) / max64(rows->lag + chain->all.lead, chain->step[0]);
  int64_t each = max64(min64(room / (4 * (int64_t)limits->threads), BANDS_A_THREAD), 1);
  chain->bands = (int)max64(
      min64(limits->is_forced ? room : each * limits->threads, min64(room, BANDS_A_THREAD * (int64_t)limits->threads)),
      1);
  return NULL;
}
