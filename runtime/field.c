/* Creating, describing and destroying fields. */
#include "runtime/context.h"

#include "runtime/staging.h"
#include "sfg/ir/strides.h"
#include "sfg/ir/structure.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DOOMED_BYTES = 64 << 20 };

typedef struct block {
  void *base, *view;
  int64_t bytes;
  int holders;
  bool is_borrowed, is_staging;
  tw_field *tree; /* of sparse memory; it and its structure follow the block */
} block;

static void release_block(tw_context *context, block *block) {
  if (!block || --block->holders) return;
  backend *backend = context->backend;
  if (block->tree)
    backend->table->deallocate_tree(backend, block->base, block->tree->structure);
  else if (!block->is_borrowed)
    backend->table->deallocate(backend, block->base, block->bytes);
  free(block);
}

void field_sketch(tw_field *field, tw_context *context, const ir_placement *placement) {
  static const int first_word[] = {0};
  ir_layout known = ir_static_layout(placement);
  *field = (tw_field){{NULL, &field->layout, placement->place->name},
                      context,
                      ir_layout_digest(&known),
                      .write_form = {2 + known.components, 1, first_word},
                      .holders = 1,
                      .is_apart = placement->place->apart,
                      .whole = field,
                      .layout = placement->layout};
}

static tw_field *place_field(tw_context *context, const ir_placement *placement, block *block) {
  const char *name = placement->place->name;
  size_t name_size = name ? strlen(name) + 1 : 0;
  tw_field *field = malloc(sizeof *field + name_size);
  if (!field) return NULL;
  field_sketch(field, context, placement);
  if (name) field->buffer.name = memcpy(field + 1, name, name_size);
  field->buffer.base = (char *)block->base + placement->byte_offset;
  if (block->view) field->buffer.view = (char *)block->view + placement->byte_offset;
  if (block->view && !block->is_staging && is_on_device(context)) field->loan = LOAN_AT_HOME;
  context->lent_count += field->loan != LOAN_NONE;
  field->is_staging = block->is_staging;
  field->block = block;
  block->holders++;
  if (block->tree) {
    field->whole = block->tree;
    field->buffer.tree = block->base;
    field->layout.structure = block->tree->structure;
  }
  field->next = context->fields;
  if (field->next) field->next->previous = field;
  context->fields = field;
  return field;
}

void field_free(tw_field *field) {
  field->context->lent_count -= field->loan != LOAN_NONE;
  release_block(field->context, field->block);
  *(field->previous ? &field->previous->next : &field->context->fields) = field->next;
  if (field->next) field->next->previous = field->previous;
  if (field->whole != field && !field->layout.structure) field_release(field->whole);
  free(field->home_layout);
  free(field);
}

static bool try_to_allocate(backend *backend, block *self, char reason[MESSAGE_SIZE]) {
  const backend_table *table = backend->table;
  self->base = self->tree ? table->allocate_tree(backend, self->tree->structure, reason)
               : self->is_staging && table->is_device
                   ? table->allocate_staging(backend, self->bytes, &self->view, reason)
                   : table->allocate(backend, self->bytes, reason);
  if (!table->is_device) self->view = self->base;
  return self->base;
}

/* A field that was destroyed keeps its memory until its launches are done, so those are finished before it adds up. */
static tw_status allocate(tw_context *context, block *self, const char *name) {
  char reason[MESSAGE_SIZE];
  bool is_crowded = context->doomed_bytes > max64(MOST_DOOMED_BYTES, self->tree ? 0 : self->bytes);
  if (!is_crowded && try_to_allocate(context->backend, self, reason)) return TW_OK;
  for (int round = !is_crowded; round < 2; round++) {
    tw_status status = round ? finish_all(context) : finish_unheld(context);
    if (status != TW_OK || try_to_allocate(context->backend, self, reason)) return status;
  }
  if (context->backend->breakdown) return unless_broken(context, TW_OK);
  return refuse(TW_ERROR_MEMORY, "field %s%sis too large for memory: it needs %" PRId64 " MiB, and %s",
                name ? name : "", name ? " " : "", (self->bytes >> 20) + (self->bytes % (1 << 20) != 0), reason);
}

/* The memory for a field and the others of its kind in the tree, with one holder. */
static tw_status create_block(tw_context *context, const ir_tree *tree, const ir_placement *field, home home,
                              block **created) {
  size_t structure_size = field->is_sparse ? ir_structure_size(tree->structure) : 0;
  block *self = malloc(sizeof *self + (field->is_sparse ? sizeof(tw_field) + structure_size : 0));
  if (!self) return out_of_memory();
  *self = (block){home.borrowed,
                  home.is_away ? NULL : home.borrowed,
                  field->is_sparse ? tree->structure->bytes : tree->bytes,
                  1,
                  home.borrowed && (home.is_away || !is_on_device(context)),
                  home.is_staging};
  if (field->is_sparse) {
    self->tree = (tw_field *)(void *)(self + 1);
    *self->tree = (tw_field){
        .context = context, .whole = self->tree, .structure = memcpy(self->tree + 1, tree->structure, structure_size)};
  }
  /* A sparse tree goes by a field with values, rather than by the name of a node. */
  while (field->place->is_node && field + 1 < tree->fields.items + tree->fields.count) field++;
  tw_status status = self->is_borrowed ? TW_OK : allocate(context, self, field->place->name);
  if (status == TW_OK)
    *created = self;
  else
    free(self);
  return status;
}

tw_status fields_create(tw_context *context, const ir_tree *tree, home home, tw_field **fields) {
  block *blocks[2] = {0};
  tw_status status = TW_OK;
  int made = 0;
  for (; made < tree->fields.count; made++) {
    const ir_placement *placement = &tree->fields.items[made];
    block **shared = &blocks[placement->is_sparse];
    if (!*shared) status = create_block(context, tree, placement, home, shared);
    if (status == TW_OK && !(fields[made] = place_field(context, placement, *shared))) status = out_of_memory();
    if (status != TW_OK) break;
    fields[made]->member = made;
  }
  while (status != TW_OK && made) field_free(fields[--made]);
  for (int k = 0; k < COUNT_OF(blocks); k++) release_block(context, blocks[k]);
  return status;
}

tw_status field_create_view(tw_field *whole, const ir_placement *placement, tw_field **view) {
  *view = place_field(whole->context, placement, whole->block);
  if (!*view) return out_of_memory();
  (*view)->whole = whole;
  (*view)->member = (int)placement->layout.type;
  whole->holders++;
  return TW_OK;
}

typedef struct creation {
  tw_context *context;
  const char *name;
  const tw_field_info *info;
  home home;
  tw_field **field;
  tw_status status;
} creation;

static void lay_out(arena *scratch, void *data) {
  creation *self = data;
  ir_tree tree = ir_lay_out(scratch, ir_simple_tree(scratch, self->name, self->info));
  if ((uintptr_t)self->home.borrowed % (uintptr_t)ir_type_size((ir_type)self->info->type))
    fail(scratch->failure, TW_ERROR_ARGUMENT, "the data is not aligned for %s",
         ir_type_name((ir_type)self->info->type));
  ir_layout *layout = &tree.fields.items->layout, *home_layout = NULL;
  if (self->home.strides) {
    ir_layout strided = ir_stride_layout(scratch, tree.fields.items, self->home.strides);
    if (self->home.is_away || !is_on_device(self->context))
      *layout = strided;
    else if ((home_layout = malloc(sizeof strided)))
      *home_layout = strided;
    else
      fail(scratch->failure, TW_ERROR_MEMORY, "out of memory");
  }
  tw_field *field = NULL;
  self->status = fields_create(self->context, &tree, self->home, &field);
  if (!field) {
    free(home_layout);
    return;
  }
  field->home_layout = home_layout;
  *self->field = field;
}

tw_status field_create(tw_context *context, const char *name, const tw_field_info *info, home home, tw_field **field) {
  creation work = {context, name, info, home, field};
  tw_status status = with_scratch(lay_out, &work);
  return status == TW_OK ? work.status : status;
}

void field_abandon(tw_field *field) {
  if (field->whole->used_at > field->context->finished_ticket && !field->block->is_borrowed)
    field->context->doomed_bytes += field->block->bytes / field->block->holders;
  field_release(field);
}

/* ---- The public calls ---- */

static tw_status create(tw_context *context, const char *name, const tw_field_info *info, home home, tw_field **field) {
  ENTER(context);
  tw_status status = field_create(context, name, info, home, field);
  context_unlock(context);
  return status;
}

tw_status tw_field_create_from(tw_context *context, const char *name, const tw_field_info *info, tw_field **field) {
  REFUSE_NULL(context);
  REFUSE_NULL(info);
  REFUSE_NULL(field);
  REFUSE_SIZE(info, tw_field_info, offset);
  return create(context, name, info, (home){0}, field);
}

tw_status tw_field_wrap(tw_context *context, const char *name, const tw_field_info *info, void *data,
                        tw_field **field) {
  REFUSE_NULL(context);
  REFUSE_NULL(info);
  REFUSE_NULL(data);
  REFUSE_NULL(field);
  REFUSE_SIZE(info, tw_field_info, offset);
  return create(context, name, info, (home){data}, field);
}

tw_status tw_field_wrap_strided(tw_context *context, const char *name, const tw_field_info *info, void *data,
                                const int64_t *strides, tw_field **field) {
  REFUSE_NULL(context);
  REFUSE_NULL(info);
  REFUSE_NULL(data);
  REFUSE_NULL(strides);
  REFUSE_NULL(field);
  REFUSE_SIZE(info, tw_field_info, offset);
  return create(context, name, info, (home){data, .strides = strides}, field);
}

tw_status tw_field_create(tw_context *context, const char *name, tw_type type, int axes, const int64_t *shape,
                          tw_field **field) {
  REFUSE_NULL(context);
  REFUSE_NULL(field);
  if (axes > 0) REFUSE_NULL(shape);
  tw_field_info info = {sizeof info, type, .axes = axes};
  for (int axis = 0; axes <= TW_MAX_AXES && axis < axes; axis++) info.shape[axis] = shape[axis];
  return tw_field_create_from(context, name, &info, field);
}

void tw_field_destroy(tw_field *field) {
  if (!field || is_inherited(field->context)) return;
  tw_context *context = field->context;
  if (is_own_task(context)) {
    crew_defer(context, (farewell){field});
    return;
  }
  context_lock(context);
  drop_deadline(context);
  if (field->loan == LOAN_CHANGED) take_back(field);
  field_abandon(field);
  context_unlock(context);
}

tw_status tw_field_describe(const tw_field *field, tw_field_info *info) {
  REFUSE_NULL(field);
  REFUSE_NULL(info);
  REFUSE_SIZE(info, tw_field_info, offset);
  const ir_layout *layout = &field->layout;
  *info = (tw_field_info){info->size,      (tw_type)layout->type, layout->components, layout->axes,
                          field->is_apart, layout->is_array,      layout->structure,  layout->is_node};
  for (int axis = 0; axis < layout->axes; axis++) {
    info->shape[axis] = layout->axis[axis].extent;
    info->offset[axis] = layout->axis[axis].begin;
  }
  return TW_OK;
}
