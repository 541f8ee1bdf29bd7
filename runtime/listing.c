/* A span of launches as a list of tasks. */
#include "runtime/listing.h"

#include "sfg/meta/masks.h"

/* A field of a sparse tree, or a view of a mapped block. */
typedef struct member {
  const tw_field *field;
  int operand;
} member;

typedef struct lister {
  arena *arena;
  unsigned flags;
  listing listing;
  VECTOR(member) members;
} lister;

static int add(lister *self, operand added, binding bound) {
  if (!(self->flags & LIST_NAMES)) added.name = NULL;
  added.slot = self->listing.bindings.count;
  PUSH(self->arena, self->listing.bindings, bound);
  return add_operand(self->arena, &self->listing.list, added);
}

static void add_task(lister *self, const launch *launch, variant_task *origin, task added) {
  added.source = self->listing.list.tasks.count;
  self->listing.origins[added.source] = (struct origin){launch, origin};
  PUSH(self->arena, self->listing.list.tasks, added);
}

static int add_temporary(lister *self, const ir_param *param) {
  size_t at = self->listing.temporary_bytes;
  /* Tasks that run side by side do not share a cache line. */
  self->listing.temporary_bytes += ((size_t)param->layout->span * (size_t)ir_type_size(param->type) + 63) / 64 * 64;
  if (self->listing.temporary_bytes > INT32_MAX)
    fail(self->arena->failure, TW_ERROR_MEMORY, "the launches' locals need too much memory");
  return add(self, (operand){param->name, {.layout = param->layout}, true}, (binding){BIND_TEMPORARY, (int)at});
}

/* `word` is one of the span's that has the field. */
static int field_operand(lister *self, const tw_field *field, int word, const char *name) {
  if (field->whole == field) return field->number;
  EACH (seen, self->members)
    if (seen->field == field) return seen->operand;
  int tree = field->whole->number;
  int added = add(self,
                  (operand){field->buffer.name ? field->buffer.name : name,
                            {.layout = &field->layout},
                            .tree = tree,
                            .is_view = !field->layout.structure},
                  (binding){BIND_BUFFER, tree, 1 + word});
  PUSH(self->arena, self->members, (member){field, added});
  return added;
}

static int operand_for(lister *self, const launch *launch, const ir_word *words, int first_word, int number) {
  const ir_param *param = &launch->variant->params.items[number];
  if (param->role == IR_ROLE_RESULT && launch->future_use == FUTURE_OF_RESULT) return launch->future->number;
  if (param->role >= IR_ROLE_RESULT) return add_temporary(self, param);
  if (param->is_field) return field_operand(self, field_in(words[number]), first_word + number, param->name);
  known_param known = {.scalar = words[number]};
  EACH (watch, launch->variant->watches) known.has_scalar |= watch->word == number && self->flags & LIST_SCALARS;
  return add(self, (operand){param->name, known}, (binding){BIND_WORD, first_word + number});
}

static void add_launch(lister *self, const launch *launch, const ir_word *words, int first_word) {
  const variant *variant = launch->variant;
  const task_list *list = &self->listing.list;
  int *by_param = NEW_ARRAY(self->arena, int, variant->params.count); /* 1 + its operand */
  EACH (task, variant->tasks) {
    const ir_function *function = task->offloaded.function;
    int *operands = NEW_ARRAY(self->arena, int, function->params.count);
    bool knows_more = !task->meta;
    for (int k = 0; k < function->params.count; k++) {
      int number = task->offloaded.sources[k];
      if (!by_param[number]) by_param[number] = 1 + operand_for(self, launch, words, first_word, number);
      operands[k] = by_param[number] - 1;
      knows_more |= list->operands.items[operands[k]].known.has_scalar;
    }
    const task_meta *meta = task->meta;
    if (knows_more && self->flags & LIST_META)
      meta = analyse_task(self->arena, self->arena, function, known_params(self->arena, list, function, operands));
    add_task(self, launch, task, (struct task){function, meta, operands});
  }
}

static void add_whole_use(lister *self, task_meta *meta, int param, const tw_field *field, bool writes) {
  footprint *anywhere = NEW(self->arena, footprint);
  *anywhere = (footprint){writes ? ACCESS_MAY_WRITE : ACCESS_READ, .box = box_of_layout(&field->layout)};
  for (int component = 0; component < field->layout.components; component++)
    PUSH(self->arena, meta->uses,
         (state_use){param, component, writes ? INPUT_PARTIAL : INPUT_READ, writes, .is_loaded = !writes,
                     .footprints = {anywhere, 1, 1}});
}

/* A write from the host, or a copy. Where it falls is not part of a plan's key, so it may be anywhere in the field. */
static void add_host_write(lister *self, const launch *launch, const ir_word *words, int first_word) {
  static const ir_position nowhere = {"", "", 0, 0};
  static const ir_function write = {"host_write", &nowhere}, copy = {"copy", &nowhere};
  int *operands = NEW_ARRAY(self->arena, int, HOST_WRITE_BINDINGS), fields = launch->form->field_count;
  task_meta *meta = NEW(self->arena, task_meta);
  meta->stores = 1;
  for (int k = 0; k < fields; k++) {
    operands[k] = field_operand(self, field_in(words[k]), first_word + k, NULL);
    add_whole_use(self, meta, k, field_in(words[k]), k == 0);
  }
  for (int k = fields; k < HOST_WRITE_BINDINGS; k++)
    operands[k] = add(self, (operand){"value"}, (binding){BIND_WORD, first_word + k});
  const ir_layout *layout = &field_in(words[0])->layout;
  if (layout->structure) add_activation_uses(self->arena, meta, layout);
  add_task(
      self, launch, NULL,
      (task){is_copy(launch) ? &copy : &write, meta, operands, .is_fixed = true, .operand_count = HOST_WRITE_BINDINGS});
}

listing list_tasks(arena *arena, span span, numbering fields, unsigned flags) {
  lister self = {arena, flags, {.launches = span.launches}};
  for (int k = 0; k < fields.count; k++) {
    const tw_field *field = fields.fields[k];
    const char *name = field->buffer.name;
    if (!name && flags & LIST_NAMES) name = arena_printf(arena, "field%d", k);
    add(&self,
        (operand){
            name, {.layout = field->buffer.layout}, .structure = field->structure, .valid_lists = field->valid_lists},
        (binding){BIND_BUFFER, k});
  }
  int task_count = 0;
  for (int k = 0; k < span.count; k++)
    task_count += span.launches[k].variant ? span.launches[k].variant->tasks.count : 1;
  self.listing.origins = NEW_ARRAY(arena, struct origin, task_count);
  for (int k = 0, first_word = 0; k < span.count; first_word += span.launches[k++].form->word_count)
    (span.launches[k].variant ? add_launch : add_host_write)(&self, &span.launches[k], span.words + first_word,
                                                             first_word);
  if (flags & LIST_META) add_cleared_values(arena, &self.listing.list);
  if (flags & LIST_META && self.members.count) add_overlaps(arena, &self.listing.list);
  return self.listing;
}
