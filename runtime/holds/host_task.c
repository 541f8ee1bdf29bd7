/* Queueing a host task. */
#include "runtime/context.h"
#include "runtime/holds/regions.h"
#include "runtime/staging.h"

#include <stdlib.h>
#include <string.h>

typedef struct request {
  tw_context *context;
  const char *name;
  tw_host_function *function;
  void *user;
  part *parts, *end;
  bool is_staged;
} request;

#define EACH_PART(each, self) for (part *each = (self)->parts; each < (self)->end; each++)

/* ---- Staged regions ---- */

static tw_status stage_inputs(request *self) {
  tw_status status = TW_OK;
  EACH_PART (own, self) {
    if (status != TW_OK || !needs_staging(own)) continue;
    self->is_staged = true;
    status = lend(own->field);
    if (status == TW_OK) status = staging_for_box(own->field, &own->cells, &own->staging);
    if (status == TW_OK) start_reduction(own);
    if (status == TW_OK) status = queue_input(own);
  }
  return status;
}

/* Should this fail, the launches that it has queued are dropped. */
static tw_status stage_outputs(const request *self, const hold *task) {
  tw_context *context = self->context;
  tw_status status = TW_OK;
  context->holds.copying_for = task;
  EACH_PART (own, self)
    if (status == TW_OK) status = queue_output(own);
  if (status == TW_OK) status = window_flush(context, false);
  if (status != TW_OK) window_drop(&context->window);
  context->holds.copying_for = NULL;
  return status;
}

/* ---- The task ---- */

/* A staged region is claimed too, so that tasks come in the same order wherever their cells are. */
static tw_status gather(const request *self) {
  claim_list *claims = &self->context->holds.claims;
  claims->count = 0;
  if (!RESERVE(*claims, 2 * (int)(self->end - self->parts))) return out_of_memory();
  EACH_PART (own, self) {
    if (own->staging) {
      claim_set(&claims->items[claims->count++], own->staging, NULL, true);
      claim_set_staged(&claims->items[claims->count++], own->field, own->staging, own->access != TW_READ);
    } else if (own->bytes) {
      claim_set(&claims->items[claims->count++], own->field, &own->cells, own->access != TW_READ);
    }
  }
  return holds_gather_blockers(self->context, !claims->count);
}

static hold *make_task(const request *self) {
  size_t views = (size_t)(self->end - self->parts) * sizeof(tw_view), name = strlen(self->name) + 1;
  hold *task = hold_allocate(&self->context->holds, sizeof(errand) + views + name);
  if (!task) return NULL;
  errand *own = task->errand;
  *own = (errand){NULL, self->function, self->user};
  own->name = memcpy((char *)own->views + views, self->name, name);
  EACH_PART (each, self) {
    own->views[each - self->parts] = view_of(each);
    task->staged_bytes += each->staging ? (int64_t)each->bytes : 0;
  }
  hold_take_ticket(self->context, task, !task->claim_count);
  return task;
}

static tw_status queue_task(request *self) {
  tw_context *context = self->context;
  tw_status status = make_way_for_task(context);
  if (status == TW_OK) status = stage_inputs(self);
  if (status == TW_OK && context->window.count) status = window_flush(context, false);
  if (status == TW_OK) status = gather(self);
  if (status != TW_OK) return status;
  hold *task = make_task(self);
  if (!task) return out_of_memory();
  hold_add(context, task, self->is_staged);
  if (self->is_staged) {
    status = stage_outputs(self, task);
    hold_open(context, task, status != TW_OK);
  }
  context->deadline = 0;
  if (status == TW_OK && context->options.sync) finish_all(context);
  return status;
}

tw_status tw_host_task(tw_context *context, const char *name, tw_host_function *function, void *user,
                       const tw_region *regions, size_t count) {
  REFUSE_NULL(context);
  REFUSE_NULL(function);
  if (count) REFUSE_NULL(regions);
  if (count > TW_MAX_REGIONS)
    return refuse(TW_ERROR_ARGUMENT, "a host task has at most %d regions, not %zu", TW_MAX_REGIONS, count);
  ENTER(context);
  part parts[count + 1];
  request self = {context, name ? name : "with no name", function, user, parts, parts + count};
  memset(parts, 0, count * sizeof *parts);
  tw_status status = TW_OK;
  for (int k = 0; k < (int)count && status == TW_OK; k++)
    status = take_region(context, self.name, &regions[k], parts, k);
  if (status == TW_OK) status = queue_task(&self);
  EACH_PART (own, &self)
    if (own->staging) field_release(own->staging);
  context_unlock(context);
  return status;
}
