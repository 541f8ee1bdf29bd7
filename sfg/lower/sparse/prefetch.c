/* Blocks are too short and too scattered for a processor to foresee, so a sparse loop asks for a later tile's memory.
 * It takes most accesses to stay near their iteration's cell, and that tile's neighbours to lie as this one's do. */
#include "sfg/lower/sparse/sparse.h"

enum { CELLS_AHEAD = 512, LINE_BYTES = 64, LINES_A_ROW = 4, MOST_HINTS = 24 };

ir_inst *look_ahead(lowering *self, ir_inst *item, ir_inst *end) {
  const ir_node *node = ir_node_of(self->tile->layout);
  if (self->interface->axes > 1) return NULL;
  tables list = tables_for(self, self->loop->param);
  list.is_shared = false;
  ir_inst *later = emit_with(list.builder, IR_ADD, item, (CELLS_AHEAD - 1) / self->interface->cells + 1);
  later = ir_binary(list.builder, IR_MIN, later, emit_with(list.builder, IR_SUB, end, 1));
  return emit_load(&list, (element){node->list, later, ir_item_words(node) - 1, ir_item_words(node)});
}

/* Returns the number of hints. */
static int ask(lowering *self, int param, ir_inst *row) {
  ir_builder *builder = &self->copier.builder;
  int64_t step = LINE_BYTES / ir_type_size(self->task->params.items[param].type);
  int lines = (int)min64((self->tile->size[self->tile->layout->axes - 1] - 1) / step + 1, LINES_A_ROW);
  for (int line = 0; line < lines; line++)
    ir_emit(builder, IR_PREFETCH, IR_VOID, 1, (ir_inst *[]){emit_with(builder, IR_ADD, row, line * step)})->param =
        param;
  return lines;
}

void prefetch_row(lowering *self, ir_inst *ahead) {
  const tile *own = self->tile;
  ir_builder *builder = &self->copier.builder;
  int last = own->layout->axes - 1, hints = 0;
  ir_inst *row = ir_cast(builder, offset_type(own->layout), ahead);
  for (int axis = 0; axis <= last; axis++)
    row = emit_scaled(builder, row, own->size[axis], axis < last ? own->inside[axis] : NULL);
  ir_inst *distance = ir_cast(builder, row->type, ir_binary(builder, IR_SUB, ahead, own->last_word));
  distance = emit_with(builder, IR_MUL, distance, self->interface->cells);
  ir_block asked = {0};
  EACH (each, self->iteration) {
    const ir_inst *inst = *each;
    if (hints >= MOST_HINTS || !shares_blocks(self, inst)) continue;
    ir_inst *across = emit_row_across(self, inst);
    if (across)
      hints += ask(self, inst->param, ir_binary(builder, IR_ADD, across, ir_cast(builder, across->type, distance)));
    bool is_new = true;
    EACH (earlier, asked) is_new &= (*earlier)->param != inst->param || (*earlier)->part != inst->part;
    if (!is_new) continue;
    PUSH(builder->arena, asked, *each);
    int64_t plane = inst->part * ir_sparse_layout(self->task, inst->param)->component_stride;
    hints += ask(self, inst->param, emit_with(builder, IR_ADD, row, plane));
  }
}
