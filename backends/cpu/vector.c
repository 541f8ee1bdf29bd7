/* Prints a sweep's interior as C on vectors.
 *
 * A varying bool is a vector of i32s that are 0 or -1. `mask` has the lanes that are active, and is never empty where a
 * statement runs, so uniform instructions need no guard. A lane that leaves a varying block waits at the block's end.
 */
#include "backends/cpu/vector.h"

#include <inttypes.h>

#define FORMAT(...) arena_printf(self->printer.out->arena, __VA_ARGS__)
#define LINE(...) print_line(&self->printer, __VA_ARGS__)

/* ---- Operands ---- */

static const char *name_of(const vector_printer *self, const ir_inst *inst) { return c_name(&self->printer, inst); }

const char *vector_type(const vector_printer *self, ir_type type) {
  return FORMAT("%sv", type == IR_BOOL ? "i32" : c_type(type));
}

const char *bits_type(const vector_printer *self, ir_type type) {
  return FORMAT("i%dv", type == IR_BOOL ? 32 : 8 * ir_type_size(type));
}

const char *vector_of(const vector_printer *self, const ir_inst *value) {
  shape shape = self->shapes.by_id[value->id];
  const char *name = name_of(self, value), *type = vector_type(self, value->type);
  if (shape.kind == SHAPE_VARYING) return name;
  if (shape.kind == SHAPE_UNIFORM) return FORMAT("SPLAT(%s, %s%s)", type, value->type == IR_BOOL ? "-" : "", name);
  return FORMAT("STEPS(%s, %s, (%s)%" PRId64 ")", type, name, c_type(value->type), shape.stride);
}

static const char *lane_of(const vector_printer *self, const ir_inst *value) {
  shape shape = self->shapes.by_id[value->id];
  const char *name = name_of(self, value), *type = c_type(value->type);
  if (shape.kind == SHAPE_VARYING) return FORMAT(value->type == IR_BOOL ? "(-%s[lane])" : "%s[lane]", name);
  if (shape.kind == SHAPE_UNIFORM) return name;
  return FORMAT("(%s)(%s + (%s)%" PRId64 " * lane)", type, name, type, shape.stride);
}

static const char *choice(const vector_printer *self, ir_type type, const char *mask, const char *a, const char *b) {
  return FORMAT("SELECT(%s, %s, %s, %s, %s)", vector_type(self, type), bits_type(self, type), mask, a, b);
}

/* ---- Values ---- */

static const char *binary(const vector_printer *self, ir_op op, ir_type type, const char *a, const char *b) {
  if (ir_ops[op].flags & IR_COMPARES) return FORMAT("CONVERT(i32v, %s %s %s)", a, c_operator(op), b);
  if (c_operator(op)) return FORMAT("%s %s %s", a, c_operator(op), b);
  if (type == IR_I32 || type == IR_U32)
    return FORMAT("V_extreme(%s, %s, %s, %s, %s)", ir_ops[op].name, c_type(type), op == IR_MIN ? "<" : ">", a, b);
  const char *takes_b = FORMAT("%s %s %s", b, op == IR_MIN ? "<" : ">", a);
  return choice(self, type, ir_is_float(type) ? FORMAT("(%s) | (%s != %s)", takes_b, a, a) : takes_b, b, a);
}

static const char *cast(const vector_printer *self, const ir_inst *inst, const char *operand) {
  ir_type from = inst->args[0]->type;
  if (inst->type == IR_BOOL) return binary(self, IR_NE, from, operand, FORMAT("(%s){0}", vector_type(self, from)));
  return FORMAT("CONVERT(%s, %s%s)", vector_type(self, inst->type), from == IR_BOOL ? "-" : "", operand);
}

/* Idle lanes get a value for which no function takes its slow path. */
static const char *library_call(const vector_printer *self, const ir_inst *inst, const char *const *operands) {
  const char *type = c_type(inst->type), *given[2];
  for (int k = 0; k < 2; k++) {
    given[k] = operands[k % inst->arg_count];
    if (!is_full(self))
      given[k] = choice(self, inst->type, "mask", given[k], FORMAT("SPLAT(%sv, (%s)0.5)", type, type));
  }
  return FORMAT("V_library(%s, %s, %s, %s, %s)", ir_ops[inst->op].name, type, inst->arg_count > 1 ? "BOTH" : "FIRST",
                given[0], given[1]);
}

static const char *pure_value(const vector_printer *self, const ir_inst *inst) {
  const char *operands[3] = {0}, *type = vector_type(self, inst->type);
  for (int k = 0; k < inst->arg_count; k++) operands[k] = vector_of(self, inst->args[k]);
  const char *a = operands[0], *b = operands[1];
  switch (inst->op) {
  case IR_CAST: return cast(self, inst, a);
  case IR_BITCAST: return FORMAT("(%s)%s", type, a);
  case IR_SELECT: return choice(self, inst->type, a, b, operands[2]);
  case IR_NEG: return FORMAT("-%s", a);
  case IR_NOT: return FORMAT("~%s", a);
  case IR_FMA: return FORMAT("V_fma(%s, %s, %s, %s)", c_type(inst->type), a, b, operands[2]);
  default: break;
  }
  if (ir_has(inst, IR_LIBRARY)) return library_call(self, inst, operands);
  if (inst->arg_count == 2) return binary(self, inst->op, inst->args[0]->type, a, b);
  if (ir_is_float(inst->type)) return FORMAT("V_%s(%s, %s)", ir_ops[inst->op].name, c_type(inst->type), a);
  return choice(self, inst->type, FORMAT("%s < (%s){0}", a, type), FORMAT("-%s", a), a);
}

static void print_by_lane(vector_printer *self, const ir_inst *inst) {
  const char **operands = NEW_ARRAY(self->printer.out->arena, const char *, inst->arg_count), *local = NULL;
  for (int k = 0; k < inst->arg_count; k++) operands[k] = lane_of(self, inst->args[k]);
  /* A varying bool is negated, in a local too. */
  bool in_vectors = ir_is_local_access(inst) && is_varying(&self->shapes, inst->target);
  if (ir_is_local_access(inst))
    local = FORMAT("%s[%s]%s", name_of(self, inst->target), operands[0], in_vectors ? "[lane]" : "");
  if (inst->op == IR_SET && inst->target->type == IR_BOOL) operands[1] = FORMAT("-%s", operands[1]);
  const char *statement = c_expression(&self->printer, inst, operands, local);
  if (inst->type != IR_VOID) {
    LINE("%s %s = {0};", vector_type(self, inst->type), name_of(self, inst));
    statement =
        FORMAT("%s[lane] = %s%s", name_of(self, inst), inst->type == IR_BOOL && !in_vectors ? "-" : "", statement);
  }
  LINE("%s %s;", is_full(self) ? "EACH_LANE" : "EACH_ACTIVE_LANE", statement);
}

static const char *lanes_of(const vector_printer *self, const ir_inst *accumulator) {
  return FORMAT("%s_lanes", name_of(self, accumulator));
}

static void print_local_access(vector_printer *self, const ir_inst *access) {
  const ir_inst *local = access->target;
  const char *cell = access->op == IR_UPDATE ? lanes_of(self, local) : name_of(self, local);
  if (local->part) cell = FORMAT("%s[%s]", cell, name_of(self, access->args[0]));
  if (access->op == IR_GET) {
    LINE("const %s %s = %s;", vector_type(self, access->type), name_of(self, access), cell);
    return;
  }
  if (is_widening(access)) {
    const char *term = vector_of(self, access->args[0]->args[0]);
    LINE("ADD_HALVES(%s_halves, %s);", name_of(self, local),
         is_full(self) ? term : choice(self, IR_F32, "mask", term, "SPLAT(f32v, -0.0f)"));
    return;
  }
  const char *value = vector_of(self, ir_written(access));
  if (access->op == IR_UPDATE) value = binary(self, access->combine, local->type, cell, value);
  LINE("%s = %s;", cell, is_full(self) ? value : choice(self, local->type, "mask", value, cell));
}

void print_accumulator_access(vector_printer *self, const ir_inst *access, ir_op combine) {
  const ir_inst *local = access->op == IR_LOCAL ? access : access->target;
  const char *name = name_of(self, local), *lanes = lanes_of(self, local), *type = vector_type(self, local->type);
  bool has_halves = combine == IR_ADD && local->type == IR_F64;
  if (access->op == IR_LOCAL && has_halves) LINE("f64h %s_halves = SPLAT(f64h, -0.0);", name);
  if (access->op == IR_GET && has_halves) LINE("SUM_HALVES(%s, %s_halves);", name, name);
  if (access->op == IR_GET)
    LINE("EACH_LANE %s = %s;", name, c_binary(&self->printer, combine, local->type, name, FORMAT("%s[lane]", lanes)));
  print_plain(&self->printer, access);
  if (access->op == IR_LOCAL) LINE("%s %s = {0};", type, lanes);
  if (access->op == IR_SET) LINE("%s = SPLAT(%s, %s);", lanes, type, name);
}

/* ---- Control ---- */

/* Prints a block at whose end lanes wait. */
static void print_region(vector_printer *self, const ir_block *block, const char *end) {
  const char *outer = self->skip;
  self->skip = end;
  print_block(&self->printer, block);
  self->skip = outer;
  LINE("}");
  LINE("%s:;", end);
}

static void print_arm(vector_printer *self, const ir_inst *branch, bool taken) {
  const ir_block *block = taken ? &branch->body : &branch->other;
  LINE("mask = before%d & %s%s;", branch->id, taken ? "" : "~", name_of(self, branch->args[0]));
  if (!block->count) return;
  if (!taken && branch->args[0]->proved)
    LINE("if (!LIKELY(!ANY_BUT(before%d, %s))) {", branch->id, name_of(self, branch->args[0]));
  else
    LINE("if (ANY(mask)) {");
  self->is_together = false;
  print_region(self, block, FORMAT("%s%d_%d", taken ? "taken" : "other", branch->id, self->printer.copy));
}

static void print_parting(vector_printer *self, const ir_inst *inst) {
  bool was_together = self->is_together, escapes = self->shapes.by_id[inst->id].escapes;
  LINE("const i32v before%d = mask;", inst->id);
  if (inst->op == IR_IF) {
    print_arm(self, inst, true);
    if (escapes) LINE("const i32v waiting%d = mask;", inst->id);
    if (escapes || inst->other.count) print_arm(self, inst, false);
  } else {
    LINE("i32v waiting%d = {0};", inst->id);
    LINE("{");
    print_region(self, &inst->body, name_of(self, inst));
  }
  self->is_together = was_together && !escapes;
  LINE(escapes ? "mask |= waiting%d;" : "mask = before%d;", inst->id);
  if (escapes) LINE("if (!ANY(mask)) goto %s;", self->skip);
}

static void print_leave(vector_printer *self, const ir_inst *leave) {
  LINE("waiting%d |= mask;", leave->target->id);
  LINE("mask = (i32v){0};");
  LINE("goto %s;", self->skip);
}

static bool print_in_lanes(printer *printer, const ir_inst *inst) {
  vector_printer *self = (vector_printer *)printer;
  if (!is_varying(&self->shapes, inst)) {
    /* A later trip may start with lanes gone. */
    if (inst->op == IR_LOOP || inst->op == IR_FOR) self->is_together &= !self->shapes.by_id[inst->id].escapes;
    return false;
  }
  if (ir_has(inst, IR_NESTS))
    print_parting(self, inst);
  else if (inst->op == IR_LEAVE)
    print_leave(self, inst);
  else if (inst->op == IR_LOCAL)
    LINE("%s %s%s = {0};", vector_type(self, inst->type), name_of(self, inst),
         inst->part ? FORMAT("[%d]", inst->part) : "");
  else if (goes_by_lane(&self->shapes, inst))
    print_by_lane(self, inst);
  else if (ir_is_field_access(inst))
    print_vector_access(self, inst);
  else if (ir_is_local_access(inst))
    print_local_access(self, inst);
  else
    LINE("const %s %s = %s;", vector_type(self, inst->type), name_of(self, inst), pure_value(self, inst));
  return true;
}

void print_vector_types(vector_printer *self) {
  text numbers = {.arena = self->printer.out->arena};
  for (int lane = 0; lane < self->shapes.lanes; lane++) text_printf(&numbers, ", %d", lane);
  LINE("VECTOR_TYPES(%d%s);", self->shapes.lanes, numbers.data);
}

void print_vector_iteration(vector_printer *self, const ir_inst *sweep, const char *count) {
  bool (*dialect)(printer *, const ir_inst *) = self->printer.dialect;
  self->printer.dialect = print_in_lanes;
  self->printer.copy = count ? ++self->masked_copies : 0;
  self->count = count;
  self->is_together = true;
  LINE("i32v mask = %s;", count ? FORMAT("lane_numbers < SPLAT(i32v, %s)", count) : "SPLAT(i32v, -1)");
  print_block(&self->printer, &sweep->other);
  self->printer.dialect = dialect;
  self->printer.copy = 0;
}
