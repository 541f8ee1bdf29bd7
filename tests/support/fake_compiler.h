/* A C compiler that a test controls: a script in a folder of its own, which does something and then runs cc. */
#ifndef TESTS_SUPPORT_FAKE_COMPILER_H
#define TESTS_SUPPORT_FAKE_COMPILER_H

#include <limits.h>

typedef struct fake_compiler {
  char folder[PATH_MAX], path[PATH_MAX];
} fake_compiler;

/* Chooses the path, where there is nothing yet. */
void fake_compiler_open(fake_compiler *compiler);
void fake_compiler_close(fake_compiler *compiler);

/* Installs one that fails on any source that holds the word `marker`. */
void fake_compiler_refuse(const fake_compiler *compiler, const char *marker);

/* Installs one that holds every compile back until it is released, or for half a minute. */
void fake_compiler_hold(const fake_compiler *compiler);
void fake_compiler_release(const fake_compiler *compiler);

#endif
