/* Command lines, files and complaints. */
#include "frontend/cli/cli.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SOURCE_LIMIT = 8 << 20 };

static const char help[] =
    "usage: thalweg explain [--text] [--dot] [--program NAME] FILE.tw\n"
    "       thalweg explain --json|--svg [--program NAME] FILE.tw\n"
    "       thalweg run [--profile] [--program NAME] FILE.tw [NUMBER...]\n"
    "       thalweg info\n"
    "       thalweg --version | --help\n"
    "\n"
    "explain  Shows what becomes of a module's launches, without running them: a program's queues and waits,\n"
    "         each task's inputs and outputs, the graph before and after the passes, why neighbours did not fuse, and "
    "the plan.\n"
    "         It prints the text form and then the DOT form. A FILE of - is the standard input.\n"
    "  --text          the text form alone\n"
    "  --dot           the DOT form alone, as in: thalweg explain --dot FILE.tw | dot -Tsvg >graph.svg\n"
    "  --json          the tasks, the edges and the plan as one JSON object\n"
    "  --svg           a picture of the graph before and after the passes\n"
    "  --program NAME  the program to explain; by default main, or the only one, or else each kernel once\n"
    "\n"
    "run      Runs a program, by default main, with the numbers as its arguments, and prints its result.\n"
    "         Ctrl-C stops it at the next trip of a loop.\n"
    "  --profile       then print the time of each kernel's tasks to the standard error\n"
    "\n"
    "info     Describes the back end, the machine, the C compiler and the code cache.\n"
    "\n"
    "The exit status is 0 on success, 1 on failure, and 2 if the command line is wrong.\n";

bool asks_for_help(const char *word) { return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0; }

int print_help(void) {
  fputs(help, stdout);
  return EXIT_SUCCESS;
}

/* Prints an error and returns `status`. */
int complain(int status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("thalweg: ", stderr);
  vfprintf(stderr, format, arguments);
  fputs(status == EXIT_USAGE ? "\nTry 'thalweg --help'.\n" : "\n", stderr);
  va_end(arguments);
  return status;
}

int exit_status_of(tw_status status) {
  if (status == TW_OK) return EXIT_SUCCESS;
  /* An error in the source starts with its position, which is where editors look for one. */
  fprintf(stderr, "%s%s\n", status == TW_ERROR_SOURCE ? "" : "thalweg: ", tw_last_error());
  return EXIT_FAILURE;
}

/* Fills `source`, which has room for SOURCE_LIMIT bytes and a NUL. Returns what is wrong, or NULL. */
static const char *read_source(FILE *file, char *source) {
  size_t size = fread(source, 1, SOURCE_LIMIT + 1, file);
  if (ferror(file)) return errno == EISDIR ? "this is a folder, not a file of kernel text" : strerror(errno);
  /* The library takes a C string, so it would see only what comes before the first NUL. */
  if (memchr(source, '\0', size)) return "this file holds NUL bytes, as UTF-16 does, but kernel text must be UTF-8";
  if (size > SOURCE_LIMIT) return "this file is larger than 8 MiB, the limit for kernel text";
  source[size] = '\0';
  return NULL;
}

static int serve_source(const request *request, const char *name, const char *source) {
  tw_context *context = NULL;
  tw_module *module = NULL;
  tw_status status = tw_context_create(&request->options, &context);
  if (status == TW_OK) status = tw_module_load(context, name, source, &module);
  int result = status == TW_OK ? request->serve(request, context, module) : exit_status_of(status);
  tw_context_destroy(context);
  return result;
}

static int serve_file(const request *request) {
  bool piped = strcmp(request->path, "-") == 0;
  const char *name = piped ? "<stdin>" : request->path;
  FILE *file = piped ? stdin : fopen(request->path, "rb");
  if (!file) return complain(EXIT_FAILURE, "%s: %s", name, strerror(errno));
  char *source = malloc(SOURCE_LIMIT + 1);
  const char *trouble = source ? read_source(file, source) : strerror(ENOMEM);
  if (!piped) fclose(file);
  int result = trouble ? complain(EXIT_FAILURE, "%s: %s", name, trouble) : serve_source(request, name, source);
  free(source);
  return result;
}

static bool is_option(const request *request, const char *word) {
  bool is_number = request->arguments && request->path && (isdigit((unsigned char)word[1]) || word[1] == '.');
  return word[0] == '-' && word[1] && !is_number;
}

static bool *flag_named(request *request, const char *word) {
  if (request->arguments) return strcmp(word, "--profile") == 0 ? &request->options.profile : NULL;
  return strcmp(word, "--text") == 0   ? &request->text
         : strcmp(word, "--dot") == 0  ? &request->dot
         : strcmp(word, "--json") == 0 ? &request->json
         : strcmp(word, "--svg") == 0  ? &request->svg
                                       : NULL;
}

/* The arguments move to the front of the words. */
int serve_request(request request, char **words) {
  static const char program_option[] = "--program=";
  char **next_argument = request.arguments;
  request.options.size = sizeof request.options;
  for (bool options_ended = false; *words; words++) {
    char *word = *words;
    bool *flag = flag_named(&request, word);
    if (options_ended || !is_option(&request, word)) {
      if (request.path && !next_argument)
        return complain(EXIT_USAGE, "%s takes one file, but got %s and %s", request.command, request.path, word);
      if (request.path)
        *next_argument++ = word;
      else
        request.path = word;
    } else if (strcmp(word, "--") == 0) {
      options_ended = true;
    } else if (flag) {
      *flag = true;
    } else if (strcmp(word, "--program") == 0) {
      request.program = words[1] ? *++words : "";
    } else if (strncmp(word, program_option, strlen(program_option)) == 0) {
      request.program = word + strlen(program_option);
    } else {
      return asks_for_help(word) ? print_help() : complain(EXIT_USAGE, "%s has no option %s", request.command, word);
    }
  }
  if (next_argument) *next_argument = NULL;
  if (request.program && !*request.program) return complain(EXIT_USAGE, "--program needs a program's name");
  if (!request.path) return complain(EXIT_USAGE, "%s needs a file of kernel text", request.command);
  if (request.json + request.svg + (request.text || request.dot) > 1)
    return complain(EXIT_USAGE, "%s cannot be combined with another format", request.json ? "--json" : "--svg");
  return serve_file(&request);
}
