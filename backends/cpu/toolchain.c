/* The C compiler as a program: where it is, what identifies its output, and its process. */
#include "backends/cpu/toolchain.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

/* glibc has had all the vector functions since 2.35. */
#if defined(__x86_64__) && defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 35)
#define WITH_LIBMVEC
#endif

static const char *const flags[] = {
    "-std=gnu11",
    "-O2",
    "-march=native",
    "-fPIC",
    "-shared",
    "-pipe",
    "-w",
    /* The language's arithmetic: integers wrap, and floats are rewritten only in the IR. */
    "-fstack-clash-protection", /* a frame that is too large must not reach past the stack's end */
    "-fwrapv",
    "-fno-strict-aliasing",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fno-trapping-math",
#ifdef WITH_LIBMVEC
    "-DWITH_LIBMVEC",
#endif
    /* Fewer segments: a small library takes one block on disk, not four, and loads with fewer system calls. */
    "-Wl,-z,noseparate-code",
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
    "-O1", /* instrumented code is slow to compile */
    "-fsanitize=address,undefined",
    "-fno-sanitize-recover=all",
    "-fno-omit-frame-pointer",
#elif defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
    "-O1",
    "-fsanitize=thread",
#else
    /* The process has the C library already, and the linker's reading it is a seventh of a small unit's time. */
    "-nostdlib",
#endif
};
static const char *const libraries[] = {
#ifdef WITH_LIBMVEC
    "-lmvec",
#endif
    "-lm", "-lgcc"};

void toolchain_add_flags(text *out) {
  for (int index = 0; index < COUNT_OF(flags); index++) text_printf(out, "%s%s", index ? " " : "", flags[index]);
  for (int index = 0; index < COUNT_OF(libraries); index++) text_printf(out, " %s", libraries[index]);
}

static digest digest_more(digest so_far, const char *string) {
  digest both[] = {so_far, digest_of(string, strlen(string))};
  return digest_of(both, sizeof both);
}

static bool identify(toolchain *toolchain) {
  struct stat status;
  char resolved[PATH_MAX];
  if (stat(toolchain->path, &status) != 0 || !S_ISREG(status.st_mode) || access(toolchain->path, X_OK) != 0 ||
      !realpath(toolchain->path, resolved))
    return false;
  int64_t version[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
  /* Both paths count, since a wrapper that many names link to acts on the name it is called by. */
  digest identity = digest_more(digest_more(digest_of(version, sizeof version), resolved), basename(toolchain->path));
  for (int index = 0; index < COUNT_OF(flags); index++) identity = digest_more(identity, flags[index]);
  for (int index = 0; index < COUNT_OF(libraries); index++) identity = digest_more(identity, libraries[index]);
  toolchain->identity = identity;
  return true;
}

bool toolchain_find(toolchain *toolchain, const char *program) {
  if (strchr(program, '/')) return snprintf(toolchain->path, PATH_MAX, "%s", program) < PATH_MAX && identify(toolchain);
  const char *folder = getenv("PATH");
  if (!folder) folder = "/bin:/usr/bin";
  for (;; folder++) {
    int length = (int)strcspn(folder, ":");
    if (snprintf(toolchain->path, PATH_MAX, "%.*s%s/%s", length, folder, length ? "" : ".", program) < PATH_MAX &&
        identify(toolchain))
      return true;
    folder += length;
    if (!*folder) return false;
  }
}

digest toolchain_target(void) {
  /* The lines that are the same on every boot, as x86, Arm, POWER and RISC-V name them. */
  static const char *const names[] = {"vendor_id", "cpu family", "model", "flags", "Features", "CPU ", "cpu\t", "isa"};
  digest target = {0};
  FILE *file = fopen("/proc/cpuinfo", "re");
  if (!file) return target;
  char *line = NULL;
  /* A blank line ends the first processor. */
  for (size_t capacity = 0; getline(&line, &capacity, file) > 1;)
    for (int index = 0; index < COUNT_OF(names); index++)
      if (strncmp(line, names[index], strlen(names[index])) == 0) target = digest_more(target, line);
  free(line);
  fclose(file);
  return target;
}

/* The process's environment, with messages in English so that errors can be picked out, and with the compiler's
 * temporary files sent where ours are. The caller frees the array. */
static const char **compiler_environment(const char *temporary_setting) {
  size_t count = 0, kept = 0;
  while (environ && environ[count]) count++;
  const char **settings = calloc(count + 3, sizeof *settings);
  if (!settings) return NULL;
  settings[kept++] = "LC_ALL=C";
  settings[kept++] = temporary_setting;
  for (size_t index = 0; index < count; index++)
    if (strncmp(environ[index], "LC_ALL=", 7) != 0 && strncmp(environ[index], "TMPDIR=", 7) != 0)
      settings[kept++] = environ[index];
  return settings;
}

static int spawn(const char **arguments, const char **environment, const char *log, pid_t *process) {
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_t actions;
  int error = posix_spawnattr_init(&attributes);
  if (error) return error;
  error = posix_spawn_file_actions_init(&actions);
  if (!error) {
    /* The compiler must see its own children end, whatever this process ignores or blocks. In a group of its own, it
     * is not ended by an interrupt from the terminal that this process survives. */
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
    error = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!error) error = posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT, 0600);
    if (!error) error = posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    if (!error)
      error = posix_spawnp(process, arguments[0], &actions, &attributes, (char **)arguments, (char **)environment);
    posix_spawn_file_actions_destroy(&actions);
  }
  posix_spawnattr_destroy(&attributes);
  return error;
}

int toolchain_start(const toolchain *toolchain, toolchain_files files, pid_t *process) {
  const char *arguments[COUNT_OF(flags) + COUNT_OF(libraries) + 5], **next = arguments;
  *next++ = toolchain->path;
  for (int index = 0; index < COUNT_OF(flags); index++) *next++ = flags[index];
  *next++ = files.source;
  *next++ = "-o";
  *next++ = files.library;
  for (int index = 0; index < COUNT_OF(libraries); index++) *next++ = libraries[index];
  *next = NULL;

  char temporary_setting[sizeof "TMPDIR=" + PATH_MAX];
  snprintf(temporary_setting, sizeof temporary_setting, "TMPDIR=%s", files.folder);
  const char **environment = compiler_environment(temporary_setting);
  if (!environment) return ENOMEM;
  int error = spawn(arguments, environment, files.log, process);
  free(environment);
  return error;
}

int toolchain_wait(pid_t process) {
  /* Where SIGCHLD is ignored, or a handler reaps every child, this still returns only after the process has ended. */
  int status;
  return TEMP_FAILURE_RETRY(waitpid(process, &status, 0)) == process ? status : 0;
}
