/* Batching pieces into units, building those side by side, and loading pieces from them or from the disk cache.
 *
 * A piece's symbol is named after its key. dlopen answers a path or an inode that it has seen with the library it
 * already holds, and the name makes that harmless: any library that has the symbol has the right code. */
#include "backends/cpu/compiler.h"

#include "backends/common/cache.h"
#include "backends/common/files.h"
#include "backends/cpu/toolchain.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SYMBOL_PREFIX "tw_piece_"

/* Loading a piece checks its whole unit, so a unit must not grow without bound. */
enum { UNIT_PIECES = 48, LOG_LIMIT = 16 << 20, ERROR_LINES = 3 };

struct compiler {
  const char *prelude;
  digest prelude_digest, target;
  cache cache;
  int jobs;
  char program[];
};

typedef struct unit {
  piece *pieces[UNIT_PIECES];
  int count;
  size_t source_bytes;
  toolchain_files files;
  pid_t process; /* 0 unless the compiler is running */
} unit;

/* One call of compiler_build. */
typedef struct build {
  const compiler *compiler;
  piece *const *pieces;
  int count;
  toolchain toolchain;
  arena arena;
  char scratch[PATH_MAX];
  int units_made; /* numbers their files */
} build;

compiler *compiler_open(const char *program, const char *cache_folder, const char *prelude, int jobs) {
  if (!program || !*program) program = "cc";
  size_t program_size = strlen(program) + 1;
  compiler *opened = malloc(sizeof *opened + program_size);
  if (!opened) return NULL;
  opened->prelude = prelude;
  opened->prelude_digest = digest_of(prelude, strlen(prelude));
  opened->target = toolchain_target();
  opened->jobs = jobs > 0 ? jobs : 1;
  cache_init(&opened->cache, cache_folder, CACHE_DEFAULT_LIMIT);
  memcpy(opened->program, program, program_size);
  return opened;
}

void compiler_close(compiler *compiler) { free(compiler); }

/* ---- Loading ---- */

/* The loader has a lock of its own, which ThreadSanitizer cannot see. This one shows it the same order. */
static pthread_mutex_t loader = PTHREAD_MUTEX_INITIALIZER;

static void lock_loader(void) { pthread_mutex_lock(&loader); }
static void unlock_loader(void) { pthread_mutex_unlock(&loader); }
static void hold_loader_over_forks(void) { pthread_atfork(lock_loader, unlock_loader, unlock_loader); }

static void *open_library(const char *path) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, hold_loader_over_forks);
  lock_loader();
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  unlock_loader();
  return library;
}

void compiler_unload(void *library) {
  if (!library) return;
  lock_loader();
  dlclose(library);
  unlock_loader();
}

static digest key_of(const build *build, const piece *piece) {
  digest parts[] = {piece->digest, build->compiler->prelude_digest, build->compiler->target, build->toolchain.identity};
  return digest_of(parts, sizeof parts);
}

/* Each piece holds a reference of its own to the library. */
static bool load(piece *piece, digest key, const char *path) {
  void *library = open_library(path);
  if (!library) {
    snprintf(piece->message, MESSAGE_SIZE, "the compiled code could not be loaded: %s", dlerror());
    return false;
  }
  char name[sizeof SYMBOL_PREFIX + DIGEST_TEXT_SIZE] = SYMBOL_PREFIX;
  digest_spell(key, name + strlen(SYMBOL_PREFIX));
  piece->symbol = dlsym(library, name);
  if (!piece->symbol) {
    snprintf(piece->message, MESSAGE_SIZE, "the compiled code does not define " PIECE_NAME ": %s", dlerror());
    compiler_unload(library);
    return false;
  }
  piece->library = library;
  piece->message[0] = '\0';
  return true;
}

static const char *temporary_folder(void) {
  const char *named = getenv("TMPDIR");
  return named && named[0] == '/' ? named : "/tmp";
}

/* The pieces of one unit share a copy, which is named after its bytes. */
static bool copy_to_scratch(build *build, const void *library, size_t size, char path[PATH_MAX]) {
  if (!build->scratch[0] && !cache_make_scratch(&build->compiler->cache, build->scratch) &&
      !scratch_make(build->scratch, temporary_folder()))
    build->scratch[0] = '\0';
  char name[DIGEST_TEXT_SIZE];
  digest_spell(digest_of(library, size), name);
  if (!build->scratch[0] || !path_join(path, build->scratch, name)) return false;
  if (access(path, F_OK) == 0 || file_write(path, library, size)) return true;
  unlink(path);
  return false;
}

/* A library stays mapped from its file, so a later change to that would crash the process. The entry itself is
 * therefore loaded only where no copy can be written. */
static bool load_cached(build *build, piece *piece) {
  digest key = key_of(build, piece);
  size_t size;
  void *checked = cache_load(&build->compiler->cache, key, &size);
  if (!checked) return false;
  char path[PATH_MAX];
  bool has_path = copy_to_scratch(build, checked, size, path) || cache_entry_path(&build->compiler->cache, key, path);
  free(checked);
  piece->from_cache = has_path && load(piece, key, path);
  piece->message[0] = '\0';
  return piece->from_cache;
}

/* ---- One unit ---- */

/* A trouble with the system does not hide what the compiler has already said about a piece. */
static void note_trouble(piece *const *pieces, int count, const char *what, const char *where, int error) {
  for (int index = 0; index < count; index++)
    if (!pieces[index]->symbol && !pieces[index]->message[0])
      snprintf(pieces[index]->message, MESSAGE_SIZE, "could not %s %.800s: %s", what, where, strerror(error));
}

static bool repeats_earlier_piece(const unit *unit, int index) {
  for (int earlier = 0; earlier < index; earlier++)
    if (digest_equal(unit->pieces[earlier]->digest, unit->pieces[index]->digest)) return true;
  return false;
}

static text unit_source(build *build, const unit *unit) {
  text source = {.arena = &build->arena};
  text_add(&source, "#line 1 \"prelude\"\n");
  text_add(&source, build->compiler->prelude);
  for (int index = 0; index < unit->count; index++) {
    if (repeats_earlier_piece(unit, index)) continue;
    char key[DIGEST_TEXT_SIZE];
    digest_spell(key_of(build, unit->pieces[index]), key);
    text_printf(&source, "\n#define " PIECE_NAME " " SYMBOL_PREFIX "%s\n", key);
    text_printf(&source, "#define TW_PRIVATE(name) tw_%d_%.8s_##name\n#line 1 \"task\"\n", index, key);
    text_add(&source, unit->pieces[index]->source);
    text_add(&source, "\n#undef " PIECE_NAME "\n#undef TW_PRIVATE\n");
  }
  return source;
}

/* Leaves the unit without files if its source cannot be written. */
static void unit_write(build *build, unit *unit) {
  char key[DIGEST_TEXT_SIZE];
  digest_spell(key_of(build, unit->pieces[0]), key);
  const char *stem = arena_printf(&build->arena, "%s/%d-%s", build->scratch, build->units_made++, key);
  toolchain_files files = {build->scratch, arena_printf(&build->arena, "%s.c", stem),
                           arena_printf(&build->arena, "%s.so", stem), arena_printf(&build->arena, "%s.log", stem)};
  text source = unit_source(build, unit);
  if (file_write(files.source, source.data, source.length))
    unit->files = files;
  else
    note_trouble(unit->pieces, unit->count, "write generated code in", build->scratch, errno);
}

static void unit_start(const build *build, unit *unit) {
  if (!unit->files.source) return;
  int error = toolchain_start(&build->toolchain, unit->files, &unit->process);
  if (!error) return;
  unit->process = 0;
  note_trouble(unit->pieces, unit->count, "run the C compiler", build->toolchain.path, error);
}

/* Appends the log's first lines that tell of an error, or its first lines if none does. */
static void append_errors(char message[MESSAGE_SIZE], char *log) {
  static const char mark[] = "error";
  bool marked = strstr(log, mark) != NULL;
  int shown = 0;
  for (const char *line; shown < ERROR_LINES && (line = strsep(&log, "\n"));) {
    if (!*line || (marked && !strstr(line, mark))) continue;
    size_t length = strlen(message);
    snprintf(message + length, MESSAGE_SIZE - length, "%s%s", shown++ ? "\n" : ": ", line);
  }
}

static void unit_fail(const build *build, unit *unit, int status) {
  char message[MESSAGE_SIZE];
  int length = snprintf(message, sizeof message, "the C compiler %.400s ", build->toolchain.path);
  size_t room = sizeof message - (size_t)length, size;
  if (WIFSIGNALED(status))
    snprintf(message + length, room, "was killed by signal %d", WTERMSIG(status));
  else if (status)
    snprintf(message + length, room, "failed with status %d", WEXITSTATUS(status));
  else
    snprintf(message + length, room, "made no library");
  char *log = file_read(unit->files.log, LOG_LIMIT, &size);
  if (log) append_errors(message, log);
  free(log);
  for (int index = 0; index < unit->count; index++) memcpy(unit->pieces[index]->message, message, sizeof message);
}

static void unit_finish(const build *build, unit *unit) {
  if (!unit->process) return;
  int status = toolchain_wait(unit->process);
  size_t size;
  char *library = status == 0 ? file_read(unit->files.library, SIZE_MAX, &size) : NULL;
  if (!library) {
    unit_fail(build, unit, status);
    return;
  }
  digest keys[UNIT_PIECES];
  int loaded = 0;
  for (int index = 0; index < unit->count; index++) {
    keys[loaded] = key_of(build, unit->pieces[index]);
    loaded += load(unit->pieces[index], keys[loaded], unit->files.library);
  }
  if (loaded) cache_store(&build->compiler->cache, keys, loaded, library, size);
  free(library);
}

/* ---- Many units ---- */

/* All that can run out of memory comes before the first process starts, so that none is left behind. */
static void run_units(build *build, unit *units, int count) {
  for (int index = 0; index < count; index++) unit_write(build, &units[index]);
  for (int started = 0, finished = 0; finished < count; finished++) {
    while (started < count && started - finished < build->compiler->jobs) unit_start(build, &units[started++]);
    unit_finish(build, &units[finished]);
  }
}

typedef struct sized_piece {
  piece *piece;
  size_t bytes;
} sized_piece;

static int largest_first(const void *left, const void *right) {
  const sized_piece *a = left, *b = right;
  return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

/* Deals the pieces that have no code yet, largest first, each to the unit with the least source. */
static unit *make_units(build *build, int *unit_count) {
  sized_piece *wanted = NEW_ARRAY(&build->arena, sized_piece, build->count);
  int count = 0;
  for (int index = 0; index < build->count; index++) {
    piece *piece = build->pieces[index];
    if (!piece->symbol) wanted[count++] = (sized_piece){piece, strlen(piece->source)};
  }
  qsort(wanted, (size_t)count, sizeof *wanted, largest_first);
  int64_t jobs = build->compiler->jobs, rounds = (count + jobs * UNIT_PIECES - 1) / (jobs * UNIT_PIECES);
  *unit_count = (int)min64(count, rounds * jobs);
  unit *units = NEW_ARRAY(&build->arena, unit, *unit_count);
  for (int index = 0; index < count; index++) {
    unit *least = units;
    for (unit *other = units + 1; other < units + *unit_count; other++)
      if (other->count < UNIT_PIECES && (least->count == UNIT_PIECES || other->source_bytes < least->source_bytes))
        least = other;
    least->pieces[least->count++] = wanted[index].piece;
    least->source_bytes += wanted[index].bytes + 1;
  }
  return units;
}

static void compile_missing(void *data) {
  build *build = data;
  int count;
  unit *units = make_units(build, &count);
  run_units(build, units, count);

  /* A piece that failed in company is tried alone, so that its verdict is its own. */
  VECTOR(unit) retries = {0};
  for (unit *batch = units; batch < units + count; batch++)
    for (int index = 0; batch->count > 1 && index < batch->count; index++) {
      piece *piece = batch->pieces[index];
      if (piece->symbol) continue;
      piece->message[0] = '\0';
      PUSH(&build->arena, retries, (unit){.pieces = {piece}, .count = 1});
    }
  run_units(build, retries.items, retries.count);
}

/* Works in the scratch folder, and then removes it. Returns whether every piece now has code. */
static bool compile_in_scratch(build *build) {
  failure failure;
  build->arena = (arena){.failure = &failure};
  if (attempt(&failure, compile_missing, build) != TW_OK)
    note_trouble(build->pieces, build->count, "prepare", "generated code", ENOMEM);
  arena_free(&build->arena);
  build->arena.failure = NULL;
  scratch_remove(build->scratch);
  for (int index = 0; index < build->count; index++)
    if (!build->pieces[index]->symbol) return false;
  return true;
}

static void say_missing(const compiler *compiler, char message[MESSAGE_SIZE]) {
  snprintf(message, MESSAGE_SIZE,
           "the C compiler \"%.400s\" was not found%s. Install gcc or clang (on Debian or Ubuntu: apt-get install gcc "
           "libc6-dev), or put a compiler's name or path, without arguments, in THALWEG_CC",
           compiler->program, strchr(compiler->program, '/') ? ", or cannot be run" : " on PATH");
}

void compiler_build(compiler *compiler, piece *const *pieces, int count) {
  build build = {.compiler = compiler, .pieces = pieces, .count = count};
  bool found = toolchain_find(&build.toolchain, compiler->program), all_cached = true;
  for (int index = 0; index < count; index++) {
    piece *piece = pieces[index];
    piece->symbol = piece->library = NULL;
    piece->from_cache = false;
    piece->message[0] = '\0';
    if (!found)
      say_missing(compiler, piece->message);
    else if (!load_cached(&build, piece))
      all_cached = false;
  }
  if (build.scratch[0]) scratch_remove(build.scratch);
  if (!found || all_cached) return;

  /* In the cache, the files of a process that is killed are cleared later. But its disk may be full, read-only or
   * mounted noexec, and the compiler's status cannot tell that from bad code: what fails there gets a second try. */
  if (cache_make_scratch(&compiler->cache, build.scratch) && compile_in_scratch(&build)) return;
  const char *temporary = temporary_folder();
  if (scratch_make(build.scratch, temporary))
    compile_in_scratch(&build);
  else
    note_trouble(pieces, count, "make a folder for generated code in", temporary, errno);
}

void compiler_describe(const compiler *compiler, text *out) {
  toolchain toolchain;
  char detail[PATH_MAX];
  if (!toolchain_find(&toolchain, compiler->program)) {
    say_missing(compiler, detail);
    text_printf(out, "compiler: missing; %s\n", detail);
  } else if (realpath(toolchain.path, detail) && strcmp(detail, toolchain.path) != 0) {
    text_printf(out, "compiler: %s (%s)\n", toolchain.path, detail);
  } else {
    text_printf(out, "compiler: %s\n", toolchain.path);
  }
  text_add(out, "compiler flags: ");
  toolchain_add_flags(out);
  text_add(out, "\n");
  cache_describe(&compiler->cache, out);
}
