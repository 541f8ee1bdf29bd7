/* The thalweg program: explains a module's launches, and describes the machine. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <thalweg.h>

enum { EXIT_USAGE = 2, SOURCE_LIMIT = 8 << 20 };

static const char help[] =
    "usage: thalweg explain [--text] [--dot] [--program NAME] FILE.tw\n"
    "       thalweg explain --json [--program NAME] FILE.tw\n"
    "       thalweg info\n"
    "       thalweg --version | --help\n"
    "\n"
    "explain  Shows what becomes of a module's launches, without running them: each task's inputs and outputs,\n"
    "         the graph before and after the passes, why neighbours did not fuse, and the plan.\n"
    "         It prints the text form and then the DOT form. A FILE of - is the standard input.\n"
    "  --text          the text form alone\n"
    "  --dot           the DOT form alone, as in: thalweg explain --dot FILE.tw | dot -Tsvg >graph.svg\n"
    "  --json          the tasks, the edges and the plan as one JSON object\n"
    "  --program NAME  the program to explain; by default main, or the only one, or else each kernel once\n"
    "\n"
    "info     Describes the back end, the machine, the C compiler and the code cache.\n"
    "\n"
    "The exit status is 0 on success, 1 on failure, and 2 if the command line is wrong.\n";

typedef struct explain_request {
  const char *path, *program;
  bool text, dot, json;
} explain_request;

/* Prints an error and returns `status`. */
__attribute__((format(printf, 2, 3))) static int complain(int status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("thalweg: ", stderr);
  vfprintf(stderr, format, arguments);
  fputs(status == EXIT_USAGE ? "\nTry 'thalweg --help'.\n" : "\n", stderr);
  va_end(arguments);
  return status;
}

static int exit_status_of(tw_status status) {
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

static tw_status print_explanation(tw_module *module, const char *program, tw_format format) {
  char *text = NULL;
  tw_status status = tw_module_explain(module, program, format, &text);
  if (status == TW_OK) fputs(text, stdout);
  tw_text_free(text);
  return status;
}

static int explain_source(const explain_request *request, const char *name, const char *source) {
  tw_context *context = NULL;
  tw_module *module = NULL;
  tw_status status = tw_context_create(NULL, &context);
  if (status == TW_OK) status = tw_module_load(context, name, source, &module);
  if (status == TW_OK && request->text) status = print_explanation(module, request->program, TW_FORMAT_TEXT);
  if (status == TW_OK && request->text && request->dot) putchar('\n');
  if (status == TW_OK && request->dot) status = print_explanation(module, request->program, TW_FORMAT_DOT);
  if (status == TW_OK && request->json) status = print_explanation(module, request->program, TW_FORMAT_JSON);
  int result = exit_status_of(status);
  tw_context_destroy(context);
  return result;
}

static int explain_file(const explain_request *request) {
  bool piped = strcmp(request->path, "-") == 0;
  const char *name = piped ? "<stdin>" : request->path;
  FILE *file = piped ? stdin : fopen(request->path, "rb");
  if (!file) return complain(EXIT_FAILURE, "%s: %s", name, strerror(errno));
  char *source = malloc(SOURCE_LIMIT + 1);
  const char *trouble = source ? read_source(file, source) : strerror(ENOMEM);
  if (!piped) fclose(file);
  int result = trouble ? complain(EXIT_FAILURE, "%s: %s", name, trouble) : explain_source(request, name, source);
  free(source);
  return result;
}

static bool asks_for_help(const char *word) { return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0; }

static int print_help(void) {
  fputs(help, stdout);
  return EXIT_SUCCESS;
}

static int explain(char **words) {
  static const char program_option[] = "--program=";
  explain_request request = {0};
  for (bool options_ended = false; *words; words++) {
    const char *word = *words;
    if (options_ended || word[0] != '-' || !word[1]) {
      if (request.path) return complain(EXIT_USAGE, "explain takes one file, but got %s and %s", request.path, word);
      request.path = word;
    } else if (strcmp(word, "--") == 0) {
      options_ended = true;
    } else if (strcmp(word, "--text") == 0) {
      request.text = true;
    } else if (strcmp(word, "--dot") == 0) {
      request.dot = true;
    } else if (strcmp(word, "--json") == 0) {
      request.json = true;
    } else if (strcmp(word, "--program") == 0) {
      request.program = words[1] ? *++words : "";
    } else if (strncmp(word, program_option, strlen(program_option)) == 0) {
      request.program = word + strlen(program_option);
    } else {
      return asks_for_help(word) ? print_help() : complain(EXIT_USAGE, "explain has no option %s", word);
    }
  }
  if (request.program && !*request.program) return complain(EXIT_USAGE, "--program needs a program's name");
  if (!request.path) return complain(EXIT_USAGE, "explain needs a file of kernel text");
  if (request.json && (request.text || request.dot))
    return complain(EXIT_USAGE, "--json cannot be combined with --text or --dot");
  if (!request.text && !request.dot && !request.json) request.text = request.dot = true;
  return explain_file(&request);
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

static int run(const char *command, char **words) {
  if (asks_for_help(command) || strcmp(command, "help") == 0) return print_help();
  if (strcmp(command, "explain") == 0) return explain(words);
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
  if (count < 2) return complain(EXIT_USAGE, "a command is needed: explain or info");
  int result = run(words[1], words + 2);
  if (fflush(stdout) != 0 || ferror(stdout))
    return complain(EXIT_FAILURE, "could not write the output: %s", strerror(errno));
  return result;
}
