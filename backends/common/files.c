/* Reading and writing whole files, and scratch folders. */
#include "backends/common/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

bool path_join(char path[PATH_MAX], const char *folder, const char *name) {
  if (snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX) return true;
  errno = ENAMETOOLONG;
  return false;
}

static char *read_all(int file, size_t limit, size_t *size) {
  struct stat status;
  if (fstat(file, &status) != 0) return NULL;
  if (!S_ISREG(status.st_mode) || (size_t)status.st_size > limit) {
    errno = S_ISREG(status.st_mode) ? EFBIG : EINVAL;
    return NULL;
  }
  char *bytes = malloc((size_t)status.st_size + 1);
  if (!bytes) return NULL;
  for (*size = 0; *size < (size_t)status.st_size;) {
    ssize_t got = TEMP_FAILURE_RETRY(read(file, bytes + *size, (size_t)status.st_size - *size));
    if (got <= 0) {
      if (got == 0) errno = EIO;
      free(bytes);
      return NULL;
    }
    *size += (size_t)got;
  }
  bytes[*size] = '\0';
  return bytes;
}

char *file_read(const char *path, size_t limit, size_t *size) {
  /* Without O_NONBLOCK, a FIFO in the file's place would hang the open. */
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (file < 0) return NULL;
  char *bytes = read_all(file, limit, size);
  close(file);
  return bytes;
}

bool file_write(const char *path, const void *bytes, size_t size) {
  /* A write past the process's limit on file size would not only fail: its signal would kill the process. */
  struct rlimit limit;
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) {
    errno = EFBIG;
    return false;
  }
  int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (file < 0) return false;
  size_t done = 0;
  while (done < size) {
    ssize_t put = TEMP_FAILURE_RETRY(write(file, (const char *)bytes + done, size - done));
    if (put <= 0) break;
    done += (size_t)put;
  }
  return close(file) == 0 && done == size;
}

bool scratch_make(char path[PATH_MAX], const char *parent) {
  return path_join(path, parent, SCRATCH_PREFIX "XXXXXX") && mkdtemp(path);
}

void scratch_remove(const char *path) {
  int handle = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  DIR *folder = handle < 0 ? NULL : fdopendir(handle);
  if (folder) {
    for (struct dirent *item; (item = readdir(folder));) unlinkat(handle, item->d_name, 0);
    closedir(folder);
  } else if (handle >= 0) {
    close(handle);
  }
  rmdir(path);
}
