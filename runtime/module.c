/* Loading modules, and finding what they declare. */
#include "runtime/context.h"
#include "sfg/lower/blocks/blocks.h"
#include "sfg/offload/prepare.h"

#include <stdlib.h>
#include <string.h>

enum { NAMES_LISTED = 12, MOST_LOCAL_KIB = 256 };

typedef struct loading {
  tw_module *module;
  const char *name, *source;
  const ir_module *parsed;
} loading;

/* They are on the stack of whichever thread runs the kernel. */
static void check_local_arrays(arena *scratch, const ir_function *kernel) {
  int64_t bytes = 0;
  ir_block all = ir_flatten(scratch, &kernel->body);
  EACH (each, all) {
    if ((*each)->op == IR_LOCAL && !ir_is_shared_array(*each)) bytes += (*each)->part * ir_type_size((*each)->type);
    if (bytes > MOST_LOCAL_KIB << 10)
      ir_refuse(scratch, TW_ERROR_SOURCE, (*each)->position,
                "the local arrays of %s take more than %d KiB; use a field", kernel->name, MOST_LOCAL_KIB);
  }
}

static tw_kernel_info describe(arena *arena, const ir_function *written) {
  tw_parameter *parameters = NEW_ARRAY(arena, tw_parameter, written->params.count);
  tw_kernel_info info = {.parameters = parameters, (tw_type)written->result_type, written->result_count};
  EACH (param, written->params)
    if (param->role == IR_ROLE_ARGUMENT)
      parameters[info.parameter_count++] = (tw_parameter){param->name,
                                                          param->is_pointer ? TW_ARG_MAPPED
                                                          : param->is_field ? TW_ARG_FIELD
                                                                            : TW_ARG_SCALAR,
                                                          (tw_type)param->type};
  return info;
}

static tw_kernel make_launchable(tw_module *module, const ir_function *written, const ir_function *function) {
  int *field_words = NEW_ARRAY(&module->arena, int, function->params.count);
  tw_kernel kernel = {module,
                      function->name,
                      function,
                      .info = describe(&module->arena, written),
                      .seed_word = -1,
                      .result_word = -1,
                      .form = {function->params.count, 0, field_words}};
  for (int k = 0; k < function->params.count; k++) {
    const ir_param *param = &function->params.items[k];
    if (param->is_pointer && !kernel.targets)
      kernel.targets = NEW_ARRAY(&module->arena, mapping *, function->params.count);
    if (param->role == IR_ROLE_SEED) kernel.seed_word = k;
    if (param->role == IR_ROLE_RESULT)
      kernel.result_word = k;
    else if (param->is_field)
      field_words[kernel.form.field_count++] = k;
  }
  return kernel;
}

/* A program's own arithmetic is exact, so that it does not matter whether the thread or a kernel does it. */
static tw_kernel make_kernel(tw_module *module, arena *scratch, const ir_function *written, bool is_exact) {
  const tw_context *context = module->context;
  unsigned flags =
      (context->backend->has_fma ? IR_CONTRACT : 0) | (context->options.fast_math ? IR_SHARE_RECIPROCALS : 0);
  check_local_arrays(scratch, written);
  const ir_function *function = ir_prepare(&module->arena, written, is_exact ? 0 : flags);
#ifdef TW_DEBUG
  ir_verify(&module->arena, function, "preparing");
#endif
  check_barriers(scratch, function);
  return make_launchable(module, written, function);
}

static tw_kernel make_program(tw_module *module, arena *scratch, const ir_module *parsed, const ir_function *written) {
  check_local_arrays(scratch, written);
  const agenda *agenda = make_agenda(&module->arena, scratch, parsed, written);
  tw_kernel program = make_launchable(module, written, agenda->code);
  program.agenda = agenda;
  program.info.is_program = true;
  program.helpers = NEW_ARRAY(&module->arena, tw_kernel, agenda->kernels.count);
  EACH (own, agenda->kernels)
    program.helpers[own - agenda->kernels.items] = make_kernel(module, scratch, own->function, !own->is_copy);
  return program;
}

static void translate(arena *scratch, void *data) {
  loading *self = data;
  tw_module *module = self->module;
  module->arena.failure = scratch->failure;
  module->name = arena_string(&module->arena, self->name);
  self->parsed = ir_parse(&module->arena, scratch, module->name, self->source, module->context->backend->pool_bytes);
  EACH (function, self->parsed->kernels)
    PUSH(&module->arena, module->kernels, make_kernel(module, scratch, *function, false));
  module->kernel_count = module->kernels.count;
  EACH (program, self->parsed->programs)
    PUSH(&module->arena, module->kernels, make_program(module, scratch, self->parsed, *program));
  module->hosts = NEW_ARRAY(&module->arena, host_binding, self->parsed->hosts.count);
  EACH (host, self->parsed->hosts) module->hosts[module->host_count++].declared = host;
  int fields = 0;
  EACH (tree, self->parsed->trees) fields += tree->fields.count;
  module->fields = NEW_ARRAY(&module->arena, tw_field *, fields);
}

/* Takes the lock, unless `is_locked`, only once the text is translated. */
static tw_status load(tw_context *context, const char *name, const char *source, bool is_locked, tw_module **module) {
  tw_module *loaded = malloc(sizeof *loaded);
  if (!loaded) return out_of_memory();
  *loaded = (tw_module){context, .holders = 1};
  loading work = {loaded, name ? name : "module", source};
  tw_status status = with_scratch(translate, &work);
  loaded->arena.failure = NULL;

  if (!is_locked) context_lock(context);
  loaded->next = context->modules;
  if (loaded->next) loaded->next->previous = loaded;
  context->modules = loaded;
  for (int k = 0; status == TW_OK && k < work.parsed->trees.count; k++) {
    const ir_tree *tree = &work.parsed->trees.items[k];
    status = fields_create(context, tree, (home){0}, loaded->fields + loaded->field_count);
    if (status == TW_OK) loaded->field_count += tree->fields.count;
  }
  if (status == TW_OK)
    *module = loaded;
  else
    module_free(loaded);
  if (!is_locked) context_unlock(context);
  return status;
}

tw_status tw_module_load(tw_context *context, const char *name, const char *source, tw_module **module) {
  REFUSE_NULL(context);
  REFUSE_NULL(source);
  REFUSE_NULL(module);
  REFUSE_CALLER(context);
  return load(context, name, source, false, module);
}

tw_status own_module(tw_context *context, const char *source, tw_module **module) {
  digest key = digest_of(source, strlen(source));
  for (*module = context->modules; *module; *module = (*module)->next)
    if (digest_equal((*module)->key, key)) return TW_OK;
  tw_status status = load(context, OWN_FILE, source, true, module);
  if (status == TW_OK) (*module)->key = key;
  return status;
}

void module_free(tw_module *module) {
  *(module->previous ? &module->previous->next : &module->context->modules) = module->next;
  if (module->next) module->next->previous = module->previous;
  EACH (kernel, module->kernels) {
    variants_free(kernel);
    for (int k = 0; kernel->agenda && k < kernel->agenda->kernels.count; k++) variants_free(&kernel->helpers[k]);
  }
  for (int k = 0; k < module->field_count; k++) field_release(module->fields[k]);
  arena_free(&module->arena);
  free(module);
}

void tw_module_destroy(tw_module *module) {
  if (!module || is_inherited(module->context)) return;
  tw_context *context = module->context;
  if (is_own_task(context)) {
    crew_defer(context, (farewell){.module = module});
    return;
  }
  context_lock(context);
  module_release(module);
  context_unlock(context);
}

/* ---- Finding by name ---- */

static const char *kernel_name(const tw_module *module, int number) { return module->kernels.items[number].name; }
static const char *own_field_name(const tw_module *module, int number) { return module->fields[number]->buffer.name; }
static const char *host_name(const tw_module *module, int number) { return module->hosts[number].declared->name; }

/* Returns the number of the name, or -1 with the last error set. */
static int find(const tw_module *module, const char *what, const char *name, int count,
                const char *(*name_of)(const tw_module *, int)) {
  for (int k = 0; k < count; k++)
    if (strcmp(name_of(module, k), name) == 0) return k;
  char known[MESSAGE_SIZE / 2] = "";
  for (int k = 0; k < count && k < NAMES_LISTED; k++)
    snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", k ? ", " : "", name_of(module, k));
  refuse(TW_ERROR_ARGUMENT, "%s has no %s named %s; it has %s%s", module->name, what, name, count ? known : "none",
         count > NAMES_LISTED ? " and more" : "");
  return -1;
}

tw_status tw_module_kernel(tw_module *module, const char *name, tw_kernel **kernel) {
  REFUSE_NULL(module);
  REFUSE_NULL(name);
  REFUSE_NULL(kernel);
  int number = find(module, "kernel or program", name, module->kernels.count, kernel_name);
  if (number < 0) return TW_ERROR_ARGUMENT;
  *kernel = &module->kernels.items[number];
  return TW_OK;
}

tw_status tw_module_field(tw_module *module, const char *name, tw_field **field) {
  REFUSE_NULL(module);
  REFUSE_NULL(name);
  REFUSE_NULL(field);
  int number = find(module, "field", name, module->field_count, own_field_name);
  if (number < 0) return TW_ERROR_ARGUMENT;
  ENTER(module->context);
  *field = module->fields[number];
  (*field)->holders++;
  context_unlock(module->context);
  return TW_OK;
}

tw_status tw_kernel_describe(const tw_kernel *kernel, tw_kernel_info *info) {
  REFUSE_NULL(kernel);
  REFUSE_NULL(info);
  REFUSE_SIZE(info, tw_kernel_info, result_components);
  copy_sized(info, &kernel->info, sizeof *info);
  return TW_OK;
}

/* ---- Binding ---- */

tw_status tw_module_bind(tw_module *module, const char *name, tw_host_function *function, void *user) {
  REFUSE_NULL(module);
  REFUSE_NULL(name);
  REFUSE_NULL(function);
  int number = find(module, "host task", name, module->host_count, host_name);
  if (number < 0) return TW_ERROR_ARGUMENT;
  ENTER(module->context);
  module->hosts[number].function = function;
  module->hosts[number].user = user;
  context_unlock(module->context);
  return TW_OK;
}

void bind_globals(const tw_kernel *kernel, ir_word *words) {
  for (int k = kernel->info.parameter_count; k < kernel->form.word_count; k++) {
    const ir_param *param = &kernel->function->params.items[k];
    words[k] = param->role == IR_ROLE_GLOBAL ? (uintptr_t)kernel->module->fields[param->global] : 0;
  }
}
