/* Value numbering: one walk that folds, shares common values and forwards stores to loads. */
#include "sfg/offload/simplify.h"

#include "sfg/base/hash.h"
#include "sfg/ir/build.h"
#include "sfg/offload/places.h"
#include "sfg/offload/sparse.h"

/* The instructions in an `if` that becomes selects. */
enum { MOST_SPECULATED = 24 };

/* A value that is at hand: a pure instruction's, or the contents of a cell while its place has `version`. */
typedef struct available {
  const ir_inst *key; /* a pure instruction, or an access for its indices; NULL for a place with no indices */
  int place, version; /* -1 and 0 for a pure one */
  ir_inst *value;
  int bucket, next;
} available;

typedef struct simplifier {
  ir_copier copier;
  facts facts;       /* of the copy */
  places places;     /* of the source */
  int *versions;     /* by place: changes with every write that may have happened; then by parameter, for its masks */
  int field_version; /* adds to those of all the fields' places and masks */
  int local_version; /* adds to those of the common locals that a loop writes */
  ir_inst **locals;  /* by place: the copy's local */
  bool *is_left;     /* by source id: a BLOCK that some LEAVE names */
  int first_private; /* the copy's locals with lower ids are shared by a parallel loop's iterations */
  bool is_in_loop;   /* a parallel one */
  bool *is_common;   /* by place: a local that other threads may write */
  bool *is_looped;   /* by place: some loop that has begun writes it */
  bool unreachable;  /* the rest of the block being copied */
  VECTOR(available) at_hand; /* a stack, cut back at each block's end */
  int *buckets, bucket_count;
} simplifier;

/* ---- Values at hand ---- */

static int operands_of(const available *entry) {
  return !entry->key ? 0 : entry->place < 0 ? entry->key->arg_count : ir_index_count(entry->key);
}

static int bucket_of(const simplifier *self, const available *entry) {
  const ir_inst *key = entry->key;
  uint64_t hash = hash_step((uint64_t)entry->place, (uint64_t)entry->version << 32);
  if (!key) return (int)(hash % (uint64_t)self->bucket_count);
  if (entry->place < 0)
    hash = hash_step(hash_step(hash, key->bits), key->op + 256 * (key->part + 256 * (uint64_t)key->param));
  for (int k = 0; k < operands_of(entry); k++) hash = hash_step(hash, (uint64_t)key->args[k]->id);
  return (int)(hash % (uint64_t)self->bucket_count);
}

static bool same_key(const available *x, const available *y) {
  if (x->place != y->place || x->version != y->version) return false;
  const ir_inst *a = x->key, *b = y->key;
  if (x->place < 0 && (a->op != b->op || a->type != b->type || a->bits != b->bits || a->param != b->param ||
                       a->part != b->part || a->target != b->target || a->proved != b->proved))
    return false;
  for (int k = 0; k < operands_of(x); k++)
    if (a->args[k] != b->args[k]) return false;
  return true;
}

static int version_of(const simplifier *self, int place) {
  if (place < self->places.field_count || place >= self->places.count)
    return self->versions[place] + self->field_version;
  return self->versions[place] + (self->is_common[place] && self->is_looped[place] ? self->local_version : 0);
}

static available describe(const simplifier *self, const ir_inst *key, int place) {
  available entry = {key, place, place < 0 ? 0 : version_of(self, place), NULL, 0, 0};
  entry.bucket = bucket_of(self, &entry);
  return entry;
}

static ir_inst *recall(const simplifier *self, const ir_inst *key, int place) {
  available wanted = describe(self, key, place);
  for (int k = self->buckets[wanted.bucket]; k; k = self->at_hand.items[k - 1].next)
    if (same_key(&self->at_hand.items[k - 1], &wanted)) return self->at_hand.items[k - 1].value;
  return NULL;
}

static void remember(simplifier *self, const ir_inst *key, int place, ir_inst *value) {
  available entry = describe(self, key, place);
  entry.value = value;
  entry.next = self->buckets[entry.bucket];
  PUSH(self->copier.builder.arena, self->at_hand, entry);
  self->buckets[entry.bucket] = self->at_hand.count;
}

static void copy_scope(simplifier *self, const ir_block *block, ir_block *into) {
  int height = self->at_hand.count;
  ir_rewrite_into(&self->copier, block, into);
  self->unreachable = false;
  while (self->at_hand.count > height) {
    const available *entry = &self->at_hand.items[--self->at_hand.count];
    self->buckets[entry->bucket] = entry->next;
  }
}

/* ---- Pure values ---- */

/* Each of these takes the instruction just emitted, and takes it back if it is not needed. */
static ir_inst *instead(simplifier *self, ir_inst *value) {
  self->copier.builder.block->count--;
  return value;
}

static ir_inst *share(simplifier *self, ir_inst *inst) {
  ir_inst *earlier = recall(self, inst, -1);
  if (earlier) return instead(self, earlier);
  facts_add(&self->facts, inst);
  remember(self, inst, -1, inst);
  return inst;
}

static ir_inst *constant(simplifier *self, ir_type type, ir_word bits) {
  return share(self, ir_constant(&self->copier.builder, type, bits));
}

static ir_inst *settle(simplifier *self, ir_inst *inst) {
  ir_builder *builder = &self->copier.builder;
  int id = inst->id;
  bool new_operand = false;
  ir_word operand = 0;
  ir_inst *same = fold(&self->facts, inst, &new_operand, &operand);
  inst->id = id;
  if (same) return instead(self, same);
  if (new_operand) {
    instead(self, NULL);
    return settle(self, ir_binary(builder, inst->op, inst->args[0], constant(self, inst->type, operand)));
  }
  if (ir_is_division(inst)) inst->proved = cannot_fault(&self->facts, inst);
  ir_inst *shared = share(self, inst);
  interval range = fact_of(&self->facts, shared)->range;
  if (shared->op == IR_CONST || !is_point(range) || (ir_is_division(shared) && !shared->proved)) return shared;
  return constant(self, shared->type, (ir_word)range.low);
}

/* ---- Memory ---- */

static void declare(simplifier *self, const ir_inst *local) {
  bool by_element = self->places.by_element[local->id];
  for (int element = 0; element < (by_element ? local->part : 1); element++) {
    int place = self->places.first_of_local[local->id] + element;
    ir_inst *copy = ir_local(&self->copier.builder, local->type, by_element ? 0 : local->part, local->text);
    copy->bits = local->bits;
    facts_add(&self->facts, copy);
    self->locals[place] = copy;
    self->is_common[place] |= !self->is_in_loop || ir_is_shared_array(local);
    if (!copy->part) remember(self, NULL, place, constant(self, local->type, 0));
  }
}

static ir_inst *access(simplifier *self, const ir_inst *source) {
  int place = place_of(&self->places, source);
  ir_inst *inst = ir_copy_header(&self->copier, source);
  if (ir_is_local_access(source)) {
    inst->target = self->locals[place];
    if (self->places.by_element[source->target->id]) {
      inst->args++;
      inst->arg_count--;
    }
  }
  inst->proved = inst->proved || self->copier.builder.function->lowered || cannot_fault(&self->facts, inst);
  ir_inst *contents = recall(self, inst, place);
  if (!ir_writes(inst) && contents) return instead(self, contents);
  if (inst->op == IR_SET && inst->proved && contents == ir_written(inst)) return instead(self, NULL);
  facts_add(&self->facts, inst);
  if (!ir_writes(inst)) {
    remember(self, inst, place, inst);
    return inst;
  }
  self->versions[place]++;
  /* A store out of range or to a full pool is dropped, and the load after it gives zero. */
  const ir_function *function = self->copier.builder.function;
  bool needs_room = inst->op == IR_STORE && ir_sparse_layout(function, inst->param) && inst->bits != IR_VISITED;
  if ((inst->op == IR_STORE || inst->op == IR_SET) && inst->proved && !needs_room)
    remember(self, inst, place, ir_written(inst));
  return inst;
}

/* Deactivation writes zeros to fields that it does not name, and a routine may do that or anything else. A barrier
 * brings what the other threads wrote. */
static void forget_unnamed(simplifier *self, const ir_inst *inst) {
  if (inst->op == IR_DEACTIVATE || inst->op == IR_CALL || inst->op == IR_BARRIER) self->field_version++;
  if (inst->op == IR_BARRIER) self->local_version++;
}

/* Fields with the same cells share one. */
static int activation_place(const simplifier *self, int param) {
  const ir_function *function = self->copier.builder.function;
  const ir_layout *layout = ir_sparse_layout(function, param);
  for (int k = 0; k < param; k++)
    if (in_one_tree(function, k, param) && ir_sparse_layout(function, k)->node == layout->node &&
        ir_same_indices(ir_sparse_layout(function, k), layout))
      return self->places.count + k;
  return self->places.count + param;
}

static ir_inst *on_structure(simplifier *self, const ir_inst *source) {
  ir_inst *inst = ir_copy_header(&self->copier, source);
  inst->proved = cannot_fault(&self->facts, inst);
  if (inst->op == IR_ACTIVATE) {
    int place = activation_place(self, inst->param);
    if (recall(self, inst, place)) return instead(self, NULL);
    remember(self, inst, place, inst);
  }
  facts_add(&self->facts, inst);
  return inst;
}

static void forget_written(simplifier *self, const ir_block *block) {
  EACH (each, *block) {
    const ir_inst *inst = *each;
    if ((ir_is_field_access(inst) || ir_is_local_access(inst)) && ir_writes(inst)) {
      int place = place_of(&self->places, inst);
      self->versions[place]++;
      self->is_looped[place] = true;
    }
    forget_unnamed(self, inst);
    forget_written(self, &inst->body);
    forget_written(self, &inst->other);
  }
}

/* ---- Branches that only choose integers ---- */

/* They become selects, which have facts and courses where a local has none. */
typedef struct choice {
  int size, count;
  int places[MOST_SPECULATED]; /* of the locals that it sets and does not declare */
} choice;

static bool may_always_access(const simplifier *self, const ir_inst *access, choice *found) {
  if (!ir_is_integer(access->target->type) || (access->target->part && !self->places.by_element[access->target->id]))
    return false;
  int place = place_of(&self->places, access);
  if (!self->locals[place]) return true;
  /* Another iteration may write a shared local meanwhile. */
  if (self->locals[place]->id < self->first_private) return access->op == IR_GET && recall(self, NULL, place);
  for (int k = 0; k < found->count; k++)
    if (found->places[k] == place) return true;
  if (access->op == IR_SET) found->places[found->count++] = place;
  return true;
}

/* Whether the block is cheap, cannot fault, and has no effect but on the locals that it adds to `found`. */
static bool may_always_run(const simplifier *self, const ir_block *block, choice *found) {
  EACH (each, *block) {
    const ir_inst *inst = *each;
    if (++found->size > MOST_SPECULATED || ir_is_float(inst->type)) return false;
    if (inst->op == IR_IF) {
      if (!may_always_run(self, &inst->body, found) || !may_always_run(self, &inst->other, found)) return false;
    } else if (inst->op == IR_GET || inst->op == IR_SET) {
      if (!may_always_access(self, inst, found)) return false;
    } else if (inst->op == IR_LOCAL ? inst->part > MOST_SPECULATED
                                    : !ir_has(inst, IR_PURE) || ir_has(inst, IR_LIBRARY) || ir_is_division(inst)) {
      return false;
    }
  }
  return true;
}

static ir_inst *get_local(simplifier *self, int place) {
  ir_inst *value = recall(self, NULL, place);
  if (value) return value;
  value = ir_get(&self->copier.builder, self->locals[place], NULL);
  value->proved = true;
  facts_add(&self->facts, value);
  remember(self, NULL, place, value);
  return value;
}

static void set_local(simplifier *self, int place, ir_inst *value) {
  ir_inst *set = ir_set(&self->copier.builder, self->locals[place], NULL, value);
  set->proved = true;
  facts_add(&self->facts, set);
  self->versions[place]++;
  remember(self, NULL, place, value);
}

/* Runs both sides, each from the locals' old values, and selects between their new ones. */
static bool become_selects(simplifier *self, const ir_inst *branch) {
  ir_builder *builder = &self->copier.builder;
  choice found = {0};
  if (builder->function->lowered || !may_always_run(self, &branch->body, &found) ||
      !may_always_run(self, &branch->other, &found))
    return false;
  ir_inst *condition = ir_mapped(&self->copier, branch->args[0]), *old[MOST_SPECULATED] = {0},
          *taken[MOST_SPECULATED] = {0};
  for (int k = 0; k < found.count; k++) old[k] = get_local(self, found.places[k]);
  ir_rewrite_block(&self->copier, &branch->body);
  for (int k = 0; k < found.count; k++) {
    taken[k] = get_local(self, found.places[k]);
    set_local(self, found.places[k], old[k]);
  }
  ir_rewrite_block(&self->copier, &branch->other);
  for (int k = 0; k < found.count; k++) {
    ir_inst *otherwise = get_local(self, found.places[k]);
    set_local(self, found.places[k], settle(self, ir_select(builder, condition, taken[k], otherwise)));
  }
  return true;
}

/* ---- Control ---- */

static bool never_runs(const simplifier *self, const ir_inst *loop) {
  if (loop->op != IR_FOR && loop->op != IR_PARALLEL) return false;
  for (int k = 0; k < loop->arg_count; k += 2)
    if (fact_of(&self->facts, ir_mapped(&self->copier, loop->args[k]))->range.low >=
        fact_of(&self->facts, ir_mapped(&self->copier, loop->args[k + 1]))->range.high)
      return true;
  return false;
}

static ir_inst *nest(simplifier *self, const ir_inst *source) {
  const ir_inst *condition = source->op == IR_IF ? ir_mapped(&self->copier, source->args[0]) : NULL;
  if ((condition && condition->op == IR_CONST) || (source->op == IR_BLOCK && !self->is_left[source->id])) {
    ir_rewrite_block(&self->copier, condition && !condition->bits ? &source->other : &source->body);
    return NULL;
  }
  if (never_runs(self, source) || (condition && become_selects(self, source))) return NULL;
  if (source->op != IR_IF && source->op != IR_BLOCK) {
    forget_written(self, &source->body);
    forget_written(self, &source->other);
  }
  /* A loaded value that crossed into another task would need a temporary, which saves nothing. */
  if (source->op == IR_PARALLEL) self->field_version++;
  ir_inst *inst = ir_copy_header(&self->copier, source);
  facts_add(&self->facts, inst);
  int first_private = self->first_private;
  bool was_in_loop = self->is_in_loop;
  if (source->op == IR_PARALLEL) self->first_private = inst->id;
  self->is_in_loop |= source->op == IR_PARALLEL;
  copy_scope(self, &source->body, &inst->body);
  copy_scope(self, &source->other, &inst->other);
  self->first_private = first_private;
  self->is_in_loop = was_in_loop;
  return inst;
}

static ir_inst *rewrite(ir_copier *copier, const ir_inst *source) {
  simplifier *self = (simplifier *)copier;
  if (self->unreachable) return NULL;
  if (ir_has(source, IR_PURE)) return settle(self, ir_copy_header(copier, source));
  if (ir_has(source, IR_NESTS)) return nest(self, source);
  if (ir_is_field_access(source) || ir_is_local_access(source)) return access(self, source);
  forget_unnamed(self, source);
  if (ir_names_cell(source)) return on_structure(self, source);
  if (source->op == IR_LOCAL) {
    declare(self, source);
    return NULL;
  }
  ir_inst *inst = ir_copy_header(copier, source);
  if (inst->op == IR_ASSERT && inst->args[0]->op == IR_CONST && inst->args[0]->bits) return instead(self, NULL);
  facts_add(&self->facts, inst);
  self->unreachable = inst->op == IR_LEAVE;
  return inst;
}

/* Sets `*again` if folding or removal has opened the way for more. */
static ir_function *simplify_once(arena *arena, const ir_function *function, bool *again) {
  simplifier self = {ir_start_copy(arena, function, rewrite), .places = places_of(arena, function)};
  ir_function *copy = self.copier.builder.function;
  self.facts = facts_of(arena, copy, NULL);
  self.versions = NEW_ARRAY(arena, int, self.places.count + function->params.count);
  self.locals = NEW_ARRAY(arena, ir_inst *, self.places.count);
  self.is_looped = NEW_ARRAY(arena, bool, self.places.count);
  self.is_common = NEW_ARRAY(arena, bool, self.places.count);
  self.is_left = NEW_ARRAY(arena, bool, function->id_count);
  self.bucket_count = function->id_count + 1;
  self.buckets = NEW_ARRAY(arena, int, self.bucket_count);
  ir_block before = ir_flatten(arena, &function->body);
  EACH (inst, before)
    if ((*inst)->op == IR_LEAVE) self.is_left[(*inst)->target->id] = true;
  ir_rewrite_block(&self.copier, &function->body);
  remove_dead_code(arena, copy);

  ir_block after = ir_flatten(arena, &copy->body);
  *again = false;
  EACH (inst, after)
    if (after.count != before.count && ((*inst)->op == IR_BLOCK || ((*inst)->op == IR_LOCAL && (*inst)->part)))
      *again = true;
  return copy;
}

ir_function *simplify(arena *arena, const ir_function *function) {
  bool again;
  ir_function *copy = simplify_once(arena, function, &again);
  return again ? simplify_once(arena, copy, &again) : copy;
}
