/* Deactivating all of a node on a device, where one thread would take too long over what lies below one cell. All that
 * is below the node goes, so no thread has to look at what is above its own slot or cell. */
#include "sfg/lower/sparse/sparse.h"

/* The loop turns that one thread may take below a cell, and the values of a plane that it clears here. */
enum { MOST_TURNS = 1 << 14, SHARE = 256 };

#define EACH_UNDER(node, tree, top)                                                                                    \
  for (const ir_node *node = (top); node < (tree)->nodes + (tree)->node_count; node++)                                 \
    if (ir_is_under(tree, node - (tree)->nodes, (top) - (tree)->nodes))

/* For one cell of the node, or one list. */
static double turns_to_drop(const ir_structure *tree, const ir_node *node) {
  double turns = 1;
  EACH_PLANE (plane, tree, node) turns += (double)plane->cells * (double)plane->components;
  for (const ir_node *child = node + 1; child < tree->nodes + tree->node_count; child++)
    if (child->parent == node - tree->nodes)
      turns += (double)(child->axis < 0 ? child->entries : child->lists) * turns_to_drop(tree, child);
  return node->axis < 0 ? turns : turns * (double)node->size[node->axis];
}

/* The threads that share a block: a slot of a pool, or a bitmasked cell. */
static int64_t lanes_of(const ir_structure *tree, const ir_node *node) {
  int64_t most = 1;
  EACH_PLANE (plane, tree, node) most = max64(most, plane->cells * ir_chunk_of(node));
  return (most - 1) / SHARE + 1;
}

static int64_t blocks_of(const ir_node *node) { return ir_has_pool(node) ? node->capacity + 1 : node->positions; }

/* Whether the loop does nothing but deactivate the cell that it is at. */
static bool deactivates_all(const ir_function *task, const ir_inst *loop) {
  if (!loop || !ir_is_loop_over_field(loop) || !loop->body.count) return false;
  const ir_inst *last = loop->body.items[loop->body.count - 1];
  bool does = last->op == IR_DEACTIVATE && last->param == loop->param;
  for (int k = 0; does && k < last->arg_count; k++) does = last->args[k]->op == IR_INDEX && last->args[k]->part == k;
  EACH (inst, loop->body) does &= *inst == last || ir_has(*inst, IR_PURE);
  EACH (inst, task->body) does &= *inst == loop || ir_has(*inst, IR_PURE);
  return does;
}

int64_t count_emptying(const lowering *self) {
  if (!deactivates_all(self->task, self->loop)) return 0;
  const ir_layout *layout = ir_sparse_layout(self->task, self->loop->param);
  const ir_structure *tree = layout->structure;
  int64_t count = 0;
  EACH_UNDER (node, tree, ir_node_of(layout))
    count = max64(count, max64(blocks_of(node) * lanes_of(tree, node), node->lengths.count));
  return turns_to_drop(tree, ir_node_of(layout)) > MOST_TURNS && count <= INT32_MAX ? count : 0;
}

static void clear_share(const tables *self, const ir_node *node, ir_inst *block, ir_inst *lane) {
  ir_builder *builder = self->builder;
  int64_t lanes = lanes_of(self->tree, node);
  EACH_PLANE (plane, self->tree, node) {
    int64_t count = plane->cells * ir_chunk_of(node);
    ir_inst *component, *turn, *zero = emit_i32(builder, 0);
    ir_block *after = enter_for(builder, zero, emit_i32(builder, plane->components), &component);
    ir_inst *first =
        emit_scaled(builder, ir_cast(builder, IR_I64, block), count,
                    emit_scaled(builder, ir_cast(builder, IR_I64, component), plane->component_stride, NULL));
    enter_for(builder, zero, emit_i32(builder, (count - 1) / lanes + 1), &turn);
    ir_inst *at = emit_scaled(builder, ir_cast(builder, IR_I64, turn), lanes, lane);
    enter_if(builder, emit_with(builder, IR_LT, at, count));
    emit_store(self, (element){plane->values, ir_binary(builder, IR_ADD, first, at)}, zero);
    ir_enter(builder, after);
  }
}

/* Threads that share a bitmasked cell cannot go by its mask, since one of them clears that. */
static void empty_block(const tables *self, const ir_node *node, ir_inst *number) {
  ir_builder *builder = self->builder;
  int64_t lanes = lanes_of(self->tree, node);
  ir_inst *block = emit_quotient(builder, number, lanes), *lane = emit_remainder(builder, number, lanes);
  ir_block *after = enter_if(builder, emit_with(builder, IR_LT, block, blocks_of(node)));
  ir_inst *holder = emit_load(self, (element){ir_has_pool(node) ? node->owners : node->table, block});
  if (ir_has_pool(node) || lanes == 1) enter_if(builder, emit_with(builder, IR_NE, holder, 0));
  clear_share(self, node, block, lane);
  enter_if(builder, emit_with(builder, IR_EQ, lane, 0));
  if (ir_has_pool(node))
    emit_store(self, (element){node->table, holder, -1}, emit_with(builder, IR_OR, block, IR_PARKED));
  else
    emit_store(self, (element){node->table, block}, emit_i32(builder, 0));
  ir_enter(builder, after);
}

void sweep_emptying(lowering *self, int64_t count) {
  tables own = tables_for(self, self->loop->param);
  ir_builder *builder = own.builder;
  own.is_shared = false;
  ir_inst *number = enter_sweep(self, emit_i32(builder, count), INT32_MAX);
  EACH_UNDER (node, own.tree, ir_node_of(ir_sparse_layout(self->task, self->loop->param))) {
    empty_block(&own, node, number);
    ir_block *after = builder->block;
    if (node->axis >= 0) {
      enter_if(builder, emit_with(builder, IR_LT, number, node->lengths.count));
      emit_store(&own, (element){node->lengths, number}, emit_i32(builder, 0));
    }
    enter_if(builder, emit_with(builder, IR_EQ, number, 0));
    emit_store(&own, header_word(node, IR_HEADER_STALE), emit_i32(builder, 1));
    for (int word = IR_HEADER_PARKED_LOW; ir_has_pool(node) && word <= IR_HEADER_PARKED_HIGH; word++)
      emit_store(&own, header_word(node, word), emit_i32(builder, node->capacity));
    ir_enter(builder, after);
  }
}
