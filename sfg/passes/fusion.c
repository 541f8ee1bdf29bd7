/* Fusion: tasks over one iteration space, whose every dependence stays inside an iteration, become one task. Tasks
 * move past unrelated ones to meet. */
#include "sfg/base/bits.h"
#include "sfg/ir/build.h"
#include "sfg/ir/structure.h"
#include "sfg/passes/passes.h"
#include <string.h>

/* Larger tasks gain next to nothing more, and take long to compile. */
enum { MAX_MEMBERS = 64, MAX_SIZE = 2048, MAX_CANDIDATES = 32, NAMES_SPELLED = 4 };
/* Half of what every device has, which leaves room for a reduction's own. */
enum { MAX_FUSED_SHARED_BYTES = 8192 };

typedef struct group {
  int_vector members; /* in the list's order */
  int size;
  ir_word block_sizes; /* as a loop's `bits` */
  int64_t shared_bytes;
} group;

typedef struct fuser {
  pass_context *context;
  const task_list *list;
  VECTOR(group) groups;
  int *group_of;      /* by task */
  bit_rows ancestors; /* by group: the groups that must run before it */
  uint64_t *parents;  /* for the task being placed: its predecessors' groups, */
  uint64_t *beyond;   /* and their ancestors */
  int obstacle;       /* the state that the last refusal was about, or -1 */
} fuser;

/* ---- Legality ---- */

static bool conflict(const state_use *a, const state_use *b) {
  /* Activations commute with each other and with look-ups. */
  if (a->kind != STATE_VALUE) return (a->is_output && b->is_loaded) || (b->is_output && a->is_loaded);
  EACH (x, a->footprints)
    EACH (y, b->footprints)
      if (footprints_conflict(x, y)) return true;
  return false;
}

/* The state on which a dependence between two tasks may cross iterations, or -1. */
static int crossing_state(const task_list *list, const task *a, const task *b) {
  EACH (x, a->meta->uses) {
    int state = state_of(list, a, x);
    EACH (y, b->meta->uses)
      if (state == state_of(list, b, y) && !same_owner(&x->owner, &y->owner) && conflict(x, y)) return state;
  }
  return -1;
}

/* The state of the list that a loop runs over, or -1. */
static int list_state(const task_list *list, const task *task) {
  EACH (use, task->meta->uses)
    if (use->kind == STATE_LIST) return state_of(list, task, use);
  return -1;
}

/* Where a list is built again between two loops, that task keeps them apart. */
static const char *spaces_differ(const task_list *list, const task *first, const task *second) {
  const task_meta *a = first->meta, *b = second->meta;
  if (!a->loop != !b->loop) return "one is serial and the other parallel";
  if (!a->loop) return NULL;
  if (!a->has_range || !b->has_range) return "a range is not known before the task runs";
  if (!boxes_equal(&a->range, &b->range)) return "their ranges differ";
  if (list_state(list, first) != list_state(list, second) ||
      (ir_is_loop_over_field(a->loop) && !ir_same_indices(ir_sparse_layout(first->function, a->loop->param),
                                                          ir_sparse_layout(second->function, b->loop->param))))
    return "they do not visit the same active cells";
  for (int k = 0; k < a->loop->arg_count; k++)
    if (a->loop->args[k]->type != b->loop->args[k]->type) return "their indices have different types";
  return NULL;
}

static ir_word block_sizes_of(const task *task) { return task->meta->loop ? task->meta->loop->bits : 0; }
static int64_t shared_bytes_of(const task *task) { return task->meta->loop ? ir_shared_bytes(task->meta->loop) : 0; }

/* A plain loop can run in any blocks, but runs best as it is unless that saves it a pass over memory. */
static const char *blocks_differ(const fuser *self, int joined, const task *added) {
  const group *group = &self->groups.items[joined];
  ir_word sizes = block_sizes_of(added);
  if (sizes && group->block_sizes && sizes != group->block_sizes) return "their blocks differ";
  if (sizes != group->block_sizes && !bit_test(self->parents, joined))
    return "only one is in blocks, and nothing passes between them";
  return group->shared_bytes + shared_bytes_of(added) > MAX_FUSED_SHARED_BYTES ? "they would share too much memory"
                                                                               : NULL;
}

/* Why a task cannot join a group, or NULL if it can. */
static const char *refusal(fuser *self, int joined, const task *added) {
  const group *group = &self->groups.items[joined];
  const task *tasks = self->list->tasks.items, *first = &tasks[group->members.items[0]];
  self->obstacle = -1;
  if (added->is_fixed || first->is_fixed) return "one is fixed, as a write from the host is";
  if (is_rigid(added) || is_rigid(first)) return "one deactivates, collects or builds a list";
  const char *difference = spaces_differ(self->list, first, added);
  if (!difference) difference = blocks_differ(self, joined, added);
  if (difference) return difference;
  if (added->meta->prints || first->meta->prints) return "one prints";
  if (self->context->disabled & PASS_FUSING_INNER_LOOPS && (added->meta->has_inner_loop || first->meta->has_inner_loop))
    return "one has an inner loop, and the device limits a thread's turns";
  if (bit_test(self->beyond, joined)) return "a third task must run between them";
  EACH (member, group->members) {
    self->obstacle = crossing_state(self->list, &tasks[*member], added);
    if (self->obstacle >= 0) return "a dependence may cross iterations, on ";
  }
  if (group->members.count == MAX_MEMBERS || group->size + added->meta->size > MAX_SIZE)
    return "the fused task would be too large";
  return NULL;
}

/* ---- Grouping ---- */

static int choose_group(fuser *self, int at) {
  const task *added = &self->list->tasks.items[at];
  int last = self->groups.count - 1;
  int first = self->context->disabled & TW_PASS_REORDER ? last : last - MAX_CANDIDATES + 1;
  /* A group that the task depends on comes first: there, values pass in registers. */
  for (int is_parent = 1; is_parent >= 0; is_parent--)
    for (int joined = last; joined >= first && joined >= 0; joined--)
      if (bit_test(self->parents, joined) == is_parent && !refusal(self, joined, added)) return joined;
  return -1;
}

static void note_neighbours(fuser *self, int at) {
  const task *tasks = self->list->tasks.items;
  const char *reason = refusal(self, self->group_of[at - 1], &tasks[at]);
  text *notes = self->context->notes;
  text_printf(notes, "  tasks %d and %d are not fused: %s", tasks[at - 1].source, tasks[at].source,
              reason ? reason : "the later one joined another task");
  if (self->obstacle >= 0) print_state(notes, self->list, self->obstacle);
  text_add(notes, "\n");
}

static void place_task(fuser *self, int at) {
  pass_context *context = self->context;
  int joined = choose_group(self, at), words = self->ancestors.words;
  bool moved = at > 0 && joined != self->group_of[at - 1];
  if (moved && context->notes) note_neighbours(self, at);
  if (joined < 0) {
    joined = self->groups.count;
    PUSH(context->arena, self->groups, (group){0});
  } else {
    context->counts.tasks_fused++;
    context->counts.tasks_reordered += moved;
  }
  group *group = &self->groups.items[joined];
  PUSH(context->arena, group->members, at);
  group->size += self->list->tasks.items[at].meta->size;
  group->block_sizes |= block_sizes_of(&self->list->tasks.items[at]);
  group->shared_bytes += shared_bytes_of(&self->list->tasks.items[at]);
  self->group_of[at] = joined;

  bit_clear(self->parents, joined);
  bits_unite(self->beyond, self->parents, words);
  for (int other = group->members.count == 1 ? joined : 0; other < self->groups.count; other++)
    if (other == joined || bit_test(bit_row(self->ancestors, other), joined))
      bits_unite(bit_row(self->ancestors, other), self->beyond, words);
}

static void form_groups(fuser *self) {
  graph edges = order_of(self->context->arena, self->list);
  int words = self->ancestors.words, next = 0;
  for (int at = 0; at < self->list->tasks.count; at++) {
    memset(self->parents, 0, (size_t)words * sizeof *self->parents);
    memset(self->beyond, 0, (size_t)words * sizeof *self->beyond);
    for (; next < edges.count && edges.items[next].to == at; next++) {
      int parent = self->group_of[edges.items[next].from];
      bit_set(self->parents, parent);
      bits_unite(self->beyond, bit_row(self->ancestors, parent), words);
    }
    place_task(self, at);
  }
}

/* ---- Merging ---- */

static const char *fused_name(arena *arena, const task *tasks, const group *group) {
  text name = {.arena = arena};
  for (int k = 0; k < group->members.count && k < NAMES_SPELLED; k++)
    text_printf(&name, "%s%s", k ? "+" : "", tasks[group->members.items[k]].function->name);
  if (group->members.count > NAMES_SPELLED) text_printf(&name, "+%d_more", group->members.count - NAMES_SPELLED);
  return name.data;
}

/* Gives the fused function a parameter for each of a member's operands, and returns the member's map to them. */
static int *share_params(arena *arena, const task_list *list, const task *member, ir_function *fused,
                         int_vector *operands) {
  int *map = NEW_ARRAY(arena, int, member->function->params.count);
  for (int k = 0; k < member->function->params.count; k++) {
    while (map[k] < operands->count && operands->items[map[k]] != member->operands[k]) map[k]++;
    if (map[k] < operands->count) continue;
    ir_param param = member->function->params.items[k];
    const char *name = list->operands.items[member->operands[k]].name;
    if (name) param.name = name;
    param.tree = list->operands.items[member->operands[k]].tree;
    PUSH(arena, *operands, member->operands[k]);
    PUSH(arena, fused->params, param);
  }
  return map;
}

static task merge(arena *arena, const task_list *list, const group *group) {
  const task *tasks = list->tasks.items, *first = &tasks[group->members.items[0]];
  task fused = {.source = first->source};
  ir_builder builder = ir_start_function(arena, fused_name(arena, tasks, group), first->function->position);
  ir_copier *copiers = NEW_ARRAY(arena, ir_copier, group->members.count);
  int_vector operands = {0};
  /* What comes before a member's loop reads only temporaries that serial tasks wrote, so it may move up. */
  for (int k = 0; k < group->members.count; k++) {
    const task *member = &tasks[group->members.items[k]];
    copiers[k] = (ir_copier){builder, NEW_ARRAY(arena, ir_inst *, member->function->id_count),
                             share_params(arena, list, member, builder.function, &operands), NULL};
    EACH (inst, member->function->body)
      if ((*inst)->op != IR_PARALLEL) ir_rewrite(&copiers[k], *inst);
    PUSH(arena, fused.members, member->source);
  }
  if (first->meta->loop) {
    ir_inst *loop = ir_copy_header(&copiers[0], ir_task_loop(first->function));
    loop->bits = group->block_sizes;
    /* Every member's indices become these, wherever it names them. */
    ir_enter(&builder, &loop->body);
    for (int axis = 0; axis < loop->arg_count / 2; axis++) ir_index(&builder, loop, axis);
    for (int k = 0; k < group->members.count; k++) {
      const ir_inst *own = ir_task_loop(tasks[group->members.items[k]].function);
      copiers[k].map[own->id] = loop;
      ir_rewrite_into(&copiers[k], &own->body, &loop->body);
    }
  }
  rebuild_task(arena, list, &fused, builder.function, operands.items);
  return fused;
}

/* The groups in an order that puts each after its ancestors, and otherwise keeps the order of their first members. */
static int *order_groups(const fuser *self) {
  int count = self->groups.count, *order = NEW_ARRAY(self->context->arena, int, count), first_open = 0;
  uint64_t *placed = NEW_ARRAY(self->context->arena, uint64_t, self->ancestors.words);
  for (int done = 0; done < count; done++) {
    while (bit_test(placed, first_open)) first_open++;
    int next = first_open;
    while (bit_test(placed, next) || !bits_within(bit_row(self->ancestors, next), placed, self->ancestors.words))
      next++;
    bit_set(placed, next);
    order[done] = next;
  }
  return order;
}

void fuse_tasks(pass_context *context, task_list *list) {
  arena *arena = context->arena;
  int count = list->tasks.count, open = 0;
  EACH (task, list->tasks) open += !is_rigid(task);
  if (open < 2) return;
  fuser self = {context, list, .group_of = NEW_ARRAY(arena, int, count),
                .ancestors = bit_rows_create(arena, count + 2, count)};
  self.parents = bit_row(self.ancestors, count);
  self.beyond = bit_row(self.ancestors, count + 1);
  form_groups(&self);

  const int *order = order_groups(&self);
  task *result = NEW_ARRAY(arena, task, self.groups.count);
  for (int k = 0; k < self.groups.count; k++) {
    const group *group = &self.groups.items[order[k]];
    result[k] = group->members.count == 1 ? list->tasks.items[group->members.items[0]] : merge(arena, list, group);
  }
  list->tasks.items = result;
  list->tasks.count = list->tasks.capacity = self.groups.count;
}
