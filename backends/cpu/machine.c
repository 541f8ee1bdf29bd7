/* Measuring the host through hwloc, and binding threads to its cores. */
#include "backends/cpu/machine.h"

#include "backends/cpu/cgroup.h"

#include <errno.h>
#include <hwloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysinfo.h>

/* hwloc's own flag for this would cut a synthetic machine down to the real one's processors too. */
static int restrict_to_affinity(hwloc_topology_t topology) {
  if (!hwloc_topology_is_thissystem(topology)) return 0;
  hwloc_bitmap_t allowed = hwloc_bitmap_alloc();
  if (!allowed) return -1;
  int result = 0;
  if (hwloc_get_cpubind(topology, allowed, HWLOC_CPUBIND_THREAD) == 0)
    result = hwloc_topology_restrict(topology, allowed, HWLOC_RESTRICT_FLAG_REMOVE_CPULESS);
  hwloc_bitmap_free(allowed);
  return result;
}

/* Where the system tells of no cores, each hardware thread stands for one. */
static int core_depth(hwloc_topology_t topology) { return hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE); }

static int64_t cache_bytes(hwloc_topology_t topology, hwloc_obj_type_t type) {
  hwloc_obj_t cache = hwloc_get_obj_by_type(topology, type, 0);
  return cache ? (int64_t)cache->attr->cache.size : 0;
}

static int vector_bytes(void) {
#if defined(__x86_64__) || defined(__i386__)
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl"))
    return 64;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return 32;
#endif
  return 16;
}

static tw_status refuse(char message[MESSAGE_SIZE], int error) {
  snprintf(message, MESSAGE_SIZE, "could not find out what processors this machine has: %s", strerror(error));
  return error == ENOMEM ? TW_ERROR_MEMORY : TW_ERROR_BACKEND;
}

tw_status machine_open(machine *machine, char message[MESSAGE_SIZE]) {
  *machine = (struct machine){0};
  struct sysinfo system;
  hwloc_topology_t topology;
  if (sysinfo(&system) != 0 || hwloc_topology_init(&topology) != 0) return refuse(message, errno);
  /* Left to itself, discovery moves the caller onto every processor in turn, outside its affinity too. */
  if (hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING) != 0 ||
      hwloc_topology_load(topology) != 0 || restrict_to_affinity(topology) != 0) {
    int error = errno;
    hwloc_topology_destroy(topology);
    return refuse(message, error);
  }

  cgroup_limits limits = cgroup_read_limits("");
  int cores = (int)hwloc_get_nbobjs_by_depth(topology, core_depth(topology));
  int64_t memory = ((int64_t)system.totalram + (int64_t)system.totalswap) * system.mem_unit;
  *machine = (struct machine){
      .topology = topology,
      .cores = cores,
      .hardware_threads = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU),
      .quota_cores = limits.cores,
      .default_threads = limits.cores ? (int)min64(cores, limits.cores) : cores,
      .cache_bytes = {cache_bytes(topology, HWLOC_OBJ_L1CACHE), cache_bytes(topology, HWLOC_OBJ_L2CACHE),
                      cache_bytes(topology, HWLOC_OBJ_L3CACHE)},
      .cores_on_last_cache = (int)max64(cores / max64(hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_L3CACHE), 1), 1),
      .memory_bytes = limits.memory_bytes ? min64(memory, limits.memory_bytes) : memory,
      .vector_bytes = vector_bytes(),
  };
  return TW_OK;
}

void machine_close(machine *machine) {
  if (machine->topology) hwloc_topology_destroy(machine->topology);
  machine->topology = NULL;
}

bool machine_bind(const machine *machine, int thread, int threads) {
  hwloc_topology_t topology = machine->topology;
  if (thread < 0 || thread >= threads || !hwloc_topology_is_thissystem(topology)) return false;
  hwloc_bitmap_t place = hwloc_bitmap_alloc();
  if (!place) return false;
  /* Neighbouring threads get neighbouring cores, which share the most cache. */
  int64_t first = (int64_t)thread * machine->cores / threads;
  int64_t end = max64(first + 1, (int64_t)(thread + 1) * machine->cores / threads);
  bool bound = true;
  for (int64_t index = first; index < end && bound; index++) {
    hwloc_obj_t core = hwloc_get_obj_by_depth(topology, core_depth(topology), (unsigned)index);
    bound = hwloc_bitmap_or(place, place, core->cpuset) == 0;
  }
  bound = bound && hwloc_set_cpubind(topology, place, HWLOC_CPUBIND_THREAD) == 0;
  hwloc_bitmap_free(place);
  return bound;
}

static void add_size(text *out, int64_t bytes) {
  static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
  double size = (double)bytes / 1024;
  int unit = 0;
  for (; size >= 1024 && unit + 1 < COUNT_OF(units); unit++) size /= 1024;
  if (bytes)
    text_printf(out, "%.4g %s", size, units[unit]);
  else
    text_add(out, "unknown");
}

void machine_describe(const machine *machine, text *out) {
  hwloc_obj_t package = hwloc_get_obj_by_type(machine->topology, HWLOC_OBJ_PACKAGE, 0);
  const char *model = package ? hwloc_obj_get_info_by_name(package, "CPUModel") : NULL;
  if (model) text_printf(out, "processor: %s\n", model);
  text_printf(out, "usable cores: %d\nhardware threads: %d\nmemory nodes: %d\n", machine->cores,
              machine->hardware_threads, hwloc_get_nbobjs_by_type(machine->topology, HWLOC_OBJ_NUMANODE));
  if (machine->quota_cores) text_printf(out, "cores in the CPU quota: %d\n", machine->quota_cores);
  for (int level = 0; level < COUNT_OF(machine->cache_bytes); level++) {
    text_printf(out, "%sL%d ", level ? ", " : "caches: ", level + 1);
    add_size(out, machine->cache_bytes[level]);
  }
  text_add(out, "\nmemory: ");
  add_size(out, machine->memory_bytes);
  text_printf(out, "\nvectors: %d bits\n", 8 * machine->vector_bytes);
}
