/* Whole files and scratch folders. A function that fails leaves the reason in errno. */
#ifndef BACKENDS_COMMON_FILES_H
#define BACKENDS_COMMON_FILES_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

/* What the name of every scratch folder starts with. */
#define SCRATCH_PREFIX "thalweg-"

bool path_join(char path[PATH_MAX], const char *folder, const char *name);

/* A regular file's bytes and then a NUL, which the caller frees; NULL if it has more than `limit`. */
char *file_read(const char *path, size_t limit, size_t *size);

/* Creates a file that only the user can read. There must be none of that name. */
bool file_write(const char *path, const void *bytes, size_t size);

/* Makes a private folder with a new name in `parent`. */
bool scratch_make(char path[PATH_MAX], const char *parent);

/* Removes a folder and the files in it. */
void scratch_remove(const char *path);

#endif
