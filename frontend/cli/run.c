/* thalweg run. */
#include "frontend/cli/cli.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What a program prints appears about this soon. */
enum { PATIENCE_MS = 100, EXIT_INTERRUPTED = 128 + SIGINT };

static const char *const type_names[] = {"", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64"};

static size_t size_of(tw_type type) { return (size_t)strtol(type_names[type] + 1, NULL, 10) / 8; }

static bool read_number(const char *word, tw_type type, tw_arg *arg) {
  char *end;
  int spare = 64 - 8 * (int)size_of(type);
  *arg = (tw_arg){TW_ARG_SCALAR, type};
  errno = 0;
  if (type == TW_F32)
    arg->as.f32 = strtof(word, &end);
  else if (type == TW_F64)
    arg->as.f64 = strtod(word, &end);
  else if (type < TW_U8)
    arg->as.i = strtoll(word, &end, 10);
  else
    arg->as.u = strtoull(word, &end, 10);
  bool fits = type >= TW_F32 || (type < TW_U8 ? arg->as.i >= INT64_MIN >> spare && arg->as.i <= INT64_MAX >> spare
                                              : !strchr(word, '-') && arg->as.u <= UINT64_MAX >> spare);
  return end != word && !*end && !errno && fits;
}

static int read_arguments(const char *name, const tw_kernel_info *info, char **words, tw_arg *args) {
  for (int k = 0; k < info->parameter_count; k++)
    if (info->parameters[k].kind != TW_ARG_SCALAR)
      return complain(EXIT_FAILURE, "%s takes the field %s, so only the library can run it", name,
                      info->parameters[k].name);
  for (int k = 0; k < info->parameter_count; k++) {
    const tw_parameter *wanted = &info->parameters[k];
    if (!words[k])
      return complain(EXIT_USAGE, "%s needs an argument for %s: %s", name, wanted->name, type_names[wanted->type]);
    if (!read_number(words[k], wanted->type, &args[k]))
      return complain(EXIT_USAGE, "%s is no %s, as the argument %s must be", words[k], type_names[wanted->type],
                      wanted->name);
  }
  if (words[info->parameter_count])
    return complain(EXIT_USAGE, "%s has no parameter for %s", name, words[info->parameter_count]);
  return EXIT_SUCCESS;
}

static void print_number(tw_type type, const char *memory) {
  tw_arg number = {.as.u = 0};
  int spare = 64 - 8 * (int)size_of(type);
  memcpy(&number.as, memory, size_of(type));
  if (type >= TW_F32)
    printf("%.*g", type == TW_F32 ? 9 : 17, type == TW_F32 ? number.as.f32 : number.as.f64);
  else if (type < TW_U8)
    printf("%" PRId64, (int64_t)(number.as.u << spare) >> spare);
  else
    printf("%" PRIu64, number.as.u);
}

static _Atomic(tw_context *) interruptible;

static void interrupt(int signal) {
  (void)signal;
  tw_cancel(interruptible);
}

/* A second Ctrl-C ends the process, as a kernel cannot be stopped. */
static int launch_and_wait(tw_context *context, tw_kernel *program, const tw_kernel_info *info, const tw_arg *args,
                           char *result) {
  size_t size = info->result_components ? size_of(info->result_type) : 0;
  interruptible = context;
  sigaction(SIGINT, &(struct sigaction){.sa_handler = interrupt, .sa_flags = (int)SA_RESETHAND | SA_RESTART}, NULL);
  tw_future *future = NULL;
  tw_status status = tw_launch_async(program, args, (size_t)info->parameter_count, &future);
  if (status == TW_OK)
    while ((status = tw_future_get(future, result, size * (size_t)info->result_components)) == TW_ERROR_TIMEOUT)
      continue;
  signal(SIGINT, SIG_DFL);
  if (status == TW_ERROR_CANCELLED) return complain(EXIT_INTERRUPTED, "%s", tw_last_error());
  for (int k = 0; status == TW_OK && k < info->result_components; k++) {
    print_number(info->result_type, result + size * (size_t)k);
    putchar(k + 1 < info->result_components ? ' ' : '\n');
  }
  return exit_status_of(status);
}

static int print_profile(tw_context *context) {
  char *text = NULL;
  tw_status status = tw_profile(context, TW_FORMAT_TEXT, &text);
  fflush(stdout);
  if (status == TW_OK) fputs(text, stderr);
  tw_text_free(text);
  return exit_status_of(status);
}

static int serve(const request *request, tw_context *context, tw_module *module) {
  const char *name = request->program ? request->program : "main";
  tw_kernel *program;
  tw_kernel_info info = {.size = sizeof info};
  tw_status status = tw_module_kernel(module, name, &program);
  if (status == TW_OK) status = tw_kernel_describe(program, &info);
  if (status != TW_OK) return exit_status_of(status);
  tw_arg *args = calloc((size_t)info.parameter_count + 1, sizeof *args);
  void *result = calloc((size_t)info.result_components + 1, sizeof(double));
  int outcome =
      args && result ? read_arguments(name, &info, request->arguments, args) : complain(EXIT_FAILURE, "out of memory");
  if (args && result && outcome == EXIT_SUCCESS) outcome = launch_and_wait(context, program, &info, args, result);
  free(args);
  free(result);
  return outcome == EXIT_SUCCESS && request->options.profile ? print_profile(context) : outcome;
}

int run_program(char **words) {
  return serve_request((request){"run", .arguments = words, .options.patience_ms = PATIENCE_MS, .serve = serve}, words);
}
