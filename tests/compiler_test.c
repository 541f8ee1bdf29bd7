/* Building pieces with the system's compiler, and the disk cache under damage and contention. */
#include "backends/common/cache.h"
#include "backends/common/files.h"
#include "backends/cpu/compiler.h"
#include "backends/cpu/toolchain.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <cmocka.h>

enum { MOST_PIECES = 120, DAY_SECONDS = 86400, NOBODY = 65534 };

static const char prelude[] = "enum { BASE = 1000 };\nfloat expf(float);\n";

typedef struct fixture {
  char root[PATH_MAX], folder[PATH_MAX], temporary[PATH_MAX];
  const char *program, *prelude;
  char sources[MOST_PIECES][256];
  piece pieces[MOST_PIECES];
} fixture;

static void set_source(fixture *fixture, int index, const char *source) {
  fixture->pieces[index] = (piece){.source = source, .digest = digest_of(source, strlen(source))};
}

/* Piece n's symbol points to a function that, given zero, returns BASE + n + 1. */
static int set_up(void **state) {
  fixture *made = calloc(1, sizeof *made);
  *state = made;
  if (!made || !scratch_make(made->root, "/tmp")) return -1;
  path_join(made->folder, made->root, "a cache; \"$(with) 'odd' names/code");
  path_join(made->temporary, made->root, "temporary files");
  made->prelude = prelude;
  for (int index = 0; index < MOST_PIECES; index++) {
    snprintf(made->sources[index], sizeof made->sources[index],
             "static int TW_PRIVATE(run)(float x) { return BASE + %d + (int)expf(x); }\n"
             "int (*const TW_PIECE)(float) = TW_PRIVATE(run);",
             index);
    set_source(made, index, made->sources[index]);
  }
  return mkdir(made->temporary, 0700) | setenv("TMPDIR", made->temporary, 1);
}

static int remove_item(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

/* The paths that match `pattern` under the fixture's root. */
static glob_t find(const fixture *fixture, const char *pattern) {
  char path[PATH_MAX];
  glob_t found = {0};
  path_join(path, fixture->root, pattern);
  glob(path, 0, NULL, &found);
  return found;
}

static size_t count_files(const fixture *fixture, const char *pattern) {
  glob_t found = find(fixture, pattern);
  size_t count = found.gl_pathc;
  globfree(&found);
  return count;
}

/* Every test also shows that no temporary file is left. */
static int tear_down(void **state) {
  fixture *fixture = *state;
  int left = (int)(count_files(fixture, "temporary files/*") + count_files(fixture, "*/code/thalweg.work/*"));
  int result = nftw(fixture->root, remove_item, 8, FTW_DEPTH | FTW_PHYS);
  free(fixture);
  return left ? -1 : result;
}

static int call(const piece *piece) { return (*(int (*const *)(float))piece->symbol)(0); }

typedef struct outcome {
  int compiled, cached, failed;
} outcome;

/* Builds, calls and unloads some pieces. One that gives the wrong answer counts as nothing. */
static outcome build_with(compiler *compiler, fixture *fixture, int first, int count) {
  piece *pieces[MOST_PIECES] = {0};
  for (int index = 0; index < count; index++) pieces[index] = &fixture->pieces[first + index];
  compiler_build(compiler, pieces, count);
  outcome result = {0};
  for (int index = 0; index < count; index++) {
    if (!pieces[index]->symbol)
      result.failed++;
    else if (call(pieces[index]) == 1001 + first + index)
      ++*(pieces[index]->from_cache ? &result.cached : &result.compiled);
    compiler_unload(pieces[index]->library);
  }
  return result;
}

static outcome build(fixture *fixture, int first, int count) {
  compiler *compiler = compiler_open(fixture->program, fixture->folder, fixture->prelude, 2);
  outcome result = build_with(compiler, fixture, first, count);
  compiler_close(compiler);
  return result;
}

#define assert_outcome(built, compiled_count, cached_count, failed_count)                                              \
  do {                                                                                                                 \
    outcome outcome_ = built;                                                                                          \
    assert_int_equal(outcome_.failed, failed_count);                                                                   \
    assert_int_equal(outcome_.compiled, compiled_count);                                                               \
    assert_int_equal(outcome_.cached, cached_count);                                                                   \
  } while (0)

static void assert_holds(const char *string, const char *part) {
  if (!strstr(string, part)) assert_string_equal(string, part);
}

static void assert_described(const fixture *fixture, const char *part) {
  failure failure;
  arena arena = {.failure = &failure};
  text out = {.arena = &arena};
  compiler *compiler = compiler_open(fixture->program, fixture->folder, fixture->prelude, 1);
  compiler_describe(compiler, &out);
  compiler_close(compiler);
  assert_holds(text_string(&out), part);
  arena_free(&arena);
}

/* Makes the fixture's compiler a shell script, which is always at one path. */
static void install_script(fixture *fixture, char path[PATH_MAX], const char *script) {
  path_join(path, fixture->root, "my cc");
  unlink(path);
  assert_true(file_write(path, script, strlen(script)));
  assert_int_equal(chmod(path, 0700), 0);
  fixture->program = path;
}

static void set_age(const char *path, time_t seconds) {
  struct timespec then = {.tv_sec = time(NULL) - seconds};
  assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){then, then}, 0), 0);
}

/* ---- The compiler ---- */

static void pieces_are_found_whatever_batch_built_them(void **state) {
  assert_outcome(build(*state, 0, 5), 5, 0, 0);
  assert_outcome(build(*state, 3, 1), 0, 1, 0);
  assert_outcome(build(*state, 2, 5), 2, 3, 0);
  assert_outcome(build(*state, 0, 7), 0, 7, 0);
  assert_outcome(build(*state, 0, 0), 0, 0, 0);
}

static void a_batch_starts_one_process_a_job_and_a_warm_one_none(void **state) {
  char path[PATH_MAX];
  install_script(*state, path, "#!/bin/sh\n: >\"$0.ran.$$\"\nexec cc \"$@\"\n");
  assert_outcome(build(*state, 0, 9), 9, 0, 0);
  assert_outcome(build(*state, 0, 9), 0, 9, 0);
  assert_int_equal(count_files(*state, "my cc.ran.*"), 2);
}

static void more_pieces_than_the_jobs_hold_are_all_built(void **state) {
  assert_outcome(build(*state, 0, MOST_PIECES), MOST_PIECES, 0, 0);
  assert_outcome(build(*state, 0, MOST_PIECES), 0, MOST_PIECES, 0);
}

static void equal_pieces_each_hold_their_code_past_the_compiler(void **state) {
  fixture *fixture = *state;
  piece *first = &fixture->pieces[0], twin = *first;
  compiler *compiler = compiler_open(NULL, fixture->folder, prelude, 1);
  compiler_build(compiler, (piece *[]){first, &twin}, 2);
  compiler_close(compiler);
  assert_non_null(first->symbol);
  compiler_unload(first->library);
  assert_int_equal(call(&twin), 1001);
  compiler_unload(twin.library);
}

static void each_bad_piece_gets_its_own_verdict(void **state) {
  fixture *fixture = *state;
  set_source(fixture, 1, "\nconst int TW_PIECE = first_mistake;");
  set_source(fixture, 2, "int never_defined(float);\nint (*const TW_PIECE)(float) = never_defined;");
  set_source(fixture, 4, "const int TW_PRIVATE(unused) = 1;");
  assert_outcome(build(fixture, 0, 6), 3, 0, 3);
  assert_holds(fixture->pieces[1].message, "task:2:");
  assert_holds(fixture->pieces[1].message, "first_mistake");
  assert_holds(fixture->pieces[2].message, "never_defined");
  assert_holds(fixture->pieces[4].message, "does not define " PIECE_NAME);
  assert_string_equal(fixture->pieces[0].message, "");
  assert_int_equal(count_files(fixture, "*/code/*.entry"), 3);
}

static void a_missing_compiler_is_named_and_noticed_once_installed(void **state) {
  fixture *fixture = *state;
  fixture->program = "no-such-compiler";
  assert_outcome(build(fixture, 0, 2), 0, 0, 2);
  assert_holds(fixture->pieces[1].message, "\"no-such-compiler\" was not found on PATH");
  assert_holds(fixture->pieces[1].message, "THALWEG_CC");
  assert_described(fixture, "compiler: missing");

  char path[PATH_MAX];
  path_join(path, fixture->root, "my cc");
  compiler *compiler = compiler_open(path, fixture->folder, prelude, 2);
  assert_outcome(build_with(compiler, fixture, 0, 1), 0, 0, 1);
  install_script(fixture, path, "#!/bin/sh\nexec cc \"$@\"\n");
  assert_outcome(build_with(compiler, fixture, 0, 1), 1, 0, 0);
  compiler_close(compiler);
}

static void a_broken_compiler_is_reported(void **state) {
  static const char *const cases[][2] = {
      {"#!/bin/sh\necho no licence\nexit 3\n", "failed with status 3: no licence"},
      {"#!/bin/sh\nkill -KILL $$\n", "killed by signal 9"},
      {"#!/bin/sh\n", "made no library"},
      {"#!/no/such/shell\n", "my cc"},
  };
  fixture *fixture = *state;
  for (int index = 0; index < COUNT_OF(cases); index++) {
    char path[PATH_MAX];
    install_script(fixture, path, cases[index][0]);
    assert_outcome(build(fixture, 0, 1), 0, 0, 1);
    assert_holds(fixture->pieces[0].message, cases[index][1]);
  }
}

static void the_key_covers_the_prelude_and_the_compiler(void **state) {
  fixture *fixture = *state;
  char path[PATH_MAX];
  assert_outcome(build(fixture, 0, 1), 1, 0, 0);
  fixture->prelude = "#define BASE 1000\nfloat expf(float);";
  assert_outcome(build(fixture, 0, 1), 1, 0, 0);
  install_script(fixture, path, "#!/bin/sh\nexec cc \"$@\"\n");
  assert_outcome(build(fixture, 0, 1), 1, 0, 0);
  assert_outcome(build(fixture, 0, 1), 0, 1, 0);
  set_age(path, DAY_SECONDS);
  assert_outcome(build(fixture, 0, 1), 1, 0, 0);
}

/* mk/test.mk has the linker wrap this, so that the processor can seem another. */
static bool is_elsewhere;
digest __real_toolchain_target(void), __wrap_toolchain_target(void);
digest __wrap_toolchain_target(void) { return is_elsewhere ? digest_of("other", 5) : __real_toolchain_target(); }

static void the_key_covers_the_processor(void **state) {
  assert_false(digest_equal(toolchain_target(), (digest){0}));
  assert_outcome(build(*state, 0, 1), 1, 0, 0);
  is_elsewhere = true;
  outcome elsewhere = build(*state, 0, 1);
  is_elsewhere = false;
  assert_outcome(elsewhere, 1, 0, 0);
}

static void clang_builds_pieces_too(void **state) {
  fixture *fixture = *state;
  toolchain clang;
  if (!toolchain_find(&clang, "clang")) skip();
  fixture->program = "clang";
  set_source(fixture, 2, "const int TW_PIECE = mistake;");
  assert_outcome(build(fixture, 0, 3), 2, 0, 1);
  assert_holds(fixture->pieces[2].message, "mistake");
  assert_outcome(build(fixture, 0, 2), 0, 2, 0);
}

static void a_caller_may_ignore_and_block_signals(void **state) {
  fixture *fixture = *state;
  set_source(fixture, 2, "const int TW_PIECE = mistake;");
  sigset_t all, before;
  sigfillset(&all);
  signal(SIGCHLD, SIG_IGN);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  outcome result = build(fixture, 0, 3);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  signal(SIGCHLD, SIG_DFL);
  assert_outcome(result, 2, 0, 1);
  assert_holds(fixture->pieces[2].message, "mistake");
}

/* ---- The compiler and its cache ---- */

static void a_damaged_entry_costs_a_recompile(void **state) {
  assert_outcome(build(*state, 0, 1), 1, 0, 0);
  glob_t entries = find(*state, "*/code/*.entry");
  assert_int_equal(entries.gl_pathc, 1);
  const char *path = entries.gl_pathv[0];
  for (int damage = 0; damage < 5; damage++) {
    size_t size;
    char *bytes = file_read(path, SIZE_MAX, &size);
    assert_non_null(bytes);
    assert_int_equal(unlink(path), 0);
    if (damage == 0) bytes[size / 3] ^= 1;
    size_t sizes[] = {size, size / 2, 0, size + 1};
    assert_true(damage < COUNT_OF(sizes) ? file_write(path, bytes, sizes[damage]) : mkfifo(path, 0600) == 0);
    free(bytes);
    assert_outcome(build(*state, 0, 1), 1, 0, 0);
    assert_outcome(build(*state, 0, 1), 0, 1, 0);
  }
  globfree(&entries);
}

static void an_entry_may_be_damaged_while_its_code_is_in_use(void **state) {
  fixture *fixture = *state;
  assert_outcome(build(fixture, 0, 1), 1, 0, 0);
  piece held = fixture->pieces[0];
  compiler *compiler = compiler_open(NULL, fixture->folder, prelude, 1);
  compiler_build(compiler, (piece *[]){&held}, 1);
  compiler_close(compiler);
  assert_true(held.from_cache);
  glob_t entries = find(fixture, "*/code/*.entry");
  assert_int_equal(truncate(entries.gl_pathv[0], 0), 0);
  globfree(&entries);
  assert_int_equal(call(&held), 1001);
  compiler_unload(held.library);
}

/* Returns the status of a process that has run `work`. */
static int in_a_child(fixture *fixture, bool (*work)(struct fixture *fixture)) {
  pid_t child = fork();
  assert_true(child >= 0);
  if (child == 0) _exit(!work(fixture));
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

static int give_away(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return chown(path, NOBODY, NOBODY);
}

/* Root may write anywhere, so it becomes another user. */
static bool builds_beside_read_only_entries(fixture *fixture) {
  if (geteuid() == 0 && (nftw(fixture->root, give_away, 8, FTW_PHYS) || setuid(NOBODY))) return false;
  char work[PATH_MAX];
  if (!path_join(work, fixture->folder, "thalweg.work") || rmdir(work) || chmod(fixture->folder, 0500)) return false;
  outcome with_temporary = build(fixture, 0, 2);
  setenv("TMPDIR", "/dev/null/none", 1);
  outcome without = build(fixture, 0, 1);
  return !chmod(fixture->folder, 0700) && with_temporary.cached == 1 && with_temporary.compiled == 1 && without.cached;
}

static void a_read_only_cache_is_still_read(void **state) {
  assert_outcome(build(*state, 0, 1), 1, 0, 0);
  assert_int_equal(in_a_child(*state, builds_beside_read_only_entries), 0);
  assert_int_equal(count_files(*state, "*/code/*.entry"), 1);
}

static bool builds_the_first(fixture *fixture) { return build(fixture, 0, 1).compiled; }

static void a_process_that_is_killed_as_it_builds_costs_a_recompile(void **state) {
  char path[PATH_MAX];
  install_script(*state, path, "#!/bin/sh\ncc \"$@\" && if mkdir \"$0.once\"; then kill -KILL $PPID; fi\n");
  assert_int_equal(in_a_child(*state, builds_the_first), SIGKILL);
  glob_t left = find(*state, "*/code/thalweg.work/*");
  assert_int_equal(left.gl_pathc, 1);
  set_age(left.gl_pathv[0], DAY_SECONDS);
  globfree(&left);
  assert_outcome(build(*state, 0, 1), 1, 0, 0);
  assert_outcome(build(*state, 0, 1), 0, 1, 0);
}

static void the_folder_is_private_or_it_is_not_used(void **state) {
  fixture *fixture = *state;
  assert_outcome(build(fixture, 0, 1), 1, 0, 0);
  struct stat status;
  assert_int_equal(stat(fixture->folder, &status), 0);
  assert_int_equal(status.st_mode & 0777, 0700);
  assert_described(fixture, "at most 256 MiB");

  assert_int_equal(chmod(fixture->folder, 0777), 0);
  assert_outcome(build(fixture, 0, 2), 2, 0, 0);
  assert_int_equal(count_files(fixture, "*/code/*.entry"), 1);
  assert_described(fixture, "not used");
}

static void another_users_folder_is_not_used(void **state) {
  fixture *fixture = *state;
  assert_outcome(build(fixture, 0, 1), 1, 0, 0);
  /* Only root can give a folder away. */
  if (chown(fixture->folder, geteuid() + 1, (gid_t)-1) != 0) skip();
  assert_outcome(build(fixture, 0, 1), 1, 0, 0);
}

static void either_folder_is_enough_to_compile(void **state) {
  fixture *fixture = *state;
  setenv("TMPDIR", "/dev/null/none", 1);
  assert_outcome(build(fixture, 0, 1), 1, 0, 0);
  snprintf(fixture->folder, PATH_MAX, "/dev/null/cache");
  assert_outcome(build(fixture, 0, 1), 0, 0, 1);
  assert_holds(fixture->pieces[0].message, "could not make a folder for generated code in /dev/null/none");
  setenv("TMPDIR", fixture->temporary, 1);
  assert_outcome(build(fixture, 0, 1), 1, 0, 0);
}

static void a_disk_that_fills_under_the_compiler_costs_a_recompile(void **state) {
  char path[PATH_MAX];
  install_script(*state, path, "#!/bin/sh\ncase $TMPDIR in */thalweg.work/*) ulimit -f 1;; esac\nexec cc \"$@\"\n");
  assert_outcome(build(*state, 0, 2), 2, 0, 0);
}

static void eight_processes_share_a_folder(void **state) {
  pid_t children[8];
  for (int child = 0; child < COUNT_OF(children); child++) {
    children[child] = fork();
    assert_true(children[child] >= 0);
    if (children[child] > 0) continue;
    outcome result = build(*state, child % 3, 4);
    _exit(result.compiled + result.cached != 4);
  }
  for (int child = 0; child < COUNT_OF(children); child++) {
    int status = -1;
    waitpid(children[child], &status, 0);
    assert_int_equal(status, 0);
  }
  assert_outcome(build(*state, 0, 6), 0, 6, 0);
}

/* ---- The cache alone ---- */

static digest key(int number) { return digest_of(&number, sizeof number); }

static bool has(const cache *cache, int number) {
  size_t size;
  void *blob = cache_load(cache, key(number), &size);
  bool found = blob != NULL;
  free(blob);
  return found;
}

static void a_blob_comes_back_only_under_its_own_keys(void **state) {
  cache cache;
  cache_init(&cache, ((fixture *)*state)->folder, CACHE_DEFAULT_LIMIT);
  assert_true(cache_store(&cache, (digest[]){key(1), key(2), key(1)}, 3, "blob", 4));
  size_t size = 0;
  char *blob = cache_load(&cache, key(2), &size), from[PATH_MAX], to[PATH_MAX];
  assert_int_equal(size, 4);
  assert_memory_equal(blob, "blob", 4);
  free(blob);
  assert_true(has(&cache, 1));
  assert_true(cache_entry_path(&cache, key(2), from) && cache_entry_path(&cache, key(3), to));
  assert_int_equal(rename(from, to), 0);
  assert_false(has(&cache, 3));
}

static void the_least_recently_used_entries_go_and_nothing_else(void **state) {
  enum { BLOCKS = 32, STORES = 100 };
  static const char blob[4000];
  fixture *fixture = *state;
  cache cache;
  cache_init(&cache, fixture->folder, BLOCKS * 4096);
  char path[PATH_MAX];
  for (int number = 0; number < STORES; number++) {
    assert_true(cache_store(&cache, (digest[]){key(number), key(-1 - number)}, 2, blob, sizeof blob));
    assert_true(cache_entry_path(&cache, key(number), path));
    set_age(path, DAY_SECONDS - number);
    if (number == 0) {
      assert_true(path_join(path, fixture->folder, "my notes.entry") && file_write(path, "mine", 4));
      set_age(path, 2 * DAY_SECONDS);
    }
    assert_true(has(&cache, 0));
    assert_in_range(count_files(fixture, "*/code/[0-9a-f]*.entry"), 2, 2 * BLOCKS);
  }
  assert_false(has(&cache, 1));
  for (int number = STORES - 3 * BLOCKS / 4; number < STORES; number++) assert_true(has(&cache, -1 - number));
  assert_int_equal(count_files(fixture, "*/code/my notes.entry"), 1);
}

static void a_failed_write_leaves_no_entry(void **state) {
  static const char blob[8192];
  cache cache;
  cache_init(&cache, ((fixture *)*state)->folder, CACHE_DEFAULT_LIMIT);
  struct rlimit before;
  assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){sizeof blob / 2, before.rlim_max});
  bool written = cache_store(&cache, (digest[]){key(1)}, 1, blob, sizeof blob);
  setrlimit(RLIMIT_FSIZE, &before);
  assert_false(written);
  assert_int_equal(count_files(*state, "*/code/*.entry"), 0);
}

static void what_a_killed_process_left_is_cleared(void **state) {
  cache cache;
  cache_init(&cache, ((fixture *)*state)->folder, CACHE_DEFAULT_LIMIT);
  char abandoned[PATH_MAX], in_use[PATH_MAX], draft[PATH_MAX];
  assert_true(cache_make_scratch(&cache, abandoned) && cache_make_scratch(&cache, in_use));
  assert_true(path_join(draft, abandoned, "entry") && file_write(draft, "half", 4));
  set_age(abandoned, DAY_SECONDS);
  assert_true(cache_store(&cache, (digest[]){key(1)}, 1, "blob", 4));
  assert_int_not_equal(access(abandoned, F_OK), 0);
  assert_int_equal(rmdir(in_use), 0);
}

static void the_default_folder_is_the_users(void **state) {
  (void)state;
  cache cache;
  setenv("HOME", "/home/someone", 1);
  setenv("XDG_CACHE_HOME", "/fast disk", 1);
  cache_init(&cache, NULL, CACHE_DEFAULT_LIMIT);
  assert_string_equal(cache.folder, "/fast disk/thalweg");
  setenv("XDG_CACHE_HOME", "relative", 1);
  cache_init(&cache, NULL, CACHE_DEFAULT_LIMIT);
  assert_string_equal(cache.folder, "/home/someone/.cache/thalweg");
  cache_init(&cache, "relative", CACHE_DEFAULT_LIMIT);
  assert_int_equal(cache.folder[0], '/');
  unsetenv("HOME");
  cache_init(&cache, NULL, CACHE_DEFAULT_LIMIT);
  assert_false(cache_store(&cache, (digest[]){key(1)}, 1, "blob", 4));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(pieces_are_found_whatever_batch_built_them),
      TEST(a_batch_starts_one_process_a_job_and_a_warm_one_none),
      TEST(more_pieces_than_the_jobs_hold_are_all_built),
      TEST(equal_pieces_each_hold_their_code_past_the_compiler),
      TEST(each_bad_piece_gets_its_own_verdict),
      TEST(a_missing_compiler_is_named_and_noticed_once_installed),
      TEST(a_broken_compiler_is_reported),
      TEST(the_key_covers_the_prelude_and_the_compiler),
      TEST(clang_builds_pieces_too),
      TEST(a_caller_may_ignore_and_block_signals),
      TEST(a_damaged_entry_costs_a_recompile),
      TEST(an_entry_may_be_damaged_while_its_code_is_in_use),
      TEST(a_read_only_cache_is_still_read),
      TEST(a_process_that_is_killed_as_it_builds_costs_a_recompile),
      TEST(the_key_covers_the_processor),
      TEST(the_folder_is_private_or_it_is_not_used),
      TEST(another_users_folder_is_not_used),
      TEST(either_folder_is_enough_to_compile),
      TEST(a_disk_that_fills_under_the_compiler_costs_a_recompile),
      TEST(eight_processes_share_a_folder),
      TEST(a_blob_comes_back_only_under_its_own_keys),
      TEST(the_least_recently_used_entries_go_and_nothing_else),
      TEST(a_failed_write_leaves_no_entry),
      TEST(what_a_killed_process_left_is_cleared),
      TEST(the_default_folder_is_the_users),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
