/* Turns a `field`, an `array` or a `layout` into an SNode tree, and lays it out. */
#include "sfg/ir/parse/translator.h"

static int64_t translate_integer(translator *self, const expression *node, const char *what) {
  exact_integer whole = value_integer(self, node->at, translate_expression(self, node), what);
  if (whole != (int64_t)whole) REFUSE(self, node->at, "%s must fit in i64", what);
  return (int64_t)whole;
}

static void describe_place(translator *self, const layout_node *node, ir_snode *leaf) {
  leaf->name = node->field->name->name;
  leaf->type = node->field->type.scalar;
  leaf->components = component_count(node->field->type);
  leaf->apart = node->apart;
  leaf->is_array = node->is_array;
  leaf->is_node = node->is_node;
  for (int axis = 0; axis < node->offsets.count; axis++)
    leaf->offset[axis] = translate_integer(self, node->offsets.items[axis], "an offset");
}

static int64_t translate_option(translator *self, const expression *node, const char *what) {
  int64_t number = node ? translate_integer(self, node, what) : 0;
  if (node && number < 1) REFUSE(self, node->at, "%s must be 1 or more", what);
  return number;
}

static ir_snode *translate_node(translator *self, const layout_node *node) {
  ir_snode *result = NEW(self->file->arena, ir_snode);
  result->kind = node->kind;
  result->capacity = translate_option(self, node->capacity, "a capacity");
  result->chunk = translate_option(self, node->chunk, "a chunk's size");
  if (node->kind == IR_SNODE_PLACE) describe_place(self, node, result);
  for (int axis = 0; axis < TW_MAX_AXES; axis++) {
    if (!node->sizes[axis]) continue;
    result->axis_set |= 1U << axis;
    result->size[axis] = translate_integer(self, node->sizes[axis], "a size");
    if (result->size[axis] < 0) REFUSE(self, node->sizes[axis]->at, "a size cannot be negative");
  }
  EACH (child, node->children) PUSH(self->file->arena, result->children, translate_node(self, *child));
  return result;
}

typedef struct layout_job {
  arena *arena;
  const ir_snode *root;
  ir_tree tree;
} layout_job;

static void lay_out(void *data) {
  layout_job *job = data;
  job->tree = ir_lay_out(job->arena, job->root);
}

/* ir_lay_out knows no positions, so its failure is caught and raised again with one. */
ir_tree translate_tree(translator *self, const layout_node *root) {
  ir_snode *top = translate_node(self, root);
  top->pool_bytes = self->pool_bytes;
  layout_job job = {self->file->arena, top};
  failure *outer = job.arena->failure, inner;
  job.arena->failure = &inner;
  tw_status status = attempt(&inner, lay_out, &job);
  job.arena->failure = outer;
  if (status == TW_ERROR_MEMORY)
    fail(outer, status, "%s:%d:%d: %s", self->file->name, root->at.line, root->at.column, inner.message);
  if (status != TW_OK) REFUSE(self, root->at, "%s", inner.message);
  return job.tree;
}
