/* Prints the loads and stores of vector code. */
#include "backends/cpu/vector.h"

#define FORMAT(...) arena_printf(self->printer.out->arena, __VA_ARGS__)
#define LINE(...) print_line(&self->printer, __VA_ARGS__)

enum { DEEPEST_OFFSET = 8 };

/* One access, spelled. */
typedef struct transfer {
  const ir_inst *inst;
  const char *name, *vector, *bits, *base;
  int width, lanes;
} transfer;

/* What an i32 that is not varying was in the loop's first vector, or NULL if that takes too long to say. */
static const char *at_start(const vector_printer *self, const ir_inst *value, int depth) {
  if (self->shapes.by_id[value->id].kind == SHAPE_UNIFORM) return c_name(&self->printer, value);
  if (value->op == IR_INDEX) return "(i32)start";
  if (depth == DEEPEST_OFFSET || (value->op != IR_ADD && value->op != IR_SUB && value->op != IR_MUL)) return NULL;
  const char *a = at_start(self, value->args[0], depth + 1), *b = at_start(self, value->args[1], depth + 1);
  return a && b ? FORMAT("(%s %s %s)", a, c_operator(value->op), b) : NULL;
}

/* As i32s wrap, a compiler would work out each address anew, and not see that it only moves on. */
static const char *address_of(const vector_printer *self, const transfer *own, const ir_inst *offset) {
  const char *first = is_full(self) && offset->type == IR_I32 ? at_start(self, offset, 0) : NULL;
  if (first) return FORMAT("%s + %s + %d * passed", own->base, first, (int)self->shapes.by_id[offset->id].stride);
  return FORMAT("%s + %s", own->base, c_name(&self->printer, offset));
}

static void print_run(vector_printer *self, const transfer *own) {
  const char *address = address_of(self, own, own->inst->args[0]);
  const char *how = is_full(self) ? "ALL" : FORMAT("MASKED_%d", own->width);
  if (own->inst->op == IR_LOAD)
    LINE("const %s %s = LOAD_%s(%s, %s);", own->vector, own->name, how, own->vector, address);
  else if (self->count && self->is_together && own->width >= 32)
    LINE("STORE_%s(%d, %s, %s, %s, %s);", self->is_head ? "HEAD" : "FIRST", own->width, own->vector, address,
         vector_of(self, ir_written(own->inst)), self->count);
  else
    LINE("STORE_%s(%s, %s, %s);", how, own->vector, address, vector_of(self, ir_written(own->inst)));
}

static void print_either_run(vector_printer *self, const transfer *own) {
  ir_inst *const *choice = own->inst->args[0]->args;
  const char *runs = FORMAT("MASKED_%d, %s, %s + %s, %s + %s", own->width, vector_of(self, choice[0]), own->base,
                            c_name(&self->printer, choice[1]), own->base, c_name(&self->printer, choice[2]));
  if (own->inst->op == IR_LOAD)
    LINE("const %s %s = LOAD_EITHER(%s, %s, LOAD_%s);", own->vector, own->name, own->vector, own->bits, runs);
  else
    LINE("STORE_EITHER(%s, STORE_%s, %s);", own->vector, runs, vector_of(self, ir_written(own->inst)));
}

/* ---- Interleaved components. A piece is one vector of the memory that the lanes' cells span ---- */

/* For each element of the piece at `start`, the lane whose `component` it is, plus `plus`; or else `other`, where -1 is
 * the element's own place. A component of -1 is any. */
static const char *lanes_in_piece(const vector_printer *self, int64_t stride, int64_t start, int component, int plus,
                                  int other) {
  text list = {.arena = self->printer.out->arena};
  for (int k = 0; k < self->shapes.lanes; k++) {
    bool is_own = component < 0 || (start + k) % stride == component;
    text_printf(&list, ", %d", is_own ? (int)((start + k) / stride) + plus : other < 0 ? k : other);
  }
  return list.data;
}

static const char *piece_mask(const vector_printer *self, int64_t stride, int64_t start, int component) {
  return FORMAT("SHUFFLE(i32v, mask, (i32v){0}%s)",
                lanes_in_piece(self, stride, start, component, 0, self->shapes.lanes));
}

/* The last piece ends with the last lane's element, so nothing beyond the field is read. */
static void print_strided_load(vector_printer *self, const transfer *own, int64_t stride) {
  const char *address = address_of(self, own, own->inst->args[0]);
  int64_t span = (own->lanes - 1) * stride + 1;
  LINE("%s %s = {0};", own->vector, own->name);
  for (int64_t next = 0; next < span; next += own->lanes) {
    int64_t start = min64(next, span - own->lanes);
    text picks = {.arena = self->printer.out->arena};
    for (int lane = 0; lane < own->lanes; lane++) {
      int64_t at = lane * stride - start;
      text_printf(&picks, ", %d", at >= 0 && at < own->lanes ? own->lanes + (int)at : next ? lane : own->lanes);
    }
    LINE("%s = SHUFFLE(%s, %s, WITH_MASK(%s, LOAD_%s_%d(%s, %s + %d))%s);", own->name, own->bits, own->name,
         piece_mask(self, stride, start, 0), is_full(self) ? "AROUND" : "MASKED", own->width, own->vector, address,
         (int)start, picks.data);
  }
}

static void print_strided_store(vector_printer *self, const transfer *own, int64_t stride) {
  const char *value = vector_of(self, ir_written(own->inst));
  for (int64_t start = 0; start <= (own->lanes - 1) * stride; start += own->lanes)
    LINE("WITH_MASK(%s, STORE_MASKED_%d(%s, %s + %d, SHUFFLE(%s, %s, %s%s)));", piece_mask(self, stride, start, 0),
         own->width, own->vector, address_of(self, own, own->inst->args[0]), (int)start, own->bits, value, value,
         lanes_in_piece(self, stride, start, 0, 0, 0));
}

static void print_whole_cells(vector_printer *self, const transfer *own, const ir_block *stores) {
  for (int start = 0; start < own->lanes * stores->count; start += own->lanes) {
    const char *piece = FORMAT("(%s){0}", own->vector);
    for (int k = 0; k < stores->count; k++)
      piece = FORMAT("SHUFFLE(%s, %s, %s%s)", own->bits, piece, vector_of(self, ir_written(stores->items[k])),
                     lanes_in_piece(self, stores->count, start, k, own->lanes, k ? -1 : own->lanes));
    const char *address = FORMAT("%s + %d", address_of(self, own, stores->items[0]->args[0]), start);
    if (is_full(self))
      LINE("STORE_ALL(%s, %s, %s);", own->vector, address, piece);
    else
      LINE("const %s piece%d_%d = %s; WITH_MASK(%s, STORE_MASKED_%d(%s, %s, piece%d_%d));", own->vector, own->inst->id,
           start, piece, piece_mask(self, stores->count, start, -1), own->width, own->vector, address, own->inst->id,
           start);
  }
}

/* ---- Anywhere ---- */

static void print_gather(vector_printer *self, const transfer *own) {
  const ir_inst *offset = own->inst->args[0];
  const char *gather =
      FORMAT("GATHER(%s, %d, %d, %s, offsets)", own->vector, own->width, 8 * ir_type_size(offset->type), own->base);
  LINE("const %s %s = ({ const %s offsets = %s; %s; });", own->vector, own->name, vector_type(self, offset->type),
       vector_of(self, offset), gather);
}

static void print_guess(vector_printer *self, const transfer *own, bool is_pair) {
  const char *offsets = vector_of(self, own->inst->args[0]);
  if (is_pair)
    LINE("const %s %s = LOAD_LIKELY_PAIR(%s, %s, %s, %s, %s, %d);", own->vector, own->name, own->vector, own->bits,
         own->inst->bits == IR_ORDERED ? "LOAD_ORDERED" : "*", own->base, offsets, is_full(self));
  else if (own->inst->op == IR_LOAD)
    LINE("const %s %s = LOAD_LIKELY_RUNS(%s, %d, %s, %s);", own->vector, own->name, own->vector, own->width, own->base,
         offsets);
  else
    LINE("STORE_LIKELY_RUNS(%s, %d, %s, %s, %s);", own->vector, own->width, own->base, offsets,
         vector_of(self, ir_written(own->inst)));
}

void print_vector_access(vector_printer *self, const ir_inst *access) {
  ir_type type = access->op == IR_LOAD ? access->type : ir_written(access)->type;
  transfer own = {access,
                  c_name(&self->printer, access),
                  vector_type(self, type),
                  bits_type(self, type),
                  c_pointer(&self->printer, access->param),
                  8 * ir_type_size(type),
                  self->shapes.lanes};
  const shape *offset = &self->shapes.by_id[access->args[0]->id];
  const ir_block *cell = self->shapes.by_id[access->id].cell;
  switch (form_of(&self->shapes, access)) {
  case FORM_RUN: print_run(self, &own); break;
  case FORM_EITHER_RUN: print_either_run(self, &own); break;
  case FORM_STRIDED:
    (access->op == IR_LOAD ? print_strided_load : print_strided_store)(self, &own, offset->stride);
    break;
  case FORM_WHOLE_CELLS:
    if (self->shapes.by_id[access->id].ends_cell) print_whole_cells(self, &own, cell);
    break;
  case FORM_LIKELY_RUNS: print_guess(self, &own, false); break;
  case FORM_LIKELY_PAIR: print_guess(self, &own, true); break;
  default: print_gather(self, &own);
  }
}
