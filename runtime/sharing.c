/* Memory that other libraries use too: DLPack's tensors, and the caller's own CUDA streams. */
#include "runtime/sharing.h"

#include "runtime/context.h"
#include "runtime/staging.h"

#include <inttypes.h>

/* ---- Streams ---- */

static tw_status join_stream(tw_context *context, void *stream, bool inwards) {
  backend *backend = context->backend;
  char message[MESSAGE_SIZE];
  if (!backend->table->join_stream)
    return refuse(TW_ERROR_BACKEND, "the %s back end has no CUDA streams", backend->table->name);
  bool is_joined = backend->table->join_stream(backend, stream, inwards, message);
  return unless_broken(context, is_joined ? TW_OK : refuse(TW_ERROR_ARGUMENT, "%s", message));
}

tw_status tw_wait_for_stream(tw_context *context, void *stream) {
  REFUSE_NULL(context);
  ENTER(context);
  tw_status status = join_stream(context, stream, true);
  context_unlock(context);
  return status;
}

/* Until the device has the launches that use the field, or with NULL all launches. */
static tw_status start_on_device(tw_context *context, tw_field *field) {
  tw_status status = window_flush(context, false);
  if (status == TW_OK) status = field ? finish_held(field, NULL, true) : holds_await(context, NULL);
  return status == TW_OK ? queue_await(context, field ? field->used_at : UINT64_MAX - 1) : status;
}

tw_status tw_stream_wait(tw_context *context, void *stream) {
  REFUSE_NULL(context);
  ENTER(context);
  tw_status status = context->backend->table->join_stream ? start_on_device(context, NULL) : TW_OK;
  if (status == TW_OK) status = join_stream(context, stream, false);
  context_unlock(context);
  return status;
}

/* ---- Shared fields ---- */

static void report_unless_ok(tw_context *context, tw_status status) {
  if (status != TW_OK) report_failure(&context->reports, status, "%s", tw_last_error());
}

void share_before(tw_context *context) {
  context->has_used_shared = true;
  if (context->backend->table->join_stream) report_unless_ok(context, join_stream(context, NULL, true));
}

static tw_status hand_back(tw_field *field) {
  return field->buffer.view ? finish_for_host(field, NULL, true) : start_on_device(field->context, field);
}

/* Only a host task may outlast the caller's patience. */
tw_status share_after(tw_context *context) {
  if (!context->holds.count) drop_deadline(context);
  tw_status status = TW_OK;
  for (int k = 0; k < context->shared.count && status == TW_OK; k++)
    if (context->shared.items[k]->used_at > context->shared_ticket) status = hand_back(context->shared.items[k]);
  if (status == TW_ERROR_TIMEOUT) return status;
  if (status == TW_OK && context->backend->table->join_stream) status = join_stream(context, NULL, false);
  report_unless_ok(context, status);
  context->shared_ticket = window_last_ticket(&context->window);
  context->has_used_shared = false;
  return TW_OK;
}

static tw_status refuse_private(const tw_field *field) {
  return refuse(TW_ERROR_BACKEND, "the %s back end cannot share the memory of %s; copy it instead",
                field->context->backend->table->name, field_name(field));
}

static tw_status start_sharing(tw_field *field) {
  tw_context *context = field->context;
  if (field->layout.structure)
    return refuse(TW_ERROR_ARGUMENT, "%s is sparse, so its memory cannot be shared", field_name(field));
  if (!field->buffer.view && !context->backend->table->join_stream) return refuse_private(field);
  if (!RESERVE(context->shared, 1)) return out_of_memory();
  tw_status status = hand_back(field);
  if (status == TW_OK && !field->buffer.view) status = join_stream(context, NULL, false);
  if (status != TW_OK || field->sharers++) return status;
  field->holders++;
  context->shared.items[context->shared.count++] = field;
  return TW_OK;
}

tw_status tw_field_share(tw_field *field) {
  REFUSE_NULL(field);
  ENTER(field->context);
  tw_status status = start_sharing(field);
  context_unlock(field->context);
  return status;
}

void tw_field_unshare(tw_field *field) {
  if (!field || is_inherited(field->context)) return;
  tw_context *context = field->context;
  if (is_own_task(context)) {
    crew_defer(context, (farewell){.shared = field});
    return;
  }
  context_lock(context);
  if (field->sharers && !--field->sharers) {
    int k = 0;
    while (context->shared.items[k] != field) k++;
    context->shared.items[k] = context->shared.items[--context->shared.count];
    /* What the other user has queued comes before the memory's next use. */
    if (!field->buffer.view) report_unless_ok(context, join_stream(context, NULL, true));
    field_release(field);
  }
  context_unlock(context);
}

/* ---- Tensors ---- */

enum { CODE_INT, CODE_UINT, CODE_FLOAT };

static uint8_t code_of(ir_type type) {
  return ir_is_float(type) ? CODE_FLOAT : ir_is_signed(type) ? CODE_INT : CODE_UINT;
}

static tw_status describe_tensor(const tw_tensor *tensor, int components, tw_field_info *info, int64_t *strides) {
  for (ir_type type = IR_I8; type <= IR_F64; type++)
    if (tensor->dtype.code == code_of(type) && tensor->dtype.bits == 8 * ir_type_size(type)) info->type = (tw_type)type;
  if (!info->type || tensor->dtype.lanes != 1)
    return refuse(TW_ERROR_ARGUMENT,
                  "the tensor's type (DLPack code %d, %d bits, %d lanes) is none of i8 to u64, f32 and f64",
                  tensor->dtype.code, tensor->dtype.bits, tensor->dtype.lanes);
  info->axes = tensor->ndim - (components != 0);
  if (info->axes < 0 || info->axes > TW_MAX_AXES || (tensor->ndim && !tensor->shape))
    return refuse(TW_ERROR_ARGUMENT, "the tensor has %d axes%s, but a field has 0 to %d", tensor->ndim,
                  tensor->shape ? "" : " and no shape", TW_MAX_AXES);
  if (components && tensor->shape[info->axes] != components)
    return refuse(TW_ERROR_ARGUMENT, "the tensor's last axis has %" PRId64 " values, but a cell has %d components",
                  tensor->shape[info->axes], components);
  info->array = true;
  strides[info->axes] = 1;
  int64_t packed = 1;
  for (int axis = tensor->ndim - 1; axis >= 0; axis--) {
    strides[axis] = tensor->strides ? tensor->strides[axis] : packed;
    info->array &= strides[axis] == packed || tensor->shape[axis] <= 1;
    if (axis < info->axes) info->shape[axis] = tensor->shape[axis];
    if (__builtin_mul_overflow(packed, tensor->shape[axis], &packed))
      return refuse(TW_ERROR_MEMORY, "the tensor is too large for any memory");
  }
  info->array = (info->array || !packed) && info->axes;
  return TW_OK;
}

tw_status tw_field_import(tw_context *context, const char *name, const tw_tensor *tensor, int components,
                          tw_field **field) {
  REFUSE_NULL(context);
  REFUSE_NULL(tensor);
  REFUSE_NULL(field);
  tw_field_info info = {sizeof info, .components = components};
  int64_t strides[TW_MAX_AXES + 1];
  tw_status status = describe_tensor(tensor, components, &info, strides);
  if (status != TW_OK) return status;
  const backend *backend = context->backend;
  bool is_away = tensor->device.type != TW_DEVICE_CPU && tensor->device.type != TW_DEVICE_CUDA_HOST;
  if (is_away && (tensor->device.type != TW_DEVICE_CUDA || !backend->table->join_stream ||
                  tensor->device.id != backend->device_number))
    return refuse(TW_ERROR_ARGUMENT,
                  "the tensor is on device %d of DLPack's type %d, which this %s context cannot reach",
                  tensor->device.id, tensor->device.type, backend->table->name);
  static uint64_t nowhere;
  bool is_empty = false;
  for (int axis = 0; axis < info.axes; axis++) is_empty |= !info.shape[axis];
  if (!is_empty) REFUSE_NULL(tensor->data);
  home home = {(char *)tensor->data + tensor->byte_offset, .strides = info.array ? NULL : strides, .is_away = is_away};
  ENTER(context);
  status = field_create(context, name, &info, is_empty ? (struct home){&nowhere} : home, field);
  context_unlock(context);
  return status;
}

tw_status tw_field_export(const tw_field *field, tw_tensor *tensor, int64_t shape[TW_MAX_AXES + 1],
                          int64_t strides[TW_MAX_AXES + 1]) {
  REFUSE_NULL(field);
  REFUSE_NULL(tensor);
  REFUSE_NULL(shape);
  REFUSE_NULL(strides);
  const backend *backend = field->context->backend;
  const ir_layout *layout = view_layout(field);
  bool is_blocked = layout->structure;
  for (int axis = 0; axis < layout->axes; axis++) is_blocked |= layout->axis[axis].digit_count > 1;
  if (is_blocked)
    return refuse(TW_ERROR_ARGUMENT, "%s is %s, so no strides describe it; copy it instead", field_name(field),
                  layout->structure ? "sparse" : "laid out in blocks");
  if (!field->buffer.view && !backend->table->join_stream) return refuse_private(field);
  for (int axis = 0; axis < layout->axes; axis++) {
    shape[axis] = layout->axis[axis].extent;
    strides[axis] = layout->axis[axis].digit_count ? layout->axis[axis].digits[0].stride : 1;
  }
  shape[layout->axes] = layout->components;
  strides[layout->axes] = layout->component_stride;
  *tensor = (tw_tensor){
      field->buffer.view ? field->buffer.view : field->buffer.base,
      {field->buffer.view ? TW_DEVICE_CPU : TW_DEVICE_CUDA, field->buffer.view ? 0 : backend->device_number},
      layout->axes + (layout->components > 1),
      {code_of(layout->type), (uint8_t)(8 * ir_type_size(layout->type)), 1},
      shape,
      strides};
  return TW_OK;
}
