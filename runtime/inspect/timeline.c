/* A file in the Chrome trace format. */
#include "runtime/inspect/timeline.h"

#include "backends/common/thread.h"
#include "runtime/errors.h"
#include "sfg/ir/escape.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* Linux has no thread with a number as large as a queue's. */
enum { FIRST_QUEUE_TRACK = 1 << 23, MOST_UNWRITTEN = 1 << 16, THREAD_NAME_SIZE = 16 };

static const char ending[] = "\n]\n";

/* ---- The file ---- */

static int open_numbered(const char *path, int number) {
  const char *suffix = strrchr(basename(path), '.') ?: path + strlen(path);
  char numbered[PATH_MAX];
  if (number > 1 && snprintf(numbered, PATH_MAX, "%.*s.%d%s", (int)(suffix - path), path, number, suffix) >= PATH_MAX) {
    errno = ENAMETOOLONG;
    return -1;
  }
  return open(number > 1 ? numbered : path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
}

static int open_unused(const char *path) {
  static atomic_int opened;
  for (;;) {
    int file = open_numbered(path, ++opened);
    if (file < 0) opened--;
    if (file < 0 || flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return file;
    close(file);
  }
}

static void put(timeline *self, const char *bytes, size_t size, int64_t at) {
  for (size_t done = 0; done < size && !self->error;) {
    ssize_t count = TEMP_FAILURE_RETRY(pwrite(self->file, bytes + done, size - done, at + (int64_t)done));
    if (count < 0) self->error = errno;
    done += (size_t)count;
  }
}

static void write_out(void *data) {
  timeline *self = data;
  size_t length = self->unwritten.length;
  if (!length) return;
  text_add(&self->unwritten, ending);
  put(self, self->unwritten.data, self->unwritten.length, self->written);
  self->written += (int64_t)length;
  self->unwritten.length = 0;
}

static void under_lock(timeline *self, void (*work)(void *data), void *data) {
  pthread_mutex_lock(&self->lock);
  if (!self->error && attempt(&self->failure, work, data) != TW_OK) self->error = ENOMEM;
  pthread_mutex_unlock(&self->lock);
}

/* ---- Events ---- */

static void add_name(timeline *self, const char *of, int track, const char *name) {
  text_printf(&self->unwritten,
              "{\"ph\": \"M\", \"name\": \"%s_name\", \"pid\": %d, \"tid\": %d, \"args\": {\"name\": ", of,
              self->process, track);
  text_add_json(&self->unwritten, name);
  text_add(&self->unwritten, "}}");
}

static int track_of(timeline *self, int queue) {
  int track = queue == THIS_THREAD ? gettid() : FIRST_QUEUE_TRACK + queue;
  EACH (known, self->tracks)
    if (*known == track) return track;
  PUSH(&self->arena, self->tracks, track);
  char name[2 * THREAD_NAME_SIZE] = "thread";
  if (queue == THIS_THREAD)
    pthread_getname_np(pthread_self(), name, sizeof name);
  else
    snprintf(name, sizeof name, "device queue %d", queue);
  text_add(&self->unwritten, ",\n");
  add_name(self, "thread", track, name);
  return track;
}

/* In microseconds, and not by %f, which follows the locale. */
static void add_time(text *out, const char *key, int64_t nanoseconds) {
  text_printf(out, ", \"%s\": %" PRId64 ".%03d", key, nanoseconds / 1000, (int)(nanoseconds % 1000));
}

typedef struct addition {
  timeline *timeline;
  slice slice;
} addition;

static void add_slice(void *data) {
  timeline *self = ((addition *)data)->timeline;
  const slice *own = &((addition *)data)->slice;
  text *out = &self->unwritten;
  int track = track_of(self, own->when.queue);
  text_printf(out, ",\n{\"ph\": \"X\", \"cat\": \"%s\", \"pid\": %d, \"tid\": %d", own->kind, self->process, track);
  add_time(out, "ts", own->when.begin - self->start);
  add_time(out, "dur", own->when.end - own->when.begin);
  text_add(out, ", \"name\": ");
  text_add_json(out, own->name);
  if (own->detail) {
    text_add(out, ", \"args\": {\"detail\": ");
    text_add_json(out, own->detail);
  }
  text_add(out, own->detail ? "}}" : "}");
  if (out->length > MOST_UNWRITTEN) write_out(self);
}

static void add_start(void *data) {
  timeline *self = ((addition *)data)->timeline;
  text_add(&self->unwritten, "[\n");
  add_name(self, "process", 0, arena_printf(&self->arena, "thalweg on %s", ((addition *)data)->slice.name));
  write_out(self);
}

/* ---- The calls ---- */

tw_status timeline_open(const char *path, const char *backend, timeline **opened) {
  timeline *self = malloc(sizeof *self);
  if (!self) return out_of_memory();
  *self = (timeline){PTHREAD_MUTEX_INITIALIZER, open_unused(path), .start = clock_nanoseconds(), .process = getpid()};
  if (self->file < 0 || ftruncate(self->file, 0) != 0) self->error = errno;
  self->arena.failure = &self->failure;
  self->unwritten.arena = &self->arena;
  under_lock(self, add_start, &(addition){self, {.name = backend}});
  int error = self->error;
  if (!error) {
    *opened = self;
    return TW_OK;
  }
  timeline_close(self);
  if (error == ENOMEM) return out_of_memory();
  return refuse(TW_ERROR_ARGUMENT, "the trace cannot be written to %s: %s", path,
                error == EINVAL || error == ENXIO ? "it is not a regular file" : strerror(error));
}

void timeline_add(timeline *self, slice slice) { under_lock(self, add_slice, &(addition){self, slice}); }

int timeline_write(timeline *self) {
  under_lock(self, write_out, self);
  pthread_mutex_lock(&self->lock);
  int error = self->has_told ? 0 : self->error;
  self->has_told = self->error;
  pthread_mutex_unlock(&self->lock);
  return error;
}

void timeline_close(timeline *self) {
  if (!self) return;
  if (self->file >= 0) close(self->file);
  arena_free(&self->arena);
  free(self);
}
