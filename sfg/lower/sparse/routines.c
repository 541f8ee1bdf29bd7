/* Activating, appending and deactivating, which any number of threads may do at once. */
#include "sfg/lower/sparse/upkeep.h"

typedef struct routine {
  const tables *tables;
  ir_builder *builder;
  point where;
  ir_inst *whole; /* the BLOCK around it all */
} routine;

static ir_inst *is_positive(ir_builder *builder, ir_inst *a) {
  return ir_binary(builder, IR_LT, emit_i32(builder, 0), a);
}

static void emit_leave(ir_builder *builder, ir_inst *block) {
  ir_emit(builder, IR_LEAVE, IR_VOID, 0, NULL)->target = block;
}

static void finish_if(const routine *self, ir_inst *condition, ir_inst *outcome) {
  ir_block *before = enter_if(self->builder, condition);
  ir_emit(self->builder, IR_OUTPUT, IR_VOID, 1, &outcome);
  emit_leave(self->builder, self->whole);
  ir_enter(self->builder, before);
}

/* Looks first, so that threads seldom fight for the line. */
static void raise_to(const routine *self, element where, ir_inst *least) {
  ir_block *before = enter_if(self->builder, ir_binary(self->builder, IR_LT, emit_load(self->tables, where), least));
  emit_atomic(self->tables, where, IR_MAX, least);
  ir_enter(self->builder, before);
}

static void mark_stale(const routine *self, const ir_node *node) {
  raise_to(self, header_word(node, IR_HEADER_STALE), emit_i32(self->builder, 1));
}

/* ---- Activating ---- */

/* Puts `value` in a cell that holds zero, and gives what the cell then holds. */
static ir_inst *settle(const routine *self, element where, ir_inst *value) {
  ir_builder *builder = self->builder;
  ir_inst *held = ir_local(builder, IR_I32, 0, "held"), *seen = emit_load(self->tables, where);
  ir_set(builder, held, NULL, seen);
  ir_block *before = enter_if(builder, emit_with(builder, IR_EQ, seen, 0));
  ir_inst *old = emit_atomic(self->tables, where, IR_IF_ZERO, value);
  ir_set(builder, held, NULL, ir_select(builder, emit_with(builder, IR_EQ, old, 0), value, old));
  ir_enter(builder, before);
  return ir_get(builder, held, NULL);
}

/* Offers an entry to a slot, and publishes whichever entry won that. */
static void offer(const routine *self, const ir_node *node, ir_inst *entry, ir_inst *slot) {
  ir_inst *owner = settle(self, (element){node->owners, slot}, emit_with(self->builder, IR_ADD, entry, 1));
  settle(self, (element){node->table, owner, -1}, slot);
}

/* On a device, thousands of threads would fight for the lowest free slot, so an entry first tries some of its own
 * choice. The first is its number, which is free wherever the pool has a slot for every entry. */
static void try_own_slots(const routine *self, const ir_node *node, ir_inst *entry) {
  enum { TRIES = 64, MULTIPLIER = 747796405 };
  ir_builder *builder = self->builder;
  const ir_node *parent = parent_of(self->tables, node);
  ir_inst *hash = ir_local(builder, IR_U32, 0, "hash"), *turn;
  ir_inst *number = emit_with(builder, IR_SUB, entry, (parent ? parent->blanks : IR_ROOT_POSITION) * node->entries);
  ir_set(builder, hash, NULL, ir_cast(builder, IR_U32, number));
  ir_inst *search = ir_emit(builder, IR_BLOCK, IR_VOID, 0, NULL);
  ir_block *after = ir_enter(builder, &search->body);
  enter_for(builder, emit_i32(builder, 0), emit_i32(builder, TRIES), &turn);
  ir_inst *old = ir_get(builder, hash, NULL);
  ir_inst *choice = ir_cast(builder, IR_I32, emit_with(builder, IR_AND, old, INT32_MAX));
  offer(self, node, entry, emit_with(builder, IR_ADD, emit_remainder(builder, choice, node->capacity), 1));
  ir_inst *mixed = emit_with(builder, IR_MUL, emit_with(builder, IR_ADD, old, 1), MULTIPLIER);
  ir_set(builder, hash, NULL, ir_binary(builder, IR_XOR, mixed, emit_with(builder, IR_SHR, mixed, 16)));
  enter_if(builder, emit_with(builder, IR_NE, emit_load(self->tables, (element){node->table, entry}), 0));
  emit_leave(builder, search);
  ir_enter(builder, after);
}

/* Every thread offers its entry to the lowest free slot, and looks at its own again. Threads that race for one entry
 * try the same slots, and none is freed meanwhile, so they take one between them. Leaves 0 if the pool is full. */
static void find_slot(const routine *self, const ir_node *node, ir_inst *entry, ir_inst *found) {
  ir_builder *builder = self->builder;
  element shared = header_word(node, IR_HEADER_CURSOR);
  ir_inst *cursor = ir_local(builder, IR_I32, 0, "cursor");
  ir_set(builder, cursor, NULL, emit_load(self->tables, shared));
  ir_inst *search = ir_emit(builder, IR_BLOCK, IR_VOID, 0, NULL);
  ir_block *after = ir_enter(builder, &search->body);
  ir_enter(builder, &ir_emit(builder, IR_LOOP, IR_VOID, 0, NULL)->body);
  ir_inst *own = emit_load(self->tables, (element){node->table, entry}), *taken = ir_get(builder, cursor, NULL);
  ir_set(builder, found, NULL, own);
  ir_inst *is_full = emit_with(builder, IR_EQ, taken, node->capacity);
  ir_block *loop = enter_if(builder, ir_binary(builder, IR_OR, emit_with(builder, IR_NE, own, 0), is_full));
  emit_leave(builder, search);
  ir_enter(builder, loop);
  ir_inst *slot = emit_with(builder, IR_ADD, taken, 1);
  offer(self, node, entry, slot);
  /* A device's thread may not loop for long, so one that fell behind skips what the others have seen. */
  if (self->tables->is_for_device)
    slot = ir_binary(builder, IR_MAX, slot, emit_atomic(self->tables, shared, IR_MAX, slot));
  ir_set(builder, cursor, NULL, slot);
  ir_enter(builder, after);
  raise_to(self, shared, ir_get(builder, cursor, NULL));
}

static ir_inst *take_slot(const routine *self, const ir_node *node, ir_inst *entry) {
  ir_builder *builder = self->builder;
  element own = {node->table, entry};
  ir_inst *found = ir_local(builder, IR_I32, 0, "slot"), *seen = emit_load(self->tables, own);
  ir_set(builder, found, NULL, seen);
  ir_block *after = enter_if(builder, emit_with(builder, IR_LE, seen, 0));
  if (self->tables->is_for_device) {
    ir_block *needy = enter_if(builder, emit_with(builder, IR_EQ, seen, 0));
    try_own_slots(self, node, entry);
    ir_enter(builder, needy);
  }
  find_slot(self, node, entry, found);
  ir_inst *slot = ir_get(builder, found, NULL);
  finish_if(self, emit_with(builder, IR_EQ, slot, 0), emit_i32(builder, OUTCOME_LIST_FULL - node->capacity));
  if (node->axis < 0) mark_stale(self, node);
  enter_if(builder, emit_with(builder, IR_LT, slot, 0));
  emit_atomic(self->tables, own, IR_AND, emit_i32(builder, ~IR_PARKED));
  ir_enter(builder, after);
  return emit_with(builder, IR_AND, ir_get(builder, found, NULL), ~IR_PARKED);
}

/* From the top down. Gives the cell's position. */
static ir_inst *activate(const routine *self, const ir_node *node) {
  ir_builder *builder = self->builder;
  if (!node) return emit_i32(builder, IR_ROOT_POSITION);
  node_cell cell = cell_in(self->tables, node, activate(self, parent_of(self->tables, node)), &self->where);
  ir_inst *entry = emit_entry(self->tables, &cell), *slot = ir_has_pool(node) ? take_slot(self, node, entry) : NULL;
  if (node->kind != IR_SNODE_POINTER) {
    ir_block *after = enter_if(builder, ir_unary(builder, IR_NOT, emit_is_active(self->tables, &cell)));
    if (slot)
      emit_atomic(self->tables, (element){node->lengths, emit_unit(self->tables, &cell)}, IR_MAX,
                  emit_with(builder, IR_ADD, cell.digits[node->axis], 1));
    else
      emit_atomic(self->tables, (element){node->table, entry}, IR_OR, emit_i32(builder, 1));
    mark_stale(self, node);
    ir_enter(builder, after);
  }
  return position_in(self->tables, &cell, slot);
}

static void append(const routine *self, const ir_node *node) {
  ir_builder *builder = self->builder;
  node_cell cell = cell_in(self->tables, node, activate(self, parent_of(self->tables, node)), &self->where);
  element length = {node->lengths, emit_unit(self->tables, &cell)};
  ir_inst *before = emit_atomic(self->tables, length, IR_ADD, emit_i32(builder, 1));
  mark_stale(self, node);
  finish_if(self, emit_with(builder, IR_LT, before, node->size[node->axis]), before);
  emit_atomic(self->tables, length, IR_MIN, emit_i32(builder, node->size[node->axis]));
  ir_emit(builder, IR_OUTPUT, IR_VOID, 1, (ir_inst *[]){emit_i32(builder, OUTCOME_LIST_FULL)});
}

/* ---- Deactivating. The one thread that changes a mask clears what is below it ---- */

static void drop(const routine *self, const ir_node *node, ir_inst *unit);

/* Clears the positions from `block * count` on. */
static void clear(const routine *self, const ir_node *node, ir_inst *block, int64_t count) {
  ir_builder *builder = self->builder;
  const ir_structure *tree = self->tables->tree;
  ir_inst *at, *component;
  EACH_PLANE (plane, tree, node) {
    ir_inst *zero = ir_constant(builder, IR_I64, 0);
    ir_block *after = enter_for(builder, zero, ir_constant(builder, IR_I64, (ir_word)plane->components), &component);
    ir_inst *first = emit_scaled(builder, ir_cast(builder, IR_I64, block), count * plane->cells,
                                 emit_with(builder, IR_MUL, component, plane->component_stride));
    enter_for(builder, first, emit_with(builder, IR_ADD, first, count * plane->cells), &at);
    ir_region values = plane->values;
    values.count = max64(values.count, INT32_MAX); /* 64-bit offsets, in which a compiler sees a plain fill */
    emit_store(self->tables, (element){values, at}, emit_i32(builder, 0));
    ir_enter(builder, after);
  }
  for (const ir_node *child = node + 1; child < tree->nodes + tree->node_count; child++) {
    if (parent_of(self->tables, child) != node) continue;
    int64_t units = count * (child->axis < 0 ? child->entries : child->lists);
    ir_inst *first = emit_with(builder, IR_MUL, block, units);
    ir_block *after = enter_for(builder, first, emit_with(builder, IR_ADD, first, units), &at);
    drop(self, child, at);
    ir_enter(builder, after);
  }
}

/* Goes into a block that runs in the one thread that finds a cell positive and changes it. Gives what the cell held. */
static ir_inst *enter_as_winner(const routine *self, element where, ir_op combine, int64_t operand) {
  ir_builder *builder = self->builder;
  enter_if(builder, is_positive(builder, emit_load(self->tables, where)));
  ir_inst *old = emit_atomic(self->tables, where, combine, emit_i32(builder, operand));
  enter_if(builder, is_positive(builder, old));
  return old;
}

static void park(const routine *self, const ir_node *node, ir_inst *entry) {
  ir_builder *builder = self->builder;
  ir_inst *slot = enter_as_winner(self, (element){node->table, entry}, IR_OR, IR_PARKED);
  raise_to(self, header_word(node, IR_HEADER_PARKED_LOW),
           ir_binary(builder, IR_SUB, emit_i32(builder, node->capacity + 1), slot));
  raise_to(self, header_word(node, IR_HEADER_PARKED_HIGH), slot);
  clear(self, node, slot, ir_chunk_of(node));
}

static void drop(const routine *self, const ir_node *node, ir_inst *unit) {
  ir_builder *builder = self->builder;
  ir_block *after = builder->block;
  if (node->kind == IR_SNODE_POINTER) {
    park(self, node, unit);
  } else if (node->kind == IR_SNODE_BITMASKED) {
    enter_as_winner(self, (element){node->table, unit}, IR_AND, 0);
    clear(self, node, unit, 1);
  } else {
    ir_inst *length = enter_as_winner(self, (element){node->lengths, unit}, IR_AND, 0), *entry;
    ir_inst *last = emit_with(builder, IR_SUB, emit_with(builder, IR_MIN, length, node->size[node->axis]), 1);
    ir_inst *first = emit_with(builder, IR_MUL, unit, node->entries / node->lists);
    ir_inst *chunks = emit_with(builder, IR_ADD, emit_quotient(builder, last, ir_chunk_of(node)), 1);
    ir_block *winner = enter_for(builder, first, ir_binary(builder, IR_ADD, first, chunks), &entry);
    park(self, node, entry);
    ir_enter(builder, winner);
  }
  mark_stale(self, node);
  ir_enter(builder, after);
}

void emit_routine(const tables *tables, const ir_node *node, ir_op op) {
  ir_builder *builder = tables->builder;
  routine self = {tables, builder};
  for (int axis = 0, word = 0; axis < TW_MAX_AXES; axis++) {
    self.where.extent[axis] = node->extent[axis];
    if (!(node->axis_set >> axis & 1)) continue;
    ir_inst *given = ir_emit(builder, IR_CHUNK, IR_I64, 0, NULL);
    given->part = word++;
    self.where.at[axis] = ir_cast(builder, IR_I32, given);
  }
  self.whole = ir_emit(builder, IR_BLOCK, IR_VOID, 0, NULL);
  ir_enter(builder, &self.whole->body);
  if (op == IR_ACTIVATE) activate(&self, node);
  if (op == IR_APPEND) append(&self, node);
  if (op != IR_DEACTIVATE) return;
  node_cell cell = find_cell(tables, node, &self.where);
  drop(&self, node, emit_unit(tables, &cell));
}
