/* The host's cores, binding to them, and the limits of control groups. */
#include "backends/cpu/cgroup.h"
#include "backends/cpu/machine.h"

#include <ftw.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <cmocka.h>

typedef struct fixture {
  char root[64];
  cpu_set_t affinity;
} fixture;

static int set_up(void **state) {
  fixture *made = calloc(1, sizeof *made);
  *state = made;
  if (!made) return -1;
  snprintf(made->root, sizeof made->root, "/tmp/thalweg-test-XXXXXX");
  return mkdtemp(made->root) ? sched_getaffinity(0, sizeof made->affinity, &made->affinity) : -1;
}

static int remove_item(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

static int tear_down(void **state) {
  fixture *fixture = *state;
  unsetenv("HWLOC_SYNTHETIC");
  int result = sched_setaffinity(0, sizeof fixture->affinity, &fixture->affinity);
  result |= nftw(fixture->root, remove_item, 8, FTW_DEPTH | FTW_PHYS);
  free(fixture);
  return result;
}

static void put(const fixture *fixture, const char *name, const char *contents) {
  char path[512];
  snprintf(path, sizeof path, "%s/%s", fixture->root, name);
  for (char *slash = path + strlen(fixture->root); (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    mkdir(path, 0700);
    *slash = '/';
  }
  FILE *file = fopen(path, "w");
  assert_non_null(file);
  fputs(contents, file);
  assert_int_equal(fclose(file), 0);
}

static void assert_limits(const fixture *fixture, int cores, int64_t memory_bytes) {
  cgroup_limits limits = cgroup_read_limits(fixture->root);
  assert_int_equal(limits.cores, cores);
  assert_int_equal(limits.memory_bytes, memory_bytes);
}

static void version_2_takes_the_tightest_ancestor(void **state) {
  put(*state, "proc/self/cgroup", "0::/jobs/mine\n");
  put(*state, "proc/self/mountinfo",
      "22 1 8:1 / / rw - ext4 /dev/root rw\n"
      "30 22 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n");
  put(*state, "sys/fs/cgroup/jobs/mine/cpu.max", "max 100000\n");
  put(*state, "sys/fs/cgroup/jobs/mine/memory.max", "max\n");
  put(*state, "sys/fs/cgroup/jobs/other/cpu.max", "1000 100000\n");
  put(*state, "sys/fs/memory.max", "1\n");
  assert_limits(*state, 0, 0);
  put(*state, "sys/fs/cgroup/jobs/cpu.max", "250000 100000\n");
  put(*state, "sys/fs/cgroup/memory.max", "8589934592\n");
  assert_limits(*state, 3, INT64_C(8589934592));
  put(*state, "sys/fs/cgroup/jobs/mine/cpu.max", "5000 100000\n");
  put(*state, "sys/fs/cgroup/jobs/mine/memory.max", "17179869184\n");
  assert_limits(*state, 1, INT64_C(8589934592));
}

static void version_1_reads_each_controller_in_its_own_group(void **state) {
  put(*state, "proc/self/cgroup", "5:cpuset:/set\n4:memory:/a/b\n3:cpu,cpuacct:/c\n0::/\n");
  put(*state, "proc/self/mountinfo",
      "31 30 0:27 / /groups/cpuset rw - cgroup cgroup rw,cpuset\n"
      "32 30 0:28 / /groups/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
      "33 30 0:29 / /groups/my\\040memory rw - cgroup cgroup rw,memory\n");
  put(*state, "groups/cpuset/c/cpu.cfs_quota_us", "1\n");
  put(*state, "groups/cpuset/c/cpu.cfs_period_us", "100000\n");
  put(*state, "groups/cpu,cpuacct/c/cpu.cfs_quota_us", "-1\n");
  put(*state, "groups/cpu,cpuacct/c/cpu.cfs_period_us", "50000\n");
  put(*state, "groups/my memory/a/b/memory.limit_in_bytes", "9223372036854771712\n");
  assert_limits(*state, 0, 0);
  put(*state, "groups/cpu,cpuacct/c/cpu.cfs_quota_us", "200000\n");
  put(*state, "groups/my memory/a/memory.limit_in_bytes", "1048576\n");
  assert_limits(*state, 4, 1048576);
}

static void a_container_sees_its_group_at_the_top_of_the_mount(void **state) {
  put(*state, "proc/self/mountinfo", "30 22 0:26 /box /sys/fs/cgroup ro - cgroup2 cgroup2 rw\n");
  put(*state, "sys/fs/cgroup/cpu.max", "600000 100000\n");
  put(*state, "sys/fs/cgroup/inner/cpu.max", "200000 100000\n");
  put(*state, "proc/self/cgroup", "0::/box\n");
  assert_limits(*state, 6, 0);
  put(*state, "proc/self/cgroup", "0::/box/inner\n");
  assert_limits(*state, 2, 0);
  put(*state, "proc/self/cgroup", "0::/boxes/inner\n");
  assert_limits(*state, 6, 0);
}

static void missing_or_garbled_files_set_no_limit(void **state) {
  assert_limits(*state, 0, 0);
  put(*state, "proc/self/cgroup", "\nnonsense\n1:cpu\n0::/\n");
  put(*state, "proc/self/mountinfo", "\n - \n1 2 - cgroup2\n30 22 0:26 / /g rw - cgroup2 cgroup2 rw\n");
  put(*state, "g/cpu.max", "100000");
  put(*state, "g/memory.max", "");
  assert_limits(*state, 0, 0);
}

static machine open_machine(void) {
  machine opened;
  char message[MESSAGE_SIZE];
  assert_int_equal(machine_open(&opened, message), TW_OK);
  return opened;
}

static void a_synthetic_machine_is_measured_and_not_bound_to(void **state) {
  (void)state;
  setenv("HWLOC_SYNTHETIC", "pack:2 numa:2 l3:1(size=33554432) l2:8(size=1048576) l1d:1(size=49152) core:1 pu:2", 1);
  machine large = open_machine();
  assert_int_equal(large.cores, 32);
  assert_int_equal(large.hardware_threads, 64);
  assert_int_equal(large.default_threads, large.quota_cores ? min64(large.quota_cores, 32) : 32);
  assert_int_equal(large.cache_bytes[0], 48 << 10);
  assert_int_equal(large.cache_bytes[1], 1 << 20);
  assert_int_equal(large.cache_bytes[2], 32 << 20);
  assert_false(machine_bind(&large, 31, 32));

  failure failure;
  arena arena = {.failure = &failure};
  text out = {.arena = &arena};
  machine_describe(&large, &out);
  assert_non_null(strstr(out.data, "usable cores: 32\nhardware threads: 64\nmemory nodes: 4\n"));
  assert_non_null(strstr(out.data, "caches: L1 48 KiB, L2 1 MiB, L3 32 MiB\n"));
  arena_free(&arena);
  machine_close(&large);
}

static void without_cores_each_hardware_thread_counts(void **state) {
  (void)state;
  setenv("HWLOC_SYNTHETIC", "pack:1 pu:6", 1);
  machine bare = open_machine();
  assert_int_equal(bare.cores, 6);
  assert_int_equal(bare.cache_bytes[1], 0);
  machine_close(&bare);
}

static void the_inherited_affinity_is_the_machine(void **state) {
  const fixture *fixture = *state;
  machine whole = open_machine();
  assert_int_equal(whole.hardware_threads, CPU_COUNT(&fixture->affinity));
  assert_in_range(whole.default_threads, 1, whole.cores);
  assert_true(whole.memory_bytes > 0);
  machine_close(&whole);

  int last = CPU_SETSIZE - 1;
  while (!CPU_ISSET(last, &fixture->affinity)) last--;
  cpu_set_t one, after;
  CPU_ZERO(&one);
  CPU_SET(last, &one);
  assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
  machine narrow = open_machine();
  assert_int_equal(narrow.cores, 1);
  assert_int_equal(narrow.default_threads, 1);
  assert_true(machine_bind(&narrow, 2, 3));
  sched_getaffinity(0, sizeof after, &after);
  assert_true(CPU_EQUAL(&one, &after));
  machine_close(&narrow);
}

static void places_share_out_all_the_cores(void **state) {
  const fixture *fixture = *state;
  machine host = open_machine();
  for (int threads = 1; threads <= min64(host.cores, 8); threads++) {
    cpu_set_t covered, place;
    CPU_ZERO(&covered);
    int total = 0;
    for (int thread = 0; thread < threads; thread++) {
      assert_true(machine_bind(&host, thread, threads));
      sched_getaffinity(0, sizeof place, &place);
      total += CPU_COUNT(&place);
      CPU_OR(&covered, &covered, &place);
    }
    assert_true(CPU_EQUAL(&covered, &fixture->affinity));
    assert_int_equal(total, CPU_COUNT(&covered));
  }
  machine_close(&host);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(version_2_takes_the_tightest_ancestor),
      TEST(version_1_reads_each_controller_in_its_own_group),
      TEST(a_container_sees_its_group_at_the_top_of_the_mount),
      TEST(missing_or_garbled_files_set_no_limit),
      TEST(a_synthetic_machine_is_measured_and_not_bound_to),
      TEST(without_cores_each_hardware_thread_counts),
      TEST(the_inherited_affinity_is_the_machine),
      TEST(places_share_out_all_the_cores),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
