/* Turning generated C into loaded code, through the system's compiler and the disk cache. */
#ifndef BACKENDS_CPU_COMPILER_H
#define BACKENDS_CPU_COMPILER_H

#include "sfg/base/hash.h"
#include "sfg/base/text.h"

typedef struct compiler compiler;

/* The text that stands for a piece's one exported symbol, and prefixes its private names. */
#define PIECE_NAME "TW_PIECE"

/* One task's C source. It compiles after the prelude, alone or beside other pieces. It defines one object of external
 * linkage, PIECE_NAME, and spells its private file-scope names TW_PRIVATE(name). The compiler defines both macros
 * around each piece. */
typedef struct piece {
  const char *source;
  digest digest; /* of `source` */
  /* Set by compiler_build: */
  const void *symbol; /* NULL if it failed */
  void *library;      /* to give to compiler_unload */
  bool from_cache;
  char message[MESSAGE_SIZE]; /* why it failed */
} piece;

/* `program` and `cache_folder` may be NULL, for "cc" and the user's cache. `prelude` is kept, not copied. Runs nothing,
 * and fails only for want of memory: a missing compiler is the failure of each piece that the cache lacks. */
compiler *compiler_open(const char *program, const char *cache_folder, const char *prelude, int jobs);
void compiler_close(compiler *compiler);

/* Loads each piece from the cache, and compiles the rest in batches, up to `jobs` processes at once. Blocks. One
 * piece's failure does not fail another. One thread at a time may call it. */
void compiler_build(compiler *compiler, piece *const *pieces, int count);

/* Gives up a built piece's code. Any thread may call it, during compiler_build too. */
void compiler_unload(void *library);

/* "name: value" lines for the compiler (or that it is missing), its flags and the cache's folder. Safe during a
 * compiler_build on another thread. */
void compiler_describe(const compiler *compiler, text *out);

#endif
