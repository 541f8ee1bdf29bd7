/* What the commands share. Each returns an exit status. */
#ifndef FRONTEND_CLI_CLI_H
#define FRONTEND_CLI_CLI_H

#include <thalweg.h>

enum { EXIT_USAGE = 2 };

/* request.c */
__attribute__((format(printf, 2, 3))) int complain(int status, const char *format, ...);
/* Prints the last error, unless all is well. */
int exit_status_of(tw_status status);
bool asks_for_help(const char *word);
int print_help(void);

typedef struct request {
  const char *command, *path, *program;
  bool text, dot, json, svg; /* explain's */
  char **arguments;          /* run's, up to a NULL */
  tw_options options;
  int (*serve)(const struct request *request, tw_context *context, tw_module *module);
} request;

/* Reads the words after the command, loads the file that they name, and serves the request. */
int serve_request(request request, char **words);

/* run.c */
int run_program(char **words);

#endif
