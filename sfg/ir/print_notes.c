/* Decides what the printer puts on which line.
 *
 * An unnamed value with one use is written inside its user only where parsing would emit it in the same order, so
 * loads, faults and random draws keep theirs. Every other value gets a `let`. */
#include "sfg/ir/print_notes.h"

enum { MAX_INLINE_DEPTH = 8 };

static bool is_leaf(const ir_inst *inst) { return ir_has(inst, IR_PURE) && !inst->arg_count; }

const char *print_update_operator(ir_op combine) {
  static const char *const operators[IR_OP_COUNT] = {
      [IR_ADD] = "+=", [IR_MUL] = "*=", [IR_AND] = "&=", [IR_OR] = "|=", [IR_XOR] = "^="};
  return operators[combine];
}

bool print_is_assignment(const print_note *notes, const ir_inst *inst) {
  return inst->op == IR_STORE || inst->op == IR_SET ||
         (print_is_update(inst) && !notes[inst->id].uses && print_update_operator(inst->combine));
}

bool print_is_mirrored(const print_note *notes, const ir_inst *inst) {
  if (inst->op != IR_LT && inst->op != IR_LE) return false;
  const ir_inst *a = inst->args[0], *b = inst->args[1];
  return b->op != IR_CONST && (a->op == IR_CONST || notes[b->id].order < notes[a->id].order);
}

/* The operand that the text evaluates at `turn`. */
static const ir_inst *operand_at(const print_note *notes, const ir_inst *inst, int turn) {
  if (print_is_mirrored(notes, inst)) return inst->args[1 - turn];
  return inst->args[print_is_assignment(notes, inst) ? (turn + inst->arg_count - 1) % inst->arg_count : turn];
}

static bool is_dead(const print_note *notes, const ir_inst *inst) {
  if (!ir_has(inst, IR_PURE) || ir_is_division(inst) || notes[inst->id].uses) return false;
  /* Even a dead use keeps a product from being contracted. */
  for (int k = 0; k < inst->arg_count; k++)
    if (inst->args[k]->op == IR_MUL && ir_is_float(inst->args[k]->type)) return false;
  return true;
}

/* The last instruction before `end` that still has a line, or NULL. Moves `end` to just after it. */
static const ir_inst *last_line(const print_note *notes, const ir_block *block, int *end) {
  while (*end > 0 && notes[block->items[*end - 1]->id].is_quiet) --*end;
  return *end ? block->items[*end - 1] : NULL;
}

/* Takes into `user` those of its operands that come right before `end`. */
static void absorb(print_note *notes, const ir_block *block, int *end, const ir_inst *user, int depth) {
  for (int turn = user->arg_count - 1; turn >= 0 && depth < MAX_INLINE_DEPTH; turn--) {
    const ir_inst *operand = operand_at(notes, user, turn);
    if (operand != last_line(notes, block, end) || notes[operand->id].uses != 1 || operand->text) continue;
    notes[operand->id].is_quiet = true;
    absorb(notes, block, end, operand, depth + 1);
  }
}

static void arrange_block(print_note *notes, const ir_block *block) {
  int end = block->count;
  for (const ir_inst *inst = last_line(notes, block, &end); inst; inst = last_line(notes, block, &end)) {
    end--;
    arrange_block(notes, &inst->body);
    arrange_block(notes, &inst->other);
    if (inst->op == IR_SET && !inst->target->part && last_line(notes, block, &end) == inst->target)
      notes[inst->id].is_first = notes[inst->target->id].is_quiet = true;
    absorb(notes, block, &end, inst, 0);
  }
}

static bool is_loop(const ir_inst *inst) { return ir_has(inst, IR_NESTS) && inst->op != IR_IF && inst->op != IR_BLOCK; }

const ir_inst *print_only_line(const print_note *notes, const ir_block *block) {
  int end = block->count;
  const ir_inst *last = last_line(notes, block, &end);
  end--;
  return last && !last_line(notes, block, &end) ? last : NULL;
}

/* A BLOCK right around a loop or right inside one needs no label, unless it is left from an inner loop. */
static void find_jumps(print_note *notes, const ir_block *block, const ir_inst *owner, const ir_inst *const near[2]) {
  const ir_inst *only = print_only_line(notes, block);
  EACH (item, *block) {
    const ir_inst *inst = *item, *targets[2] = {near[0], near[1]};
    if (inst->op == IR_LEAVE && inst->target != near[0] && inst->target != near[1]) notes[inst->target->id].jump = NULL;
    if (is_loop(inst)) {
      bool is_wrapped = inst == only && owner && owner->op == IR_BLOCK && !notes[owner->id].jump;
      targets[0] = is_wrapped && inst->op != IR_PARALLEL && owner != near[1] ? owner : NULL;
      int end = inst->body.count;
      const ir_inst *last = last_line(notes, &inst->body, &end);
      targets[1] = last && last->op == IR_BLOCK ? last : NULL;
      for (int k = 0; k < 2; k++)
        if (targets[k]) notes[targets[k]->id].jump = k ? "continue" : "break";
    }
    find_jumps(notes, &inst->body, inst, targets);
    find_jumps(notes, &inst->other, inst, targets);
  }
}

print_note *print_take_notes(arena *arena, const ir_function *function) {
  print_note *notes = NEW_ARRAY(arena, print_note, function->id_count);
  ir_block all = ir_flatten(arena, &function->body);
  for (int order = 0; order < all.count; order++) {
    const ir_inst *inst = all.items[order];
    notes[inst->id].order = order;
    if (is_loop(inst)) notes[inst->id].index_names = NEW_ARRAY(arena, const char *, TW_MAX_AXES);
    if (inst->op == IR_INDEX && inst->text) notes[inst->target->id].index_names[inst->part] = inst->text;
  }
  for (int order = all.count - 1; order >= 0; order--) {
    const ir_inst *inst = all.items[order];
    notes[inst->id].is_quiet = is_leaf(inst) || is_dead(notes, inst);
    if (notes[inst->id].is_quiet) continue;
    for (int k = 0; k < inst->arg_count; k++) notes[inst->args[k]->id].uses++;
  }
  arrange_block(notes, &function->body);
  find_jumps(notes, &function->body, NULL, (const ir_inst *[]){NULL, NULL});
  return notes;
}
