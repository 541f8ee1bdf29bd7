/* The disk cache: checked entries that appear whole, and their eviction.
 *
 *   KEY.entry       a blob, the keys it is stored under, and a trailer; the keys of one blob are hard links
 *   thalweg.tally   one byte for each block written since the last eviction
 *   thalweg.work/   scratch folders
 *
 * The folder may be one that holds the user's own files too, so only names of these forms are ever removed. */
#include "backends/common/cache.h"

#include "backends/common/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define ENTRY_SUFFIX ".entry"

enum {
  KEY_DIGITS = DIGEST_TEXT_SIZE - 1,
  ENTRY_NAME_SIZE = KEY_DIGITS + sizeof ENTRY_SUFFIX,
  BLOCK_BYTES = 4096,
  HOUR_SECONDS = 3600,
  /* An eviction lists the whole folder, so it runs once for each eighth of the limit written, and leaves that free. */
  HEADROOM_DIVISOR = 8
};

/* It ends the file, so that the blob starts it and a loader can map the entry as it is. */
typedef struct trailer {
  uint64_t blob_size, key_count;
  digest checksum; /* of all that comes before it */
} trailer;

void cache_init(cache *cache, const char *folder, int64_t limit) {
  const char *user_cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
  char current[PATH_MAX];
  bool found;
  if (folder && folder[0] == '/')
    found = snprintf(cache->folder, PATH_MAX, "%s", folder) < PATH_MAX;
  else if (folder && *folder)
    found = getcwd(current, sizeof current) && path_join(cache->folder, current, folder);
  else if (user_cache && user_cache[0] == '/')
    found = path_join(cache->folder, user_cache, "thalweg");
  else
    found = home && home[0] == '/' && path_join(cache->folder, home, ".cache/thalweg");
  if (!found) cache->folder[0] = '\0';
  cache->limit = limit;
}

/* Entries are run as code, so nobody else may be able to put one there. */
static bool is_private(const struct stat *status) {
  return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

static bool is_private_folder(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISDIR(status.st_mode) && is_private(&status);
}

/* Creates a folder and its ancestors where they are missing, and says whether the result can be trusted. */
static bool make_private_folder(const char *folder) {
  if (is_private_folder(folder)) return true;
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s", folder);
  for (char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    mkdir(path, 0700);
    *slash = '/';
  }
  mkdir(path, 0700);
  return is_private_folder(folder);
}

bool cache_entry_path(const cache *cache, digest key, char path[PATH_MAX]) {
  char name[ENTRY_NAME_SIZE];
  digest_spell(key, name);
  memcpy(name + KEY_DIGITS, ENTRY_SUFFIX, sizeof ENTRY_SUFFIX);
  return cache->folder[0] && path_join(path, cache->folder, name);
}

/* ---- Loading ---- */

static bool entry_holds(const char *entry, size_t entry_size, digest key, size_t *blob_size) {
  trailer end;
  if (entry_size < sizeof end) return false;
  size_t body_size = entry_size - sizeof end;
  memcpy(&end, entry + body_size, sizeof end);
  if (!digest_equal(end.checksum, digest_of(entry, entry_size - sizeof end.checksum))) return false;
  if (end.blob_size > body_size || end.key_count != (body_size - end.blob_size) / sizeof key) return false;
  *blob_size = end.blob_size;
  for (size_t index = 0; index < end.key_count; index++)
    if (memcmp(entry + end.blob_size + index * sizeof key, &key, sizeof key) == 0) return true;
  return false;
}

void *cache_load(const cache *cache, digest key, size_t *size) {
  char path[PATH_MAX];
  struct stat status;
  if (!cache_entry_path(cache, key, path) || lstat(path, &status) != 0) return NULL;
  if (!is_private(&status) || !is_private_folder(cache->folder)) return NULL;
  size_t entry_size;
  char *entry = file_read(path, (size_t)cache->limit, &entry_size);
  if (!entry || !entry_holds(entry, entry_size, key, size)) {
    free(entry);
    return NULL;
  }
  /* The date is that of the last use, to the hour, so that most loads write nothing. */
  if (status.st_mtime < time(NULL) - HOUR_SECONDS) utimensat(AT_FDCWD, path, NULL, 0);
  return entry;
}

/* ---- Eviction ---- */

typedef struct listed_entry {
  char name[ENTRY_NAME_SIZE];
  int64_t used, bytes;
  ino_t inode;
} listed_entry;

typedef struct eviction {
  arena arena;
  DIR *folder;
  int64_t bytes_kept;
} eviction;

static int64_t blocks_of(int64_t bytes) { return (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES; }

static bool is_entry_name(const char *name) {
  return strspn(name, "0123456789abcdef") == KEY_DIGITS && strcmp(name + KEY_DIGITS, ENTRY_SUFFIX) == 0;
}

/* The links of one blob sort together. */
static int newest_first(const void *left, const void *right) {
  const listed_entry *a = left, *b = right;
  if (a->used != b->used) return a->used > b->used ? -1 : 1;
  return (a->inode < b->inode) - (a->inode > b->inode);
}

static void remove_oldest(void *data) {
  eviction *eviction = data;
  VECTOR(listed_entry) entries = {0};
  for (struct dirent *item; (item = readdir(eviction->folder));) {
    struct stat status;
    if (!is_entry_name(item->d_name) || fstatat(dirfd(eviction->folder), item->d_name, &status, AT_SYMLINK_NOFOLLOW))
      continue;
    listed_entry entry = {.used = status.st_mtim.tv_sec * INT64_C(1000000) + status.st_mtim.tv_nsec / 1000,
                          .bytes = blocks_of(status.st_size) * BLOCK_BYTES,
                          .inode = status.st_ino};
    memcpy(entry.name, item->d_name, sizeof entry.name);
    PUSH(&eviction->arena, entries, entry);
  }
  if (!entries.count) return;
  qsort(entries.items, (size_t)entries.count, sizeof *entries.items, newest_first);
  int64_t total = 0;
  EACH (entry, entries) {
    if (entry == entries.items || entry->inode != entry[-1].inode) total += entry->bytes;
    if (total > eviction->bytes_kept) unlinkat(dirfd(eviction->folder), entry->name, 0);
  }
}

static void evict(const cache *cache) {
  failure failure;
  eviction eviction = {{.failure = &failure}, opendir(cache->folder), cache->limit - cache->limit / HEADROOM_DIVISOR};
  if (!eviction.folder) return;
  attempt(&failure, remove_oldest, &eviction);
  arena_free(&eviction.arena);
  closedir(eviction.folder);
}

/* Adds to the tally, and says whether it is time to evict. Appends need no lock between processes. */
static bool headroom_used(const cache *cache, size_t bytes_written) {
  static const char marks[256];
  char path[PATH_MAX];
  if (!path_join(path, cache->folder, "thalweg.tally")) return true;
  int tally = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
  if (tally < 0) return true;
  bool counted = true;
  for (int64_t left = blocks_of((int64_t)bytes_written); left > 0 && counted; left -= (int64_t)sizeof marks)
    counted = write(tally, marks, (size_t)min64(left, sizeof marks)) > 0;
  bool used = !counted || lseek(tally, 0, SEEK_END) * BLOCK_BYTES > cache->limit / HEADROOM_DIVISOR;
  close(tally);
  if (used) unlink(path);
  return used;
}

/* ---- Storing ---- */

static void remove_abandoned_scratch(const char *work) {
  DIR *folder = opendir(work);
  if (!folder) return;
  for (struct dirent *item; (item = readdir(folder));) {
    char path[PATH_MAX];
    struct stat status;
    if (strncmp(item->d_name, SCRATCH_PREFIX, strlen(SCRATCH_PREFIX)) == 0 && path_join(path, work, item->d_name) &&
        lstat(path, &status) == 0 && status.st_mtime < time(NULL) - HOUR_SECONDS)
      scratch_remove(path);
  }
  closedir(folder);
}

bool cache_make_scratch(const cache *cache, char path[PATH_MAX]) {
  char work[PATH_MAX];
  if (!cache->folder[0] || !make_private_folder(cache->folder)) return false;
  if (!path_join(work, cache->folder, "thalweg.work") || !make_private_folder(work)) return false;
  remove_abandoned_scratch(work);
  return scratch_make(path, work);
}

/* An entry gets its names only once it is whole. There is no fsync: the checksum catches what a crash leaves. */
static bool publish(const cache *cache, const digest *keys, int count, const char *entry, size_t size) {
  char scratch[PATH_MAX], draft[PATH_MAX], path[PATH_MAX];
  if (!cache_make_scratch(cache, scratch)) return false;
  bool written = path_join(draft, scratch, "entry") && file_write(draft, entry, size);
  for (int index = count - 1; written && index > 0; index--) {
    if (!cache_entry_path(cache, keys[index], path)) break;
    unlink(path);
    if (link(draft, path) != 0 && errno != EEXIST) break;
  }
  written = written && cache_entry_path(cache, keys[0], path) && rename(draft, path) == 0;
  scratch_remove(scratch);
  return written;
}

bool cache_store(const cache *cache, const digest *keys, int count, const void *blob, size_t size) {
  trailer end = {.blob_size = size, .key_count = (uint64_t)count};
  size_t keys_size = (size_t)count * sizeof *keys, entry_size = size + keys_size + sizeof end;
  char *entry = count > 0 && entry_size <= (size_t)cache->limit ? malloc(entry_size) : NULL;
  if (!entry) return false;
  memcpy(entry, blob, size);
  memcpy(entry + size, keys, keys_size);
  memcpy(entry + size + keys_size, &end, sizeof end);
  end.checksum = digest_of(entry, entry_size - sizeof end.checksum);
  memcpy(entry + size + keys_size, &end, sizeof end);
  bool written = publish(cache, keys, count, entry, entry_size);
  free(entry);
  if (written && headroom_used(cache, entry_size)) evict(cache);
  return written;
}

void cache_describe(const cache *cache, text *out) {
  if (!cache->folder[0]) {
    text_add(out, "code cache: none; name a folder in THALWEG_CACHE\n");
    return;
  }
  text_printf(out, "code cache: %s (", cache->folder);
  if (access(cache->folder, F_OK) == 0 && !is_private_folder(cache->folder))
    text_add(out, "not used: it must be a folder that you own and that nobody else can write to)\n");
  else
    text_printf(out, "at most %.4g MiB)\n", (double)cache->limit / (1 << 20));
}
