/* libFuzzer's target. Any text is loaded or refused, and what loads can be explained, and printed and parsed again. */
#include "runtime/errors.h"
#include "sfg/ir/parse/source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void require(bool holds, const char *stage) {
  if (holds) return;
  fprintf(stderr, "%s: %s\n", stage, tw_last_error());
  abort();
}

static bool is_refusal(tw_status status) { return status == TW_ERROR_SOURCE || status == TW_ERROR_MEMORY; }

static void print_and_parse(arena *scratch, void *source) {
  const ir_module *module = ir_parse(scratch, scratch, "fuzz.tw", source, 0);
  EACH (kernel, module->kernels) {
    ir_verify(scratch, *kernel, "parsing");
    text printed = {.arena = scratch};
    ir_print(&printed, *kernel);
    ir_verify(scratch, ir_parse(scratch, scratch, "printed.tw", text_string(&printed), 0)->kernels.items[0],
              "printing");
  }
}

/* A kernel that is close to a limit may print past it. */
static bool is_past_a_limit(const char *message) {
  return strstr(message, "more than") || strstr(message, "longer than");
}

static void use(tw_module *module, char *source) {
  tw_status status = with_scratch(print_and_parse, source);
  require(status == TW_OK || (status == TW_ERROR_SOURCE && is_past_a_limit(tw_last_error())), "the round trip");
  char *explanation = NULL;
  status = tw_module_explain(module, NULL, TW_FORMAT_TEXT, &explanation);
  require(status != TW_ERROR_INTERNAL, "explaining");
  tw_text_free(explanation);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  static tw_context *context;
  tw_options options = {sizeof options, "cpu", .threads = 1, .window = 32, .fast_math = true};
  if (!context) require(tw_context_create(&options, &context) == TW_OK, "starting");
  char *source = strndup(size ? (const char *)bytes : "", size);
  tw_module *module = NULL;
  tw_status status = tw_module_load(context, "fuzz.tw", source, &module);
  require(status == TW_OK || is_refusal(status), "loading");
  if (module) use(module, source);
  tw_module_destroy(module);
  free(source);
  return 0;
}
