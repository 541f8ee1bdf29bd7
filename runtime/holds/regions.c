/* Checking and staging a host task's regions. */
#include "runtime/holds/regions.h"

#include "runtime/cells.h"
#include "runtime/context.h"
#include "runtime/staging.h"

#include <math.h>

static bool reduces(const part *own) { return own->access >= TW_REDUCE_ADD; }

tw_status take_region(const tw_context *context, const char *name, const tw_region *region, part *parts, int number) {
  part *own = &parts[number];
  tw_field *field = own->field = region->field;
  own->access = region->access;
  if (!field || field->context != context)
    return refuse(TW_ERROR_ARGUMENT, "region %d of host task %s has %s", number, name,
                  field ? "a field of another context" : "no field");
  if (own->access < TW_READ || own->access > TW_REDUCE_MAX)
    return refuse(TW_ERROR_ARGUMENT, "region %d of host task %s has no tw_access", number, name);
  tw_status status = cells_of_region(field, region->box, own->access != TW_READ, &own->cells, &own->bytes);
  if (status != TW_OK) return status;
  for (const part *other = parts; other < own && own->bytes; other++)
    if (other->field == field && other->bytes && (own->access != TW_READ || other->access != TW_READ) &&
        boxes_meet(&own->cells, &other->cells))
      return refuse(TW_ERROR_ARGUMENT,
                    "regions %td and %d of host task %s overlap in %s, and one is written; declare those cells "
                    "once, as TW_MAY_WRITE",
                    other - parts, number, name, field_name(field));
  return TW_OK;
}

bool needs_staging(const part *own) {
  return own->bytes &&
         (is_on_device(own->field->context) || reduces(own) || !is_contiguous(&own->field->layout, &own->cells));
}

tw_status queue_input(const part *own) {
  return own->staging && sees_contents(own) ? queue_box(own->field, own->staging, HOST_READ) : TW_OK;
}

void start_reduction(const part *own) {
  if (!own->staging || !reduces(own)) return;
  own->staging->reduction = own->access;
  ir_type type = own->field->layout.type;
  static const double floats[] = {-0.0, 1, INFINITY, -INFINITY};
  ir_word identity = ir_is_float(type)              ? ir_from_double(type, floats[own->access - TW_REDUCE_ADD])
                     : own->access == TW_REDUCE_MIN ? ir_greatest(type)
                     : own->access == TW_REDUCE_MAX ? ir_least(type)
                                                    : own->access == TW_REDUCE_MUL;
  for (size_t at = 0; at < own->bytes; at += (size_t)ir_type_size(type))
    ir_write(type, (char *)own->staging->buffer.view + at, identity);
}

tw_status queue_output(const part *own) {
  if (!own->staging || own->access == TW_READ) return TW_OK;
  return queue_box(own->field, own->staging, reduces(own) ? HOST_ADD + (own->access - TW_REDUCE_ADD) : HOST_MERGE);
}

tw_view view_of(const part *own) {
  static uint64_t nowhere;
  return (tw_view){own->staging ? own->staging->buffer.view
                   : own->bytes ? first_cell(own->field, &own->cells)
                                : &nowhere,
                   own->bytes};
}
