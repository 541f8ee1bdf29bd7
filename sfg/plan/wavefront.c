/* The order of the slabs in one band or seam of a chain. */
#include "sfg/plan/tiles.h"

typedef struct walk {
  const chain *chain;
  bool is_seam;
  int64_t low, high; /* the cuts around a band; a seam's one cut */
  slab_visitor *visit;
  void *user;
} walk;

/* Cuts lie whole slabs apart where that leaves every band high enough, so that slabs stay aligned. */
static int64_t cut_at(const chain *chain, int number) {
  const struct tile_axis *rows = &chain->all.axis[0];
  int64_t count = chain->period ? chain->period : rows->end - rows->begin, height = count / chain->bands;
  if (number == chain->bands) return rows->begin + count;
  int64_t row = (int64_t)((__int128)count * number / chain->bands);
  return rows->begin + row - (height >= rows->lag + chain->all.lead + 8 * chain->step[0] ? row % chain->step[0] : 0);
}

static void visit_rows(const walk *self, int member, int64_t *bounds, int64_t begin, int64_t end) {
  const struct tile_axis *own = &self->chain->members.items[member].axis[0];
  bounds[0] = max64(begin, own->begin);
  bounds[1] = min64(end, own->end);
  if (bounds[0] < bounds[1]) self->visit(self->user, member, bounds);
}

static void visit_member(const walk *self, int number, int64_t row, int64_t column) {
  const chain *chain = self->chain;
  const tile_member *member = &chain->members.items[number];
  const struct tile_axis *columns = &member->axis[1];
  int64_t bounds[] = {0, 0, columns->begin, columns->end}, lag = member->axis[0].lag;
  if (chain->step[1]) {
    bounds[2] = max64(column - columns->lag, columns->begin);
    bounds[3] = min64(column + chain->step[1] - columns->lag, columns->end);
    if (bounds[2] >= bounds[3]) return;
  }
  int64_t begin = row - lag, end = begin + chain->step[0];
  if (self->is_seam) {
    begin = max64(begin, self->low - lag);
    end = min64(end, self->low + member->lead);
  } else {
    if (chain->period || self->low > chain->all.axis[0].begin) begin = max64(begin, self->low + member->lead);
    if (chain->period || self->high < chain->all.axis[0].end) end = min64(end, self->high - lag);
  }
  visit_rows(self, number, bounds, begin, end);
  if (chain->period) visit_rows(self, number, bounds, begin - chain->period, end - chain->period);
}

void visit_slabs(const chain *chain, bool is_seam, int piece, slab_visitor *visit, void *user) {
  walk self = {chain, is_seam, cut_at(chain, piece + is_seam), cut_at(chain, piece + 1), visit, user};
  const struct tile_axis *columns = &chain->all.axis[1];
  int64_t last_row = self.high + chain->all.axis[0].lag + (is_seam ? chain->all.lead : 0), column = columns->begin;
  do {
    for (int64_t row = self.low; row < last_row; row += chain->step[0])
      for (int member = 0; member < chain->members.count; member++) visit_member(&self, member, row, column);
    column += chain->step[1];
  } while (chain->step[1] && column < columns->end + columns->lag);
}
