/* Launching a kernel or a program. */
#include "runtime/context.h"
#include "runtime/future.h"
#include "runtime/mapping/pointers.h"
#include "runtime/programs/performance.h"
#include "runtime/staging.h"

#include <stdlib.h>

/* ---- Arguments ---- */

enum { TYPE_TEXT_SIZE = 64 };

/* As the kernel language writes it. */
static const char *field_type(char text[TYPE_TEXT_SIZE], ir_type type, int components, int axes) {
  char vector[16] = "";
  if (components > 1) snprintf(vector, sizeof vector, "x%d", components);
  if (axes)
    snprintf(text, TYPE_TEXT_SIZE, "%s%s[%.*s]", ir_type_name(type), vector, axes - 1, ",,,,,,,");
  else
    snprintf(text, TYPE_TEXT_SIZE, "&%s%s", ir_type_name(type), vector);
  return text;
}

static tw_status refuse_argument(const tw_kernel *kernel, int number, const tw_arg *arg) {
  const ir_param *param = &kernel->function->params.items[number];
  char wanted[TYPE_TEXT_SIZE], type[TYPE_TEXT_SIZE], given[MESSAGE_SIZE / 2] = "not made by a tw_arg_ function";
  const tw_field *field = arg->kind == TW_ARG_FIELD ? arg->as.field : NULL;
  if (field && field->context != kernel->module->context)
    snprintf(given, sizeof given, "a field of another context");
  else if (field)
    snprintf(given, sizeof given, "%s, a field %s", field->buffer.name ? field->buffer.name : "unnamed",
             field_type(type, field->layout.type, field->layout.components, field->layout.axes));
  else if (arg->kind == TW_ARG_FIELD)
    snprintf(given, sizeof given, "a NULL field");
  else if (arg->kind == TW_ARG_SCALAR && arg->type >= TW_I8 && arg->type <= TW_F64)
    snprintf(given, sizeof given, "a scalar %s", ir_type_name((ir_type)arg->type));
  else if (arg->kind == TW_ARG_MAPPED)
    snprintf(given, sizeof given, "a pointer");
  if (param->is_pointer)
    return refuse(TW_ERROR_ARGUMENT, "argument %d of %s (%s) must be a pointer, from tw_arg_mapped, but is %s",
                  number + 1, kernel->name, param->name, given);
  return refuse(TW_ERROR_ARGUMENT, "argument %d of %s (%s) must be a %s %s, but is %s", number + 1, kernel->name,
                param->name, param->is_field ? "field" : "scalar",
                param->is_field ? field_type(wanted, param->type, param->components, param->axes)
                                : ir_type_name(param->type),
                given);
}

static bool suits(const tw_context *context, const ir_param *param, const tw_arg *arg) {
  if (param->is_pointer) return arg->kind == TW_ARG_MAPPED;
  if (!param->is_field) return arg->kind == TW_ARG_SCALAR && (ir_type)arg->type == param->type;
  const tw_field *field = arg->kind == TW_ARG_FIELD ? arg->as.field : NULL;
  return field && field->context == context && field->layout.type == param->type &&
         field->layout.components == param->components && field->layout.axes == param->axes;
}

static tw_status take_arguments(const tw_kernel *kernel, const tw_arg *args, ir_word *words) {
  for (int k = 0; k < kernel->info.parameter_count; k++) {
    const ir_param *param = &kernel->function->params.items[k];
    if (!suits(kernel->module->context, param, &args[k])) return refuse_argument(kernel, k, &args[k]);
    words[k] = param->is_field         ? (uintptr_t)args[k].as.field
               : param->type == IR_F32 ? ir_read(IR_F32, &args[k].as.f32)
                                       : ir_wrap(param->type, args[k].as.u);
  }
  bind_globals(kernel, words);
  return kernel->targets ? bind_pointers(kernel, words) : TW_OK;
}

/* ---- Queueing ---- */

void push_launch(tw_context *context, variant *variant, tw_field *future, int step, bool is_counted) {
  const tw_kernel *kernel = variant->kernel;
  ir_word *words = window_next_words(&context->window);
  count_launch(context, variant, words, is_counted);
  variant_observe(variant, words);
  future_use use = !future ? FUTURE_NONE : kernel->result_word >= 0 ? FUTURE_OF_RESULT : FUTURE_OF_END;
  window_push(context, (launch){&kernel->form, variant, future, use, step});
}

/* Leaves the words as the window's next. */
static tw_status spell(tw_kernel *kernel, const tw_arg *args, variant **variant) {
  window *window = &kernel->module->context->window;
  tw_status status = window_reserve(kernel->module->context, 1, kernel->form.word_count);
  if (status == TW_OK) status = take_arguments(kernel, args, window_next_words(window));
  return status == TW_OK ? variant_for(kernel, window_next_words(window), variant) : status;
}

/* A launch that prints gets a future even if none is asked for, since it is waited for. */
static tw_status queue_kernel(tw_kernel *kernel, const tw_arg *args, bool *prints, bool with_future,
                              tw_field **future) {
  /* Making a future may flush, so it comes before the words. */
  tw_status status = with_future ? future_create(kernel, future) : TW_OK;
  variant *variant;
  if (status == TW_OK) status = spell(kernel, args, &variant);
  if (status != TW_OK) return status;
  *prints = variant->prints;
  if (*prints && !with_future) return queue_kernel(kernel, args, prints, true, future);
  push_launch(kernel->module->context, variant, *future, 0, true);
  return TW_OK;
}

tw_status queue_own_kernel(tw_kernel *kernel, const tw_arg *args) {
  variant *variant;
  tw_status status = spell(kernel, args, &variant);
  if (status == TW_OK) push_launch(kernel->module->context, variant, NULL, 0, false);
  return status;
}

static tw_status lend_arguments(tw_context *context, const tw_arg *args, size_t count) {
  tw_status status = TW_OK;
  for (const tw_arg *arg = args; context->lent_count && status == TW_OK && arg < args + count; arg++)
    if (arg->kind == TW_ARG_FIELD && arg->as.field && arg->as.field->context == context) status = lend(arg->as.field);
  return status;
}

static tw_status queue_program(tw_kernel *program, const tw_arg *args, bool *prints, tw_field **future) {
  ir_word *words = calloc((size_t)program->form.word_count + 1, sizeof *words);
  tw_status status = words ? take_arguments(program, args, words) : out_of_memory();
  if (status == TW_OK) status = future_create(program, future);
  if (status == TW_OK) status = start_program(program, words, *future, prints);
  free(words);
  return status;
}

tw_status tw_launch_async(tw_kernel *kernel, const tw_arg *args, size_t count, tw_future **future) {
  REFUSE_NULL(kernel);
  if (count != (size_t)kernel->info.parameter_count)
    return refuse(TW_ERROR_ARGUMENT, "%s takes %d argument%s, but got %zu", kernel->name, kernel->info.parameter_count,
                  kernel->info.parameter_count == 1 ? "" : "s", count);
  if (count) REFUSE_NULL(args);
  tw_context *context = kernel->module->context;
  ENTER(context);
  bool prints = false;
  tw_field *cell = NULL;
  tw_status status = lend_arguments(context, args, count);
  if (status == TW_OK)
    status = kernel->agenda ? queue_program(kernel, args, &prints, &cell)
                            : queue_kernel(kernel, args, &prints, future, &cell);
  /* The launch is taken. If memory or patience is too short to go on with it now, the next flush or wait does. */
  if (status == TW_OK && context->options.sync && !is_on_device(context))
    finish_all(context);
  else if (status == TW_OK && prints)
    finish_with_field(cell, false);
  else if (status == TW_OK && context->options.sync)
    window_flush(context, false);
  else if (status == TW_OK)
    window_flush_if_full(context);
  if (status == TW_OK && future)
    *future = (tw_future *)cell;
  else if (cell)
    field_release(cell);
  (prints ? unlock_and_tell : context_unlock)(context);
  return status;
}
