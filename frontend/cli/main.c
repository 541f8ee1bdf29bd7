/* The thalweg program: explains and runs a module's programs, and describes the machine. */
#include "frontend/cli/cli.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static tw_status print_explanation(tw_module *module, const char *program, tw_format format) {
  char *text = NULL;
  tw_status status = tw_module_explain(module, program, format, &text);
  if (status == TW_OK) fputs(text, stdout);
  tw_text_free(text);
  return status;
}

static int explain(const request *request, tw_context *context, tw_module *module) {
  (void)context;
  if (request->json || request->svg)
    return exit_status_of(print_explanation(module, request->program, request->svg ? TW_FORMAT_SVG : TW_FORMAT_JSON));
  bool both = request->text == request->dot;
  tw_status status = both || request->text ? print_explanation(module, request->program, TW_FORMAT_TEXT) : TW_OK;
  if (status == TW_OK && both) putchar('\n');
  if (status == TW_OK && (both || request->dot)) status = print_explanation(module, request->program, TW_FORMAT_DOT);
  return exit_status_of(status);
}

static int info(void) {
  tw_context *context = NULL;
  char *text = NULL;
  tw_status status = tw_context_create(NULL, &context);
  if (status == TW_OK) status = tw_context_describe(context, &text);
  if (status == TW_OK) fputs(text, stdout);
  int result = exit_status_of(status);
  tw_text_free(text);
  tw_context_destroy(context);
  return result;
}

static int obey(const char *command, char **words) {
  if (asks_for_help(command) || strcmp(command, "help") == 0) return print_help();
  if (strcmp(command, "explain") == 0) return serve_request((request){command, .serve = explain}, words);
  if (strcmp(command, "run") == 0) return run_program(words);
  bool version = strcmp(command, "--version") == 0;
  if (!version && strcmp(command, "info") != 0)
    return complain(EXIT_USAGE, "there is no %s %s", command[0] == '-' ? "option" : "command", command);
  if (words[0] && asks_for_help(words[0])) return print_help();
  if (words[0]) return complain(EXIT_USAGE, "%s takes no arguments, but got %s", command, words[0]);
  if (!version) return info();
  printf("thalweg %s\n", tw_version());
  return EXIT_SUCCESS;
}

int main(int count, char **words) {
  if (count < 2) return complain(EXIT_USAGE, "a command is needed: explain, run or info");
  int result = obey(words[1], words + 2);
  if (fflush(stdout) != 0 || ferror(stdout))
    return complain(EXIT_FAILURE, "could not write the output: %s", strerror(errno));
  return result;
}
