/* The functions that mk/test.mk has the linker wrap. */
#include "tests/shortage/system.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp, bugprone-macro-parentheses) */
/* Not hidden, as the linker takes a sanitizer's own calls for uses of these. */
#define WRAP(name) __attribute__((visibility("default"))) __typeof__(name) __real_##name, __wrap_##name
WRAP(malloc);
WRAP(calloc);
WRAP(realloc);
WRAP(aligned_alloc);
WRAP(posix_memalign);
WRAP(strdup);
WRAP(free);
WRAP(mmap);
WRAP(munmap);
WRAP(open_memstream);
WRAP(fmemopen);
WRAP(pthread_create);
WRAP(pthread_join);
WRAP(posix_spawnp);

enum { MOST_HELD = 4096 };

static struct {
  pthread_mutex_t lock;
  resource resource;
  int requests, nth;
  bool lasts, has_refused;
  void *held[MOST_HELD];
  int held_count, files;
  atomic_int threads;
  atomic_long mapped_bytes;
} system_ = {PTHREAD_MUTEX_INITIALIZER, RESOURCES};

static int count_files(void) {
  int count = 0;
  DIR *folder = opendir("/proc/self/fd");
  while (folder && readdir(folder)) count++;
  if (folder) closedir(folder);
  return count;
}

void begin_shortage(resource resource, int nth, bool lasts) {
  pthread_mutex_lock(&system_.lock);
  system_.resource = resource;
  system_.requests = system_.held_count = 0;
  system_.threads = 0;
  system_.mapped_bytes = 0;
  system_.nth = nth;
  system_.lasts = lasts;
  system_.has_refused = false;
  system_.files = count_files();
  pthread_mutex_unlock(&system_.lock);
}

bool end_shortage(void) {
  pthread_mutex_lock(&system_.lock);
  system_.resource = RESOURCES;
  pthread_mutex_unlock(&system_.lock);
  return system_.has_refused;
}

int count_held(void) {
  return system_.held_count + system_.threads + (system_.mapped_bytes > 0) + count_files() - system_.files +
         (waitpid(-1, NULL, WNOHANG) >= 0);
}

static bool is_refused(resource resource) {
  pthread_mutex_lock(&system_.lock);
  bool refuses =
      resource == system_.resource && (++system_.requests == system_.nth || (system_.lasts && system_.has_refused));
  system_.has_refused |= refuses;
  pthread_mutex_unlock(&system_.lock);
  if (refuses) errno = ENOMEM;
  return refuses;
}

/* ---- Memory ---- */

static void *hold(void *memory) {
  pthread_mutex_lock(&system_.lock);
  if (system_.held_count == MOST_HELD) abort();
  if (memory) system_.held[system_.held_count++] = memory;
  pthread_mutex_unlock(&system_.lock);
  return memory;
}

static void forget(const void *memory) {
  pthread_mutex_lock(&system_.lock);
  int at = system_.held_count - 1;
  while (at >= 0 && system_.held[at] != memory) at--;
  if (at >= 0) system_.held[at] = system_.held[--system_.held_count];
  pthread_mutex_unlock(&system_.lock);
}

void *__wrap_malloc(size_t size) { return is_refused(MEMORY) ? NULL : hold(__real_malloc(size)); }
void *__wrap_calloc(size_t count, size_t size) { return is_refused(MEMORY) ? NULL : hold(__real_calloc(count, size)); }
char *__wrap_strdup(const char *string) { return is_refused(MEMORY) ? NULL : hold(__real_strdup(string)); }

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
  return is_refused(MEMORY) ? NULL : hold(__real_aligned_alloc(alignment, size));
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t size) {
  int error = is_refused(MEMORY) ? ENOMEM : __real_posix_memalign(memory, alignment, size);
  if (!error) hold(*memory);
  return error;
}

void *__wrap_realloc(void *memory, size_t size) {
  if (is_refused(MEMORY)) return NULL;
  forget(memory);
  return hold(__real_realloc(memory, size));
}

void __wrap_free(void *memory) {
  forget(memory);
  __real_free(memory);
}

static long in_pages(size_t bytes) { return (long)(bytes + 4095) / 4096 * 4096; }

void *__wrap_mmap(void *at, size_t bytes, int protection, int flags, int file, off_t offset) {
  void *mapped = is_refused(MEMORY) ? MAP_FAILED : __real_mmap(at, bytes, protection, flags, file, offset);
  if (mapped != MAP_FAILED) system_.mapped_bytes += in_pages(bytes);
  return mapped;
}

int __wrap_munmap(void *at, size_t bytes) {
  system_.mapped_bytes -= in_pages(bytes);
  return __real_munmap(at, bytes);
}

FILE *__wrap_open_memstream(char **text, size_t *length) {
  return is_refused(MEMORY) ? NULL : __real_open_memstream(text, length);
}

FILE *__wrap_fmemopen(void *memory, size_t size, const char *mode) {
  return is_refused(MEMORY) ? NULL : __real_fmemopen(memory, size, mode);
}

/* ---- Threads and processes ---- */

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*work)(void *), void *data) {
  int error = is_refused(THREADS) ? EAGAIN : __real_pthread_create(thread, attributes, work, data);
  system_.threads += !error;
  return error;
}

int __wrap_pthread_join(pthread_t thread, void **result) {
  system_.threads--;
  return __real_pthread_join(thread, result);
}

int __wrap_posix_spawnp(pid_t *process, const char *path, const posix_spawn_file_actions_t *actions,
                        const posix_spawnattr_t *attributes, char *const *arguments, char *const *environment) {
  return is_refused(PROCESSES) ? EAGAIN
                               : __real_posix_spawnp(process, path, actions, attributes, arguments, environment);
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp, bugprone-macro-parentheses) */
