/* Finding and running the system's C compiler. */
#ifndef BACKENDS_CPU_TOOLCHAIN_H
#define BACKENDS_CPU_TOOLCHAIN_H

#include "sfg/base/hash.h"
#include "sfg/base/text.h"

#include <limits.h>
#include <sys/types.h>

typedef struct toolchain {
  char path[PATH_MAX];
  digest identity; /* of the program's file and of the flags */
} toolchain;

/* Looks `program` up as a shell would, without running it. Returns whether it is there. */
bool toolchain_find(toolchain *toolchain, const char *program);

/* The processor's model and features, which decide what code the flags ask for. */
digest toolchain_target(void);

/* The files of one run of the compiler, which keeps its own temporary files in `folder`. */
typedef struct toolchain_files {
  const char *folder, *source, *library, *log;
} toolchain_files;

/* Starts building a shared library. Returns 0 or an errno value. */
int toolchain_start(const toolchain *toolchain, toolchain_files files, pid_t *process);

/* Waits for the process, and returns its wait status; 0 if the program took that away by reaping it. */
int toolchain_wait(pid_t process);

void toolchain_add_flags(text *out);

#endif
