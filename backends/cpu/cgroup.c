/* Finding this process's control groups through /proc, and reading their limits. */
#include "backends/cpu/cgroup.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Version 1 spells "no memory limit" as a number near INT64_MAX. */
static const int64_t no_limit = INT64_C(1) << 62;

static FILE *open_in(const char *folder, const char *name) {
  char path[PATH_MAX];
  return snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
}

/* The number that is word `word` of a file; 0 if there is none, as for "max". */
static int64_t read_number(const char *folder, const char *name, int word) {
  FILE *file = open_in(folder, name);
  if (!file) return 0;
  char line[64], *rest = fgets(line, sizeof line, file);
  fclose(file);
  while (word-- > 0) strsep(&rest, " ");
  return rest ? strtoll(rest, NULL, 10) : 0;
}

static void limit_cores(cgroup_limits *limits, int64_t quota, int64_t period) {
  if (quota <= 0 || period <= 0) return;
  int64_t cores = (quota - 1) / period + 1;
  if (cores <= INT_MAX && (!limits->cores || cores < limits->cores)) limits->cores = (int)cores;
}

static void limit_memory(cgroup_limits *limits, int64_t bytes) {
  if (bytes > 0 && bytes < no_limit && (!limits->memory_bytes || bytes < limits->memory_bytes))
    limits->memory_bytes = bytes;
}

static void read_group(cgroup_limits *limits, const char *folder, bool unified) {
  if (unified) {
    limit_cores(limits, read_number(folder, "cpu.max", 0), read_number(folder, "cpu.max", 1));
    limit_memory(limits, read_number(folder, "memory.max", 0));
  } else {
    limit_cores(limits, read_number(folder, "cpu.cfs_quota_us", 0), read_number(folder, "cpu.cfs_period_us", 0));
    limit_memory(limits, read_number(folder, "memory.limit_in_bytes", 0));
  }
}

/* Whether a list with commas holds `word`. */
static bool lists(const char *list, const char *word) {
  size_t length = strlen(word);
  for (const char *at = list; (at = strstr(at, word)); at += length)
    if ((at == list || at[-1] == ',') && (!at[length] || at[length] == ',')) return true;
  return false;
}

/* mountinfo writes a space or a backslash in a path as a backslash and three octal digits. */
static char *unescape(char *path) {
  char *to = path;
  for (const char *from = path; *from; to++) {
    if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
      *to = (char)((from[1] - '0') * 64 + (from[2] - '0') * 8 + (from[3] - '0'));
      from += 4;
    } else {
      *to = *from++;
    }
  }
  *to = '\0';
  return path;
}

/* The part of `group` below `top`, the group at a mount's top. A container may be shown only its own group, under a
 * name that differs from the one in /proc: then the top is all there is to read. */
static const char *path_below(const char *top, const char *group) {
  size_t length = strcmp(top, "/") == 0 ? 0 : strlen(top);
  bool below = strncmp(group, top, length) == 0 && group[length] == '/' && strncmp(group, "/..", 3) != 0;
  return below ? group + length : "";
}

/* Reads `group` and its ancestors, in each mount of the hierarchy with `controller`. NULL is version 2's. */
static void read_hierarchy(cgroup_limits *limits, const char *root, const char *controller, const char *group) {
  FILE *mounts = open_in(root, "proc/self/mountinfo");
  if (!mounts) return;
  char *line = NULL;
  for (size_t capacity = 0; getline(&line, &capacity, mounts) > 0;) {
    /* id parent device top place options... - type source controllers */
    char *tail = strstr(line, " - "), *head = line, *before[5], *after[4];
    if (!tail) continue;
    *tail++ = '\0';
    for (int word = 0; word < 5; word++) before[word] = strsep(&head, " ");
    for (int word = 0; word < 4; word++) after[word] = strsep(&tail, " \n");
    if (!before[4] || !after[3] || strcmp(after[1], controller ? "cgroup" : "cgroup2") != 0) continue;
    if (controller && !lists(after[3], controller)) continue;

    char folder[PATH_MAX];
    const char *place = unescape(before[4]), *below = path_below(unescape(before[3]), group);
    if (snprintf(folder, sizeof folder, "%s%s%s", root, place, below) >= PATH_MAX) continue;
    for (char *top = folder + strlen(root) + strlen(place), *end = strchr(top, '\0'); end; end = strrchr(top, '/')) {
      *end = '\0';
      read_group(limits, folder, !controller);
    }
  }
  free(line);
  fclose(mounts);
}

cgroup_limits cgroup_read_limits(const char *root) {
  cgroup_limits limits = {0};
  FILE *groups = open_in(root, "proc/self/cgroup");
  if (!groups) return limits;
  char *line = NULL;
  for (size_t capacity = 0; getline(&line, &capacity, groups) > 0;) {
    /* id:controllers:group */
    char *rest = line;
    strsep(&rest, ":");
    const char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
    if (!controllers || !group) continue;
    if (!*controllers) read_hierarchy(&limits, root, NULL, group);
    if (lists(controllers, "cpu")) read_hierarchy(&limits, root, "cpu", group);
    if (lists(controllers, "memory")) read_hierarchy(&limits, root, "memory", group);
  }
  free(line);
  fclose(groups);
  return limits;
}
