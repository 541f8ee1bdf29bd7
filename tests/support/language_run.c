/* Parsing and interpreting kernels with no runtime. */
#include "tests/support/language_run.h"

#include "backends/reference/interpret.h"
#include "sfg/ir/evaluate.h"
#include "sfg/offload/prepare.h"

#include <inttypes.h>
#include <math.h>

typedef struct parse_job {
  arena *arena, scratch;
  const char *source;
  ir_module *module;
} parse_job;

static void parse(void *data) {
  parse_job *job = data;
  job->module = ir_parse(job->arena, &job->scratch, "t.tw", job->source, 0);
}

static tw_status try_parse(parse_job *job, failure *inner) {
  failure *outer = job->arena->failure;
  job->arena->failure = job->scratch.failure = inner;
  tw_status status = attempt(inner, parse, job);
  job->arena->failure = outer;
  arena_free(&job->scratch);
  return status;
}

ir_module *language_parse(arena *arena, const char *source) {
  parse_job job = {.arena = arena, .source = source};
  failure inner;
  if (try_parse(&job, &inner) != TW_OK) FAIL("%s\nin:\n%.900s", inner.message, source);
  EACH (kernel, job.module->kernels) ir_verify(arena, *kernel, "parsing");
  return job.module;
}

const char *language_refusal(arena *arena, const char *source, tw_status status) {
  struct arena memory = {0};
  parse_job job = {.arena = &memory, .source = source};
  failure inner;
  tw_status found = try_parse(&job, &inner);
  arena_free(&memory);
  if (found != status) FAIL("status %d, not %d (%s) for:\n%.600s", found, status, found ? inner.message : "", source);
  return arena_string(arena, inner.message);
}

void language_expect_error(arena *arena, const char *source, const char *expected) {
  const char *message = language_refusal(arena, source, TW_ERROR_SOURCE);
  const char *start = arena_printf(arena, "t.tw:%s", expected);
  if (strncmp(message, start, strlen(start)) != 0) FAIL("wanted %s\nbut got %s\nfor:\n%.400s", start, message, source);
}

const ir_placement *language_field(const ir_module *module, int number) {
  EACH (tree, module->trees) {
    if (number < tree->fields.count) return &tree->fields.items[number];
    number -= tree->fields.count;
  }
  FAIL("the module has too few fields");
}

const ir_layout *language_layout(arena *arena, const ir_module *module, const ir_param *param) {
  if (param->layout && !param->layout->is_array) return param->layout;
  if (param->role == IR_ROLE_GLOBAL) return &language_field(module, param->global)->layout;
  tw_field_info info = {.type = (tw_type)param->type, .components = param->components, .axes = param->axes};
  for (int axis = 0; axis < param->axes; axis++) info.shape[axis] = 4;
  return &ir_lay_out(arena, ir_simple_tree(arena, param->name, &info)).fields.items[0].layout;
}

const char *language_print(arena *arena, const ir_function *function) {
  text out = {.arena = arena};
  ir_print(&out, function);
  return text_string(&out);
}

int language_count(arena *arena, const ir_function *function, ir_op op) {
  ir_block all = ir_flatten(arena, &function->body);
  int count = 0;
  EACH (inst, all) count += (*inst)->op == op;
  return count;
}

/* ---- Running ---- */

typedef struct outcome {
  text said;
  const ir_function *shape; /* has the parameters */
  interpreter_argument *arguments;
} outcome;

static void say_value(text *out, ir_type type, ir_word word) {
  if (type == IR_BOOL)
    text_add(out, word ? "true" : "false");
  else if (ir_is_float(type) && isnan(ir_to_double(type, word)))
    text_add(out, "nan");
  else if (ir_is_float(type))
    text_printf(out, "%.*g", type == IR_F32 ? 9 : 17, ir_to_double(type, word));
  else if (ir_is_signed(type))
    text_printf(out, "%" PRId64, (int64_t)word);
  else
    text_printf(out, "%" PRIu64, word);
}

static void report(void *user, const ir_inst *inst, const ir_word *values) {
  text *out = user;
  bool is_assert = inst->op == IR_ASSERT;
  if (inst->op != IR_PRINT && !is_assert) {
    text_add(out, ir_is_division(inst) ? "<division>" : "<range>");
    return;
  }
  if (is_assert) {
    text_add(out, inst->part == TW_ERROR_RANGE ? "<range" : inst->part == TW_ERROR_ASSERT ? "<assert" : "<division");
    if (*inst->text) text_add(out, " ");
  }
  int hole = 0;
  for (const char *next = inst->text; *next; next++) {
    if (*next == IR_HOLE)
      say_value(out, inst->args[is_assert + hole]->type, values[hole]);
    else
      text_append(out, next, 1);
    hole += *next == IR_HOLE;
  }
  if (is_assert) text_add(out, ">");
}

static ir_word number_as(ir_type type, int64_t number) {
  return ir_evaluate(IR_CAST, type, IR_I64, (ir_word[]){(ir_word)number});
}

/* The arguments are made for the parameters of `shape`, since printing forgets roles and layouts. */
static outcome run(arena *arena, const ir_module *module, const ir_function *shape, const ir_function *function) {
  outcome result = {{.arena = arena}, shape, NEW_ARRAY(arena, interpreter_argument, shape->params.count)};
  assert_int_equal(function->params.count, shape->params.count);
  for (int k = 0; k < shape->params.count; k++) {
    const ir_param *param = &shape->params.items[k];
    interpreter_argument *argument = &result.arguments[k];
    argument->scalar = number_as(param->type, k + 1);
    if (!param->is_field) continue;
    argument->layout = language_layout(arena, module, param);
    int size = ir_type_size(param->type);
    argument->base = NEW_ARRAY(arena, char, size * argument->layout->span);
    for (int64_t at = 0; at < argument->layout->span && param->role == IR_ROLE_ARGUMENT; at++)
      ir_write(param->type, (char *)argument->base + size * at, number_as(param->type, at));
  }
  interpret(arena, function, result.arguments, report, &result.said);
  return result;
}

static void expect_same(outcome wanted, outcome found, const char *printed) {
  if (strcmp(text_string(&wanted.said), text_string(&found.said)) != 0)
    FAIL("said %.200s\nnot %.200s\nafter printing as:\n%s", text_string(&found.said), text_string(&wanted.said),
         printed);
  for (int k = 0; k < wanted.shape->params.count; k++) {
    const ir_layout *layout = wanted.arguments[k].layout;
    if (layout && memcmp(wanted.arguments[k].base, found.arguments[k].base,
                         (size_t)(layout->span * ir_type_size(layout->type))) != 0)
      FAIL("parameter %d differs after printing as:\n%s", k, printed);
  }
}

void language_expect_round_trip(arena *arena, const ir_module *module, const ir_function *function) {
  const char *printed = language_print(arena, function);
  const ir_function *again = ir_prepare(arena, language_parse(arena, printed)->kernels.items[0], 0);
  expect_same(run(arena, module, function, function), run(arena, module, function, again), printed);
}

const char *language_run(arena *arena, const ir_module *module, const ir_function *kernel) {
  const ir_function *prepared = ir_prepare(arena, kernel, IR_CONTRACT);
  ir_verify(arena, prepared, "preparing");
  outcome result = run(arena, module, prepared, prepared);

  const char *printed = language_print(arena, kernel);
  const ir_function *again = ir_prepare(arena, language_parse(arena, printed)->kernels.items[0], IR_CONTRACT);
  expect_same(result, run(arena, module, prepared, again), printed);
  language_expect_round_trip(arena, module, prepared);

  if (kernel->result_count) text_add(&result.said, "->");
  for (int k = 0; k < kernel->result_count; k++) {
    const char *cell = result.arguments[prepared->params.count - 1].base;
    text_add(&result.said, " ");
    say_value(&result.said, kernel->result_type,
              ir_read(kernel->result_type, cell + k * ir_type_size(kernel->result_type)));
  }
  return text_string(&result.said);
}
