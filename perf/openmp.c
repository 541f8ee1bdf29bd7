/* Gives the baselines threads and memory as good as the runtime's. */
#include "perf/openmp.h"

#include <errno.h>
#include <hwloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Arrays start 9 cache lines apart within a page, so that a load from one is not mistaken for a store to another. */
enum { HUGE_PAGE = 2 << 20, STAGGER = 4096 + 9 * 64 };

static void bind_thread(hwloc_topology_t topology, int thread, int threads) {
  int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
  int cores = (int)hwloc_get_nbobjs_by_depth(topology, depth), core = thread * cores / threads;
  hwloc_bitmap_t place = hwloc_bitmap_alloc();
  if (!place) return;
  do hwloc_bitmap_or(place, place, hwloc_get_obj_by_depth(topology, depth, (unsigned)core)->cpuset);
  while (++core < (thread + 1) * cores / threads);
  hwloc_set_cpubind(topology, place, HWLOC_CPUBIND_THREAD);
  hwloc_bitmap_free(place);
}

/* The cores inside the caller's affinity; NULL if threads are not to be bound. */
static hwloc_topology_t find_cores(void) {
  const char *bind = getenv("THALWEG_BIND");
  if (bind && strcmp(bind, "0") == 0) return NULL;
  hwloc_topology_t topology;
  unsigned long flags = HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM | HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING;
  if (hwloc_topology_init(&topology) || hwloc_topology_set_flags(topology, flags) || hwloc_topology_load(topology))
    stop("could not find out what processors this machine has: %s", strerror(errno));
  return topology;
}

/* The caller is bound too: on a worker's core, each would spin away a whole time slice at every barrier. */
void baseline_enter(const baseline *baseline) {
  if (!baseline->cores) return;
  int threads = baseline->threads;
  bind_thread(baseline->cores, 0, threads);
#pragma omp parallel for schedule(static, 1) num_threads(threads)
  for (int thread = 0; thread < threads; thread++) bind_thread(baseline->cores, thread, threads);
}

void baseline_leave(const baseline *baseline) {
  if (baseline->cores &&
      hwloc_set_cpubind(baseline->cores, hwloc_topology_get_topology_cpuset(baseline->cores), HWLOC_CPUBIND_THREAD))
    stop("could not unbind the first thread: %s", strerror(errno));
}

void openmp_start(int threads) {
  static const char *const bindings[] = {"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY"};
  for (int index = 0; index < COUNT_OF(bindings); index++)
    if (getenv(bindings[index]))
      stop("unset %s: OpenMP would tie the first thread, and so all of Thalweg, to one core", bindings[index]);
  int started = 0;
#pragma omp parallel reduction(+ : started) num_threads(threads)
  started++;
  if (started != threads)
    stop("OpenMP gives %d of %d threads; unset OMP_THREAD_LIMIT and OMP_DYNAMIC", started, threads);
}

static size_t to_huge_pages(size_t bytes) { return (bytes + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE; }

/* A page lies in the memory node of the thread that first touches it. */
static void touch(float *array, int64_t cells, int threads) {
#pragma omp parallel for simd schedule(simd : static) num_threads(threads)
  for (int64_t i = 0; i < cells; i++) array[i] = 0;
}

baseline baseline_open(const instance *peer, int threads) {
  size_t stride = to_huge_pages((size_t)peer->cells * sizeof(float)) + STAGGER;
  size_t bytes = to_huge_pages((size_t)peer->field_count * stride) + HUGE_PAGE;
  char *mapping = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) stop("out of memory");
  madvise(mapping, bytes, MADV_HUGEPAGE);
  baseline opened = {.size = peer->size, .threads = threads, .mapping = mapping, .mapping_bytes = bytes};
  opened.cores = find_cores();
  baseline_enter(&opened);
  char *start = mapping + (-(uintptr_t)mapping & (HUGE_PAGE - 1));
  for (int index = 0; index < peer->field_count; index++) {
    opened.arrays[index] = (float *)(start + (size_t)index * stride);
    touch(opened.arrays[index], peer->cells, threads);
  }
  baseline_leave(&opened);
  return opened;
}

void baseline_close(baseline *baseline) {
  munmap(baseline->mapping, baseline->mapping_bytes);
  if (baseline->cores) hwloc_topology_destroy(baseline->cores);
}
