/* Accesses as range checks and element offsets. */
#include "sfg/lower/sparse/sparse.h"

static const ir_layout *layout_of(const lowering *self, const ir_inst *access) {
  return self->task->params.items[access->param].layout;
}

static ir_inst *check_index(lowering *self, const ir_inst *access, int position) {
  ir_builder *builder = &self->copier.builder;
  ir_inst *index = ir_mapped(&self->copier, access->args[position]), *extent;
  if (ir_is_local_access(access)) {
    extent = ir_constant(builder, index->type, (ir_word)access->target->part);
  } else if (layout_of(self, access)->is_array) {
    extent = ir_bound(builder, IR_END, index->type, access->param, position);
  } else {
    const ir_axis *axis = &layout_of(self, access)->axis[position];
    if (axis->extent > INT32_MAX || axis->begin + axis->extent > INT32_MAX) index = ir_cast(builder, IR_I64, index);
    index = ir_with_constant(builder, IR_SUB, index, (ir_word)axis->begin);
    extent = ir_constant(builder, index->type, (ir_word)axis->extent);
  }
  ir_type type = unsigned_type(index->type);
  ir_inst *inside = ir_binary(builder, IR_LT, ir_cast(builder, type, index), ir_cast(builder, type, extent));
  inside->proved = true;
  return inside;
}

ir_inst *emit_range_check(lowering *self, const ir_inst *access) {
  ir_inst *all = NULL;
  unsigned unchecked = self->in_interior ? self->courses[access->id].unchecked : 0;
  for (int position = 0; position < ir_index_count(access) && !access->proved; position++) {
    if (unchecked >> position & 1 || index_in_range(&self->facts, access, position)) continue;
    ir_inst *inside = check_index(self, access, position);
    all = all ? ir_binary(&self->copier.builder, IR_AND, all, inside) : inside;
    all->proved = true;
  }
  return all;
}

ir_inst *emit_index_cast(ir_builder *builder, ir_type type, ir_inst *index) {
  if (index->type == type) return index;
  ir_inst *cast = ir_cast(builder, type, index);
  cast->proved = true;
  return cast;
}

static ir_inst *index_as(lowering *self, const ir_inst *access, int position, ir_type type) {
  return emit_index_cast(&self->copier.builder, type, ir_mapped(&self->copier, access->args[position]));
}

static ir_inst *array_offset(lowering *self, const ir_inst *access, const ir_layout *layout) {
  ir_builder *builder = &self->copier.builder;
  ir_inst *cell = ir_constant(builder, IR_I64, 0);
  for (int axis = 0; axis < layout->axes; axis++) {
    cell = ir_binary(builder, IR_MUL, cell, ir_bound(builder, IR_END, IR_I64, access->param, axis));
    cell = ir_binary(builder, IR_ADD, cell, index_as(self, access, axis, IR_I64));
  }
  cell = ir_with_constant(builder, IR_MUL, cell, (ir_word)layout->components);
  return ir_with_constant(builder, IR_ADD, cell, (ir_word)access->part);
}

static ir_inst *divide(ir_builder *builder, ir_inst *index, int64_t size) {
  ir_inst *quotient =
      ir_with_constant(builder, IR_FLOORDIV, ir_cast(builder, unsigned_type(index->type), index), (ir_word)size);
  quotient->proved = true;
  return ir_cast(builder, index->type, quotient);
}

ir_inst *emit_offset(lowering *self, const ir_inst *access) {
  ir_builder *builder = &self->copier.builder;
  const ir_layout *layout = layout_of(self, access);
  if (layout->is_array) return array_offset(self, access, layout);
  ir_type type = offset_type(layout);
  ir_inst *offset = ir_constant(builder, type, 0);
  for (int position = 0; position < layout->axes; position++) {
    const ir_axis *axis = &layout->axis[position];
    ir_inst *rest = ir_with_constant(builder, IR_SUB, index_as(self, access, position, type), (ir_word)axis->begin);
    for (int64_t k = axis->digit_count - 1; k >= 0 && axis->extent; k--) {
      ir_inst *digit = rest;
      if (k > 0) {
        rest = divide(builder, digit, axis->digits[k].size);
        digit =
            ir_binary(builder, IR_SUB, digit, ir_with_constant(builder, IR_MUL, rest, (ir_word)axis->digits[k].size));
      }
      offset =
          ir_binary(builder, IR_ADD, offset, ir_with_constant(builder, IR_MUL, digit, (ir_word)axis->digits[k].stride));
    }
  }
  return ir_with_constant(builder, IR_ADD, offset, (ir_word)(access->part * layout->component_stride));
}

static ir_inst *emit_unchecked(lowering *self, const ir_inst *access) {
  ir_builder *builder = &self->copier.builder;
  if (ir_is_local_access(access)) return ir_copy(&self->copier, access);
  if (!ir_is_field_access(access)) return lower_cell(self, access);
  ir_inst *value = ir_writes(access) ? ir_mapped(&self->copier, ir_written(access)) : NULL;
  if (self->accumulators[access->id]) return emit_accumulation(self, access, value);
  ir_inst *offset = emit_offset(self, access);
  ir_inst *result = ir_access(builder, access->op, access->param, access->part, 1, &offset, value);
  result->text = access->text;
  result->bits = scatter_bits(self, access);
  result->combine = access->combine;
  return result;
}

ir_inst *lower_access(lowering *self, const ir_inst *access) {
  ir_builder *builder = &self->copier.builder;
  if (self->tile && self->tile->reaches && self->tile->reaches[access->id]) return lower_reach(self, access);
  if (ir_is_field_access(access) && layout_of(self, access)->structure) return lower_sparse_value(self, access);
  ir_inst *inside = emit_range_check(self, access);
  if (!inside) return emit_unchecked(self, access);
  ir_inst *result = access->type == IR_VOID || self->accumulators[access->id]
                        ? NULL
                        : ir_local(builder, access->type, 0, access->text);
  ir_inst *branch = ir_emit(builder, IR_IF, IR_VOID, 1, &inside);
  ir_block *before = ir_enter(builder, &branch->body);
  ir_inst *value = emit_unchecked(self, access);
  if (result) ir_set(builder, result, NULL, value);
  ir_enter(builder, &branch->other);
  emit_report(self, access);
  if (access->op == IR_APPEND)
    ir_set(builder, result, NULL, ir_bound(builder, IR_END, IR_I32, access->param, access->arg_count - 1));
  ir_enter(builder, before);
  return result ? ir_get(builder, result, NULL) : NULL;
}
